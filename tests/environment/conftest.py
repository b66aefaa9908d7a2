import json
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from heal_action.repair.environment import git_lock
from heal_action.repair.support.environment import retries


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_PAUSE", 0.02)
    monkeypatch.setattr(git_lock, "QUIET_SECONDS", 0.1)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


class Server(ThreadingHTTPServer):
    """Answers with `statuses` in turn, and then with 200."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.statuses, self.requests = [], []

    @property
    def documents(self):
        return [json.loads(body) for _, body in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.send_header("Retry-After", "0")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Packages:
    """A folder of wheels, which is the only index that pip and uv get, and the project's virtual environment."""

    def __init__(self, folder, project):
        self.folder, self.venv = folder, project / ".venv"
        folder.mkdir()
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.venv], check=True)
        (self.venv / ".gitignore").write_text("*\n")
        self.site = next(self.venv.rglob("site-packages"))

    def borrow(self, *modules):
        """Links these from the tests' own environment, which is much quicker than installing them."""
        for module in map(__import__, modules):
            path = Path(module.__file__)
            path = path.parent if path.name == "__init__.py" else path
            (self.site / path.name).symlink_to(path)

    def publish(self, name, version, code="", module=None):
        stem = f"{name.replace('-', '_')}-{version}"
        files = {
            f"{module or name}.py": code,
            f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{stem}.dist-info/RECORD": "",
        }
        files[f"{stem}.dist-info/RECORD"] = "".join(f"{path},,\n" for path in files)
        with zipfile.ZipFile(self.folder / f"{stem}-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)

    def uv(self, *arguments):
        subprocess.run(["uv", "-q", *arguments], cwd=self.venv.parent, check=True)

    @property
    def installed(self):
        return sorted(path.stem for path in self.site.glob("*.dist-info"))


@pytest.fixture
def packages(repo, tmp_path, monkeypatch):
    packages = Packages(tmp_path / "wheels", repo.root)
    settings = tmp_path / "uv.toml"
    settings.write_text(f"no-index = true\noffline = true\nfind-links = ['{packages.folder}']\n")
    variables = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": packages.folder, "UV_CONFIG_FILE": settings}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    return packages
