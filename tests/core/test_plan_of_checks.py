"""The plan that heal reads from a project's declarations."""

import subprocess
import sys

import pytest

from heal_action.core.errors import HealError
from heal_action.core.settings import Scope
from heal_action.project import settings_file
from heal_action.project.checks import PRE_COMMIT, plan_of
from heal_action.project.project import Project
from heal_action.setup.check import plan_listing

CI = ".github/workflows/ci.yml"
HOOKS = """
exclude: ^vendor/
repos:
- repo: https://github.com/astral-sh/ruff-pre-commit
  rev: 0123456789abcdef0123  # frozen: v0.6.9
  hooks: [{id: ruff, args: [--select, F], files: ^src/}, {id: ruff-format, stages: [manual]}]
- repo: local
  hooks:
  - {id: types, entry: "bash -c 'cd src && mypy .'", language: system}
  - {id: licence, entry: python licence.py}
  - {id: heal, entry: heal fix --hook commit}
"""
TOX = """
[tox]
envlist = py{311,312}, type
[base]
deps = mypy==1.9.0
[testenv]
deps = type: {[base]deps}
changedir = type: src
commands =
    !type: pytest --junitxml {envtmpdir}/a.xml {posargs:tests}
    type: mypy {toxinidir}/src
    - flake8
"""
NOX = """
import nox
PATHS = ["src"]
@nox.session(name="lint")
def style(session):
    session.install("black==24.1.0")
    session.run("black", "--check", *(session.posargs or PATHS))
@nox.session(default=False)
def other(session):
    session.run("flake8")
"""


def ci(*steps, job="", on="push"):
    listed = "".join(f"    - {step if step[0] == '{' else 'run: ' + step}\n" for step in steps)
    return {CI: f"on: {on}\njobs:\n  a:\n    {job}\n    steps:\n{listed}"}


def plan(root, files, checks=()):
    for name, text in ({"src/a.py": ""} | files).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return plan_of(Project(root, Scope(), checks=checks))


def summary(check):
    words = [*check.command, *check.options, *check.paths, f"@{check.version}", f"in:{check.folder}"]
    return " ".join(word for word in words if word not in ("@", "in:."))


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (ci("uvx ruff@0.6.9 check src --select F"), ["ruff check --select F src @0.6.9"]),
        (ci("pip install mypy==1.8.0", "cd src && python -m mypy ."), ["mypy . @1.8.0 in:src"]),
        (ci("uv run --directory src coverage run -m pytest | tee log", "sh deploy.sh"), ["pytest in:src"]),
        (ci("uv sync --locked") | {"uv.lock": 'name = "uv"\nversion = "0.9.1"\n'}, ["uv lock --check @0.9.1"]),
        (ci("flake8") | {"requirements-dev.txt": "flake8-bugbear==1.0\nflake8==7.0.0\n"}, ["flake8 @7.0.0"]),
        (ci("{uses: psf/black@stable, with: {version: 24.1.0}}"), ["black --check --diff . @24.1.0"]),
        (ci("mypy ${{ matrix.p }}", job="strategy: {matrix: {p: [a, b]}}"), ["mypy a", "mypy b"]),
        (ci("black .", "git diff --exit-code"), ["black ."]),
        (ci("tox") | {"tox.ini": TOX}, ["pytest tests", "mypy . @1.9.0 in:src"]),
        (ci("tox -e py312 -- -x") | {"tox.ini": TOX}, ["pytest -x"]),
        ({"tox.toml": '[env.type]\ncommands = [["mypy", {replace = "posargs", default = ["a"]}]]'}, ["mypy a"]),
        (ci("uv run noxfile.py -s other") | {"noxfile.py": NOX}, ["flake8"]),
        (ci("pipx run nox") | {"noxfile.py": NOX}, ["black --check src @24.1.0"]),
        (
            ci("make all") | {"Makefile": "S ?= src\nall: lint\nlint:\n\t@isort -c \\\n\t$(S)\nold:\n\tflake8\n"},
            ["isort -c src"],
        ),
        ({"Makefile": "lint:\n\truff format\nrelease:\n\tpytest\n"}, ["ruff format"]),
        (ci("just check") | {"justfile": "check: (t 'src')\n\nt *a:\n  @ty check {{a}}\n"}, ["ty check src"]),
        (
            ci("poe all") | {"pyproject.toml": '[tool.poe.tasks]\nall = ["a"]\na = {cmd = "pylint a", cwd = "src"}'},
            ["pylint a in:src"],
        ),
        (
            ci("hatch run t:mypy") | {"pyproject.toml": '[tool.hatch.envs.t.scripts]\nmypy = "mypy {args:src}"'},
            ["mypy src"],
        ),
        (ci("pdm run test -x") | {"pyproject.toml": '[tool.pdm.scripts]\ntest = "pytest"'}, ["pytest -x"]),
        (
            ci("bash bin/t.sh -v2") | {"bin/t.sh": 'cd "$(dirname "$0")/../src"\npython manage.py test "$@"\n'},
            ["manage.py test -v2 in:src"],
        ),
        (
            ci("{uses: ./act, with: {to: src}}")
            | {"act/action.yml": "runs: {steps: [{run: 'mypy ${{ inputs.to }}'}]}"},
            ["mypy src"],
        ),
        (ci('if [ "$CI" = true ]; then mypy .; else flake8; fi'), ["mypy ."]),
        (ci('if [ -z "$CI" ]; then mypy .; else flake8; fi; if [ -n "$X" ]; then pylint a; fi'), ["flake8"]),
        (ci("if ! mypy .; then exit 1; fi; if ! flake8; then echo oh; fi"), ["mypy ."]),
        (ci("make a") | {"Makefile": "ifdef U\nRUN ?= uv run\nelse\nRUN ?=\nendif\na:\n\t$(RUN) mypy .\n"}, ["mypy ."]),
        (ci("{run: mypy ., env: {A: b, C: b}, if: env.A == env.C}"), ["mypy ."]),
        (ci("mypy ${{ matrix.a }}", job="strategy: {matrix: {a: [b, src], exclude: [{a: b}]}}"), ["mypy src"]),
        (
            ci("nox")
            | {"noxfile.py": "@nox.session\ndef a(s):\n if os.getenv('CI'): s.run('mypy')\n else: s.run('flake8')"},
            ["mypy"],
        ),
        (
            ci("python runtests.py -v 2")
            | {"runtests.py": "os.environ['DJANGO_SETTINGS_MODULE'] = 's'\nexecute_from_command_line(['', 'test'])"},
            ["django test -v 2"],
        ),
    ],
)
def test_what_is_read(tmp_path, files, expected, saved):
    found = plan(tmp_path, {name: saved(text) for name, text in files.items()})
    assert [summary(check) for check in found.checks] == expected


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (ci("mypy . || true"), "allowed to fail"),
        (ci("{run: mypy ., continue-on-error: true}"), "allowed to fail"),
        (ci("mypy .", on="{push: {tags: ['v*']}}"), "only on a release"),
        (ci("mypy .", job="if: github.event_name == 'release'"), "condition"),
        (ci("mypy ${{ steps.changed.outputs.files }}"), "cannot work out"),
        (ci("black ."), "checks nothing"),
        (ci("./deploy"), "not recognised"),
        (ci("uvx heal ci"), "heal itself"),
        ({CI: "jobs: ["}, "not valid YAML"),
        ({PRE_COMMIT: "repos: [{repo: x, hooks: [{id: black, files: '('}]}]"}, "bad regular expression"),
        ({"Makefile": "lint:\n\tmake lint\n\t-mypy .\n"}, "allowed to fail"),
    ],
)
def test_what_is_left_out(tmp_path, files, reason):
    found = plan(tmp_path, files)
    assert not found.checks
    assert reason.lower() in "\n".join(plan_listing.lines(found)).lower()


