import contextlib
import gc
import io
import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
from packages import CACHE, Packages

from heal_action.cli import main

TOOLS = Path(sys.executable).parent
# What installers need to reach a package index from this machine.
NETWORK = ("PIP_", "UV_", "SSL_", "REQUESTS_CA", "CURL_CA", "NODE_EXTRA_CA", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


def pytest_xdist_auto_num_workers(config):
    """The tests often wait for a process, so one more worker than cores keeps those busy."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    """As the command does for itself, since heal mostly runs in this process."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def no_work_for_nothing(request, monkeypatch):
    """No power is cut here, no core is idle, and few trees are checked twice. A heal process of its own does it all."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    if not request.node.get_closest_marker("works_ahead"):
        monkeypatch.setattr("heal_action.execute.cache.results.ResultCache.save", lambda self: None)
        monkeypatch.setattr("heal_action.engine.projects.preload", lambda session, runner: None)
        monkeypatch.setattr("heal_action.execute.standby.Standby.guess", lambda self, root, settings: None)


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """A `PATH` of only what the tests name, so that nothing else on the machine can be run by accident."""
    folder = tmp_path_factory.mktemp("bin")
    names = (
        "git sh bash env cat sleep node npm dirname basename uname mkdir rm cp mv ls sed grep tr head tail cut "
        "wc sort true false touch chmod mktemp readlink realpath tee date"
    )
    for name in names.split():
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    return folder


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path_factory, programs):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    for name in list(os.environ):
        if not name.upper().startswith((*NETWORK, "PYTEST_CURRENT", "SYSTEMROOT", "TMP")):
            monkeypatch.delenv(name)
    variables = {"HOME": home, "PATH": f"{TOOLS}{os.pathsep}{programs}", "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": 1}
    # pytest can crash while it tidies a temporary folder that another pytest is using.
    variables["PYTEST_DEBUG_TEMPROOT"] = home
    # The plugins of this project's own test run would only slow the projects under test.
    for name, value in {**variables, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}.items():
        monkeypatch.setenv(name, str(value))


class Outcome(NamedTuple):
    status: int
    output: str
    report: dict | None

    @property
    def fixes(self):
        return [fix["repairer"] for fix in self.report["fixes_applied"]]

    @property
    def remaining(self):
        return [error for error in self.report["errors_classified"] if not error["fix_success"]]


class Repo:
    """A real git repository."""

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q")
        (root / ".git" / "info").mkdir(exist_ok=True)
        (root / ".git" / "info" / "exclude").write_text("__pycache__/\n.pytest_cache/\n.*_cache/\n")

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    def commit(self, files=None, message="Work"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def snapshot(self):
        names = self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        return {name: (self.root / name).read_bytes() for name in names if (self.root / name).is_file()}

    @property
    def runs(self):
        folder = self.root / ".git" / "heal" / "runs"
        return sorted(folder.iterdir()) if folder.exists() else []

    def heal(self, *arguments, cwd="."):
        """Runs the command in this process, which is much quicker than starting it."""
        earlier, output = self.runs, io.StringIO()
        with contextlib.chdir(self.root / cwd), contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            try:
                status = main([str(argument) for argument in arguments])
            except SystemExit as usage:
                status = usage.code
        text = output.getvalue()
        assert status != 3, Path(text.split()[-1]).read_text()
        if "which is a bug in heal" in text:
            pytest.fail((self.runs[-1] / "logs" / "repair.log").read_text())
        reports = [run / "self_heal_report.json" for run in self.runs if run not in earlier]
        return Outcome(status, text, json.loads(reports[-1].read_text()) if reports and reports[-1].exists() else None)

    def start_heal(self, *arguments, **options):
        """Starts the command as a process of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen([TOOLS / "heal", *map(str, arguments)], cwd=self.root, **pipes | options)


def dedent(text):
    return textwrap.dedent(text).removeprefix("\n") if text.startswith("\n") else text


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project")


@pytest.fixture
def packages(repo, tmp_path, monkeypatch):
    packages = Packages(tmp_path / "wheels", repo.root)
    packages.use_only(monkeypatch)
    return packages


@pytest.fixture
def real_packages(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_CACHE_DIR", str(CACHE))
    return Packages(tmp_path / "wheels", repo.root)
