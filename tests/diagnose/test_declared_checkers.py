"""Checkers run as the project declares them, with the real tools."""

import json
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

HOOK = "repos:\n- repo: https://example.com/hooks\n  rev: v%s\n  hooks:\n  - %s\n"
UNUSED = "import os\n"
UNSORTED = "import sys\nimport os\n\nprint(os, sys)\n"
LONG = f"text = '{'a' * 30}'\n"


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")


def workflow(*commands):
    steps = "".join(f"    - run: {command}\n" for command in commands)
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  check:\n    steps:\n{steps}"}


def diagnose(repo, *flags):
    outcome = repo.heal("fix", "--no-run", "--no-healing", *flags)
    found = [(error["path"], error["line"], error["error_type"]) for error in outcome.remaining]
    return found, [check["name"] for check in outcome.report["checks"] if not check["ran"] and check["name"] != "tests"]


CASES = {
    "paths and options": (
        workflow("ruff check --select F401 src"),
        {"src/a.py": UNUSED, "b.py": f"{UNUSED}print(missing)\n"},
        [("b.py", 2, "F821"), ("src/a.py", 1, "F401")],
    ),
    "a folder": (
        workflow("cd app && flake8 --max-line-length 30 --exclude old"),
        {"app/a.py": LONG, "app/old/b.py": LONG, "c.py": LONG},
        [("app/a.py", 1, "E501")],
    ),
    "a hook's filter": (
        {".pre-commit-config.yaml": HOOK % (version("ruff"), "{id: ruff, args: [--fix, --select=F], exclude: ^b}")},
        {"a.py": UNUSED, "b.py": UNUSED},
        [("a.py", 1, "F401")],
    ),
    "settings that CI does not use": (
        workflow("pytest") | {"pyproject.toml": "[tool.mypy]\n[tool.black]\n[tool.ruff]\nbuiltins = ['_']\n"},
        {"a.py": f"{UNUSED}x:int=_('')\ny:int=''\n"},
        [],
    ),
    "settings of a tool that an unrecognised step names": (
        workflow("pytest && python tasks.py flake8") | {".flake8": "[flake8]\nmax-line-length = 30\n"},
        {"a.py": LONG},
        [("a.py", 1, "E501")],
    ),
    "what black leaves out of a folder": (
        workflow("black --check -S .") | {"pyproject.toml": "[tool.black]\nextend-exclude = 'made/'\n"},
        {"made/a.py": "x=1\n", "b.py": "x = ''\n", "c.py": "x=1\n"},
        [("c.py", 1, "format")],
    ),
    "what isort skips": (
        workflow("isort -c --skip made ."),
        {"made/a.py": UNSORTED, "b.py": f"# isort: skip_file\n{UNSORTED}", "c.py": UNSORTED},
        [("c.py", 1, "format")],
    ),
    "an old finding excuses no other": (
        {".flake8": "[flake8]\nmax-line-length = 30\n", "a.py": f"{LONG}a = 1\nb = 2\n{LONG.replace('text', 'kept')}"},
        {"a.py": f"a = 1\n{LONG.replace('text', 'new')}b = 2\n{LONG.replace('text', 'edited')}"},
        [("a.py", 2, "E501")],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_findings_are_those_of_the_declared_check(repo, case):
    base, change, expected = CASES[case]
    repo.commit(base)
    repo.write(change)
    found, unchecked = diagnose(repo)
    assert (sorted(found), unchecked) == (expected, [])


@pytest.mark.parametrize("command", ["ty check", "pyrefly check"])
def test_a_type_checker_reports_what_the_change_broke_elsewhere(repo, command):
    user = "from shapes import side\n\nold: int = ''\nnew: int = side()\n"
    repo.commit(
        workflow(command) | {"pyrefly.toml": "", "shapes.py": "def side() -> int:\n    return 1\n", "user.py": user}
    )
    repo.write({"shapes.py": "def side() -> str:\n    return '1'\n"})
    found, unchecked = diagnose(repo)
    assert ([place[:2] for place in found], unchecked) == ([("user.py", 4)], [])


def test_isort_repairs_with_its_options_and_keeps_line_ends(repo):
    repo.commit(workflow("isort --check --diff --force-single-line-imports ."))
    (repo.root / "a.py").write_bytes(b"from os import sep, name\r\n\r\nprint(name, sep)\r\n")
    assert repo.heal("fix", "--no-run").status == 0
    assert (repo.root / "a.py").read_bytes() == b"from os import name\r\nfrom os import sep\r\n\r\nprint(name, sep)\r\n"


def test_another_version_finds_bugs_but_judges_no_style(repo):
    repo.commit({"ruff.toml": "required-version = '==0.0.1'\n"})
    repo.write({"a.py": f"{UNUSED}print(missing)\n"})
    assert diagnose(repo) == ([("a.py", 2, "F821")], ["ruff"])


def test_a_checker_that_fails_is_not_checked(repo):
    repo.commit(workflow("black --check --no-such-option ."))
    repo.write({"a.py": "x = 1\n"})
    assert diagnose(repo) == ([], ["black"])


def old_black():
    """A stand-in for a release that is not installed, which rewrites every file."""
    return "import sys\n\n\ndef main():\n    print('black, 1.0' if '--version' in sys.argv else 'x = 1  # old')\n"


def test_a_hooks_built_environment_is_used_except_under_a_hook(repo):
    environment = Path.home() / ".cache/pre-commit/repo1/py_env-python3"
    (environment / "bin").mkdir(parents=True)
    (environment / ".install_state_v1").write_text(json.dumps({"additional_dependencies": []}))
    (environment / "bin/black").write_text(f"#!{sys.executable}\n{old_black()}main()\n")
    (environment / "bin/black").chmod(0o755)
    repo.commit({".pre-commit-config.yaml": HOOK % ("1.0", "id: black")})
    repo.write({"a.py": "x = 1\n"})
    repo.git("add", "-A")
    assert diagnose(repo, "--hook", "commit") == ([], [])
    assert diagnose(repo) == ([("a.py", 1, "format")], [])


def test_a_pinned_release_is_fetched_by_hand_and_never_by_the_hook(repo, tmp_path_factory, monkeypatch):
    wheels = tmp_path_factory.mktemp("wheels")
    with zipfile.ZipFile(wheels / "black-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("black.py", old_black())
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: black\nVersion: 1.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nblack = black:main\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"black-1.0.dist-info/{name}", text)
    monkeypatch.setenv("UV_FIND_LINKS", str(wheels))
    repo.commit(workflow("uvx black@1.0 --check ."))
    repo.write({"a.py": "x = 1\n"})
    repo.git("add", "-A")
    assert diagnose(repo, "--hook", "commit") == ([], ["black"])
    assert diagnose(repo) == diagnose(repo, "--hook", "commit") == ([("a.py", 1, "format")], [])
