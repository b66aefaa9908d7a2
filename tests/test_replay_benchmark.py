"""The benchmark that replays a repository's history, on a toy repository."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
# Edits one commit, blocks another, and cannot check a third. It calls everything else healthy.
CARELESS_HEAL = """\
import json, pathlib, sys
module = pathlib.Path("shop.py")
text = module.read_text()
verdict = {"PRICE = 2\\n": "broken", "PRICE = 3\\n": "not checked"}.get(text, "healthy")
if text == "PRICE = 1\\n":
    module.write_text("PRICE = 100\\n")
pathlib.Path(sys.argv[sys.argv.index("--report") + 1]).write_text(json.dumps({"verdict": verdict}))
print("it is", verdict)
sys.exit(verdict == "broken")
"""


def git(root, *args):
    return subprocess.check_output(["git", *args], cwd=root, text=True)


@pytest.fixture
def toy(tmp_path):
    clone = tmp_path / "toy"
    git(tmp_path, "init", "--quiet", "toy")
    for price in ("0", "1", "2", "(", "3", "4"):
        (clone / "shop.py").write_text(f"PRICE = {price}\n")
        git(clone, "add", "--all")
        git(clone, "commit", "--quiet", "--message", "Set the price")
    (tmp_path / "toy.toml").write_text(
        f"clone = 'toy'\npython = '{sys.executable}'\nsource = 'shop.py'\n[checks]\n"
        "format = 'echo ran >> ../runs; ruff format --no-cache --check .'\ntypes = 'true'\n"
    )
    (tmp_path / "careless").write_text(f"#!{sys.executable}\n{CARELESS_HEAL}")
    (tmp_path / "careless").chmod(0o755)
    return clone


def replay(toy, *flags):
    command = [sys.executable, "-B", "-m", "healbench.replay", "toy.toml", "--logs", "logs", *flags]
    environment = os.environ | {"PYTHONPATH": str(BENCHMARKS)}
    return subprocess.run(command, cwd=toy.parent, env=environment, capture_output=True, text=True)


def outcomes(toy):
    results = map(json.loads, (toy.parent / "logs" / "results.jsonl").read_text().splitlines())
    return [(result["check"], result["outcome"]) for result in results]


def test_each_wrong_verdict_is_counted_and_named(toy):
    done = replay(toy, "--heal", "./careless")

    commits = [("", "edited"), ("", "blocked"), ("", "not checked"), ("", "healthy")]
    assert outcomes(toy) == [*commits, ("format", "healthy"), ("types", "no fault")]
    assert done.returncode == 1
    assert "with a fault for format: healthy: it is healthy" in done.stdout
    assert git(toy, "status", "--short", "--branch") == "## main\n"


@pytest.mark.parametrize("mode", [[], ["--hook"]])
def test_the_real_heal_is_quiet_on_a_green_commit(toy, mode):
    done = replay(toy, "--green", "1", "--only", "commits", *mode)

    assert outcomes(toy) in ([("", "healthy")], [("", "not checked")])
    assert done.returncode == 0


def test_the_ground_truth_is_paid_for_once(toy):
    for _ in range(2):
        assert "toy: 4 commits pass" in replay(toy, "--only", "truth").stdout

    assert (toy.parent / "runs").read_text().count("ran") == 5


def test_uncommitted_work_is_not_destroyed(toy):
    (toy / "notes.txt").write_text("mine")

    assert "Give a fresh clone" in replay(toy, "--only", "truth").stderr
    assert (toy / "notes.txt").exists()