def test_hooks_that_ci_skips_stay_skipped(tmp_path):
    found = plan(tmp_path, ci("SKIP=types pre-commit run --all-files") | {PRE_COMMIT: HOOKS})
    assert [check.env for check in found.of("hooks")] == [{"SKIP": "types"}]


def test_hooks(tmp_path):
    found = plan(tmp_path, {PRE_COMMIT: HOOKS})
    assert [summary(check) for check in found.checks] == [
        "pre-commit run --all-files",
        "ruff check --force-exclude --select F @0.6.9",
        "mypy . in:src",
    ]
    assert [hook.id for hook in found.hooks if not hook.is_heal] == ["ruff", "ruff-format", "types", "licence"]
    for check in found.of("lint", "types"):
        assert [check.covers(path) for path in ("src/a.py", "a.py", "vendor/a.py")] == [True, False, False]


def test_a_test_step_keeps_only_literal_variables(tmp_path):
    found = plan(tmp_path, ci("ls", "{run: pytest, env: {A: b, KEY: '${{ secrets.KEY }}'}}"))
    assert found.checks[0].env == {"A": "b"}
    assert [(step.file, step.job, step.index) for step in found.test_steps] == [(CI, "a", 1)]


def test_a_project_below_the_top(repo):
    repo.commit(ci("flake8 api", "cd web && mypy .", "cd api && pytest") | {"api/setup.py": "", "web/a.py": ""})
    checks = plan_of(Project(repo.root / "api", Scope())).checks
    assert [summary(check) for check in checks] == ["flake8 api in:..", "pytest"]
    assert checks[0].covers("setup.py")


def test_the_setting_replaces_the_plan(tmp_path):
    file = tmp_path / "heal.toml"
    plan(tmp_path, {"heal.toml": 'checks = [{command = "mypy .", folder = "src"}]'})
    found = plan(tmp_path, ci("flake8"), settings_file.load(file).checks)
    assert [summary(check) for check in found.checks] == ["mypy . in:src"]
    for text, message in (('"./deploy"', "not recognised"), ('{command = "mypy", foldr = "a"}', "`folder`")):
        file.write_text(f"checks = [{text}]")
        with pytest.raises(HealError, match=message):
            settings_file.load(file)


def test_the_cache_spares_yaml_until_a_file_changes(tmp_path):
    code = (
        "import pathlib, sys; from heal_action.core.settings import Scope;"
        "from heal_action.project import checks, project;"
        "it = project.Project(pathlib.Path.cwd(), Scope()); it.cache = it.root;"
        "print(len(checks.plan_of(it).checks), 'yaml' in sys.modules)"
    )

    def read():
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip()

    plan(tmp_path, ci("sh lint.sh"))
    assert [read(), read()] == ["0 True", "0 False"]
    (tmp_path / "lint.sh").write_text("flake8\n")
    assert read() == "1 True"
