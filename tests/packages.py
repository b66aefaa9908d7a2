"""Releases of packages for the tests: made-up ones, and real ones."""

import subprocess
import sys
import zipfile
from pathlib import Path

CACHE = Path(__file__).parents[1] / ".tools" / "uv-cache"
"""So that a real release is downloaded once."""


class Packages:
    """The project's virtual environment, and a folder of wheels that can be the only index of pip and uv."""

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

    def borrow_pytest(self):
        self.borrow("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")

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

    def use_only(self, monkeypatch):
        settings = self.folder.with_name("uv.toml")
        settings.write_text(f"no-index = true\noffline = true\nfind-links = ['{self.folder}']\n")
        for name, value in {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": self.folder, "UV_CONFIG_FILE": settings}.items():
            monkeypatch.setenv(name, str(value))

    def uv(self, *arguments):
        subprocess.run(["uv", "-q", *arguments], cwd=self.venv.parent, check=True)

    @property
    def installed(self):
        return sorted(path.stem for path in self.site.glob("*.dist-info"))
