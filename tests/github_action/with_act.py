"""Runs the shipped workflows, unchanged, and the real action.yml with act. `.ci/action` starts this file."""

import fcntl
import json
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
import tarfile
from itertools import count
from pathlib import Path

import pytest

from .fake_github import API, NAME, TOKEN, FakeGitHub
from .world import GOOD, TYPO, Author, git

ROOT = Path(__file__).parents[2]
PROJECT = {
    "pyproject.toml": (
        '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n\n'
        '[project]\nname = "shop"\nversion = "1"\ndescription = "Prices."\n'
    ),
    "shop.py": GOOD,
    "tests/test_shop.py": (
        "import os\n\nimport shop\n\n\ndef test_total():\n    assert shop.total([1, 2]) == 3\n\n\n"
        'def test_no_token():\n    assert not [name for name, value in os.environ.items() if "ghs_" in value]\n'
    ),
}
ACT, WHEELS = os.environ["ACT"], os.environ["WHEELS"]
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
run_ids = count(1)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """What outlives a job: caches, artifacts, and the Action's own files."""
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "act needs a network namespace"
    with socket.socket() as any_socket:  # `ip link set lo up`, without needing iproute2
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    folder = tmp_path_factory.mktemp("store")
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (ROOT / name).is_file() and not name.startswith("tests/"):
            (folder / "heal" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "heal" / name)
    return folder


@pytest.fixture
def author(store, tmp_path):
    github = FakeGitHub(tmp_path / "github")
    (store / "remote").unlink(missing_ok=True)
    (store / "remote").symlink_to(github.remote)
    author = Author(tmp_path / "author", github)
    author.push(PROJECT)
    yield author
    github.close()
    assert github.violations == []


def act(store, author, workflow, event, payload):
    """Returns the job's status, its log and the run's id."""
    path, run_id, url = ROOT / "heal_action/setup/templates" / workflow, next(run_ids), author.github.url
    (store / "event.json").write_text(json.dumps(payload))
    used = set(re.findall(r"uses: actions/([\w-]+)\S*@(\w+)", path.read_text() + (ROOT / "action.yml").read_text()))
    actions = [f"actions/{name}@{commit}={ROOT}/tests/github_action/stand_ins/{name}" for name, commit in used]
    variables = {
        "GITHUB_REPOSITORY": NAME,
        "GITHUB_RUN_ID": run_id,
        "GITHUB_SERVER_URL": url,
        "GITHUB_API_URL": url + API,
        "GITHUB_GRAPHQL_URL": url,
        "STORE": store,
        "PIP_NO_INDEX": 1,
        "PIP_NO_COMPILE": 0,  # pip reads this one backwards
        "PIP_FIND_LINKS": WHEELS,
    } | ({} if event == "pull_request" else {"GITHUB_REF": "refs/heads/main"})
    if event != "workflow_run":  # That job restores no cache, and a second install would show nothing new.
        shutil.rmtree(store / "temp", ignore_errors=True)
    (store / "temp").mkdir(exist_ok=True)
    command = [ACT, event, "--workflows", path, "--eventpath", store / "event.json"]
    command += ["--platform=ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server"]
    command += ["--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1", "--container-daemon-socket=-"]
    command += ["--no-skip-checkout", f"--secret=GITHUB_TOKEN={TOKEN}"]
    command += [f"--local-repository={action}" for action in [*actions, f"OWNER/heal@v1={store}/heal"]]
    command += [f"--env={name}={value}" for name, value in variables.items()]
    environment = {"PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin", "HOME": str(store), "ACT_DISABLE_VERSION_CHECK": "1"}
    done = subprocess.run(command, cwd=author.folder, env=environment, capture_output=True, text=True, timeout=400)
    print(done.stdout, done.stderr)
    return done.returncode, done.stdout, run_id


def test_a_pull_request_gets_a_comment_and_a_suggestion(store, author):
    author.push({"shop.py": TYPO}, "feature")
    github, pull = author.github, author.github.add_pull("feature")
    before = github.branches()

    status, log, run_id = act(store, author, "heal.yml", "pull_request", author.pull_request_event(pull))

    assert status == 1
    assert "outcome=repaired" in log
    assert "::error file=shop.py,line=7" in log
    (comment,), (suggestion,) = github.comments, github.review_comments
    assert "+    return sum(prices)" in comment["body"]
    assert "```suggestion\n    return sum(prices)\n```" in suggestion["body"]
    assert github.branches() == before
    git(author.folder, "apply", store / f"artifacts/{run_id}/heal/heal.patch")
    assert (author.folder / "shop.py").read_text() == GOOD


def test_the_nightly_run_opens_a_fix_pull_request_and_carries_on_the_log(store, author):
    broken, github = author.push({"shop.py": TYPO}), author.github
    earlier_runs = len(list(store.glob("cache/heal-log-*")))
    was_cached = bool(list(store.glob("cache/heal-environment-*")))

    status, log, run_id = act(store, author, "heal-nightly.yml", "schedule", {"schedule": "17 3 * * *"})

    assert status == 0
    (pull,) = github.pulls
    assert github.git("show", f"{pull['head']['ref']}:shop.py") + "\n" == GOOD
    assert github.branches()["main"] == broken
    assert ("cache-hit=true" in log) == was_cached
    (saved,) = store.glob(f"cache/heal-log-*-{run_id}-*")
    with tarfile.open(saved) as cache:
        assert len(cache.extractfile(".git/heal/healing-log.jsonl").readlines()) == earlier_runs + 1
        assert ".git/heal/cache/canaries-1" in cache.getnames()


def test_the_pair_of_workflows_comments_on_a_fork(store, author):
    author.push({"shop.py": TYPO}, "feature")
    github, pull = author.github, author.github.add_pull("feature", head_repository="stranger/Hello-World")
    github.read_only = True
    status, _, run_id = act(store, author, "heal-forks.yml", "pull_request", author.pull_request_event(pull))
    assert (status, github.calls) == (1, [])

    github.read_only = False
    status, _, _ = act(store, author, "heal-publish.yml", "workflow_run", author.workflow_run_event(pull, run_id))

    assert status == 0
    assert "+    return sum(prices)" in github.comments[0]["body"]
    assert len(github.review_comments) == 1
