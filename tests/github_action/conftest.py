import json
import re
import shlex
import sys
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from heal_action.cli import main
from heal_action.execute import http
from heal_action.github import client

from .fake_github import API, NAME, TOKEN, FakeGitHub
from .world import CHECK, GOOD, Author, git, payload


@pytest.fixture
def github(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = FakeGitHub(tmp_path / "github")
    yield server
    server.close()
    assert server.violations == []


@pytest.fixture
def pauses(monkeypatch):
    """The waits between retries, which take no time."""
    seconds = []
    monkeypatch.setattr(http, "time", SimpleNamespace(sleep=seconds.append))
    monkeypatch.setattr(client, "time", SimpleNamespace(time=lambda: 1000))
    return seconds


@pytest.fixture
def author(tmp_path, github):
    author = Author(tmp_path / "author", github)
    author.push({"shop.py": GOOD, "check.py": CHECK, ".gitignore": "__pycache__/\n"})
    return author


@dataclass
class Step:
    status: int
    log: str
    outputs: dict
    summary: str
    workspace: Path

    @property
    def commands(self):
        """The lines of the log that the runner would obey."""
        live = re.sub(r"^::stop-commands::(\w+)$.*?^::\1::$", "", self.log, flags=re.MULTILINE | re.DOTALL)
        return [line for line in live.splitlines() if line.lstrip().startswith("::") or "##[" in line]


class Actions:
    """Does what a runner does around a step: a fresh clone of depth 1, the variables, the output files."""

    def __init__(self, author, folder, monkeypatch, capfd):
        self.author, self.github = author, author.github
        self._folder, self._monkeypatch, self._capfd, self._runs = folder, monkeypatch, capfd, count(1)

    def pull_request(self, pull, *flags, event=None, **options):
        event = event or self.author.pull_request_event(pull)
        options.setdefault("commit", event["pull_request"]["head"]["sha"])
        return self.ci("pull_request", event, *flags, ref=f"refs/pull/{pull['number']}/merge", **options)

    def nightly(self, *flags, **options):
        return self.ci("schedule", {"schedule": "17 3 * * *"}, *flags, **options)

    def push(self, files, *flags, branch="main", **options):
        before = self.github.branches().get(branch, "0" * 40)
        after, ref = self.author.push(files, branch), f"refs/heads/{branch}"
        return self.ci(
            "push", payload("push") | {"ref": ref, "before": before, "after": after}, *flags, ref=ref, **options
        )

    def ci(self, name, event, *flags, **options):
        check = [] if "--run" in flags else ["--run", shlex.join([sys.executable, "-S", "check.py"])]
        return self.step(name, event, "ci", "--python", sys.executable, "--search-time=0", *check, *flags, **options)

    def step(self, name, event, *arguments, ref="refs/heads/main", commit="", directory=".", prepare=None, **variables):
        run_id = next(self._runs)
        temporary = self._folder / f"run-{run_id}"
        workspace = temporary / "workspace"
        workspace.mkdir(parents=True)
        git(workspace, "init")
        git(workspace, "remote", "add", "origin", self.github.clone_url)
        git(workspace, "fetch", "--depth=1", self.github.remote.as_uri(), commit or ref)
        git(workspace, "checkout", "--detach", "FETCH_HEAD")
        if prepare:
            prepare(workspace)
        (temporary / "event.json").write_text(json.dumps(event))
        for file in ("outputs", "summary"):
            (temporary / file).touch()
        standard = {
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": temporary / "event.json",
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_REF": ref,
            "GITHUB_RUN_ID": run_id,
            "GITHUB_WORKSPACE": workspace,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_API_URL": self.github.url + API,
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_OUTPUT": temporary / "outputs",
            "GITHUB_STEP_SUMMARY": temporary / "summary",
            "RUNNER_TEMP": temporary,
        }
        with self._monkeypatch.context() as patch:
            patch.chdir(workspace / directory)
            patch.setenv("GIT_CONFIG_COUNT", "0")  # heal adds to it
            for variable, value in (standard | variables).items():
                patch.setenv(variable, str(value))
            self._capfd.readouterr()
            status = main(list(arguments))
            log = "".join(self._capfd.readouterr())
        print(log)
        outputs = re.findall(r"^([\w-]+)<<(\w+)\n(.*?)\n\2$", (temporary / "outputs").read_text(), re.M | re.S)
        return Step(status, log, {k: v for k, _, v in outputs}, (temporary / "summary").read_text(), workspace)


@pytest.fixture
def self_test():
    """Asking for this makes `actions` run heal's self-test, as a real job does."""


@pytest.fixture
def actions(author, tmp_path, monkeypatch, capfd, pauses, request):
    if "self_test" not in request.fixturenames:  # It would double the time of every step.
        monkeypatch.setattr("heal_action.setup.check.detectors.require", lambda root, settings: None)
    return Actions(author, tmp_path, monkeypatch, capfd)


@pytest.fixture
def open_pull(author, github):
    def open_pull(files, **fields):
        author.push(files, "feature")
        return github.add_pull("feature", **fields)

    return open_pull
