"""How entrypoint.sh turns inputs into flags. `with_act.py` covers the install and the real Action."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ENTRYPOINT = Path(__file__).parents[2] / "entrypoint.sh"
TOOLS = {name: shutil.which(name) for name in ("xargs", "printf")}


@pytest.fixture
def entrypoint(repo, tmp_path):
    """With a stand-in for the installed heal, which prints its arguments."""
    (tmp_path / "bin").mkdir()
    for name, path in {**TOOLS, "python3": sys.executable}.items():
        (tmp_path / "bin" / name).symlink_to(path)
    variables = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "RUNNER_TEMP": str(tmp_path)}

    def start(*arguments, **inputs):
        given = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
        return subprocess.run(
            [ENTRYPOINT, *arguments], cwd=repo.root, env=variables | given, capture_output=True, text=True
        )

    places = dict(line.split("=", 1) for line in start("locate").stdout.splitlines())
    assert places["state"] == str(repo.root / ".git/heal")
    heal = Path(places["environment"], "bin/heal")
    heal.parent.mkdir(parents=True)
    heal.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n[ "$1" = --version ] || exit 4\n')
    heal.chmod(0o755)
    Path(places["environment"], "constraints.txt").touch()
    return start


def test_inputs_become_flags_and_nothing_is_expanded(entrypoint):
    done = entrypoint(
        run="pytest -k 'a or b'\n\nruff check $HOME\n", draft="true", label="-x", args="--skip 'a b' *\n$HOME"
    )

    assert done.returncode == 4
    assert done.stdout.splitlines() == [
        *("ci", "--run=pytest -k 'a or b'", "--run=ruff check $HOME", "--label=-x", "--draft"),
        *("--skip", "a b", "*", "$HOME"),
    ]


def test_a_matrix_job_is_labelled_with_its_values(entrypoint):
    done = entrypoint(matrix='{"python": "3.12", "database": {"name": "postgres", "version": 17}}')

    assert done.stdout.splitlines() == ["ci", "--label=3.12 postgres 17"]


@pytest.mark.parametrize(("name", "value"), [("draft", "yes"), ("args", "'open")])
def test_a_bad_input_is_named(entrypoint, name, value):
    done = entrypoint(**{name: value})

    assert (done.returncode, f"The input {name}" in done.stderr) == (2, True)
