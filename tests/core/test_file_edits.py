"""Edits that create, delete or rename a file, and the capture of what an outside fixer writes."""

import contextlib
import subprocess
import sys

import pytest

from heal_action.core.errors import ToolError
from heal_action.core.evidence import Basis, Confidence, Evidence
from heal_action.core.records import Fixer, Repair
from heal_action.core.settings import Scope, Settings
from heal_action.engine import run
from heal_action.repair import Repairer

BASE = {
    "check.py": "",
    "old.py": "VALUE = 1\n",
    "notes.txt": "one\r\ntwo\r\n",
    "tests/test_it.py": "def test_it(): ...\n",
}


def heal(repo, check, build, confidence=Confidence.SURE, **settings):
    """Runs one scripted repair, which `build` makes from the project, against a failing `check`."""
    repo.write({"check.py": f"import os\n\n{check}\n"})

    def propose(finding, context):
        made = build(context.project)
        fixer, edits = (made, ()) if isinstance(made, Fixer) else (None, tuple(made))
        yield Repair("Change files", "Scripted.", Evidence(Basis.ONLY_FIT).limited_to(confidence), edits, fixer=fixer)

    settings = Settings(run=(f"{sys.executable} check.py",), skip=("lint",), **settings)
    with contextlib.chdir(repo.root):
        return run.heal(
            Scope(), settings, repo.root, repairers=[Repairer("names.any", "names", propose, mechanical=True)]
        )


def shell(repo, script, outputs=()):
    return lambda project: Fixer(lambda: subprocess.run(["sh", "-c", script], cwd=repo.root, check=True), outputs)


def objections(result):
    return " ".join(attempt.objection for error in result.report.remaining for attempt in error.tried)


def files(repo):
    return {name: data for name, data in repo.snapshot().items() if name != "check.py"}


@pytest.fixture
def project(repo):
    repo.write(BASE)
    (repo.root / "old.py").chmod(0o755)
    repo.commit()
    return repo


OPERATIONS = {
    "create": (
        "assert os.path.exists('a/b/new.py')",
        lambda project: [project.version("a/b/new.py").overwrite(b"X = 1\n")],
    ),
    "create empty": (
        "assert os.path.exists('a/__init__.py')",
        lambda project: [project.version("a/__init__.py").overwrite(b"")],
    ),
    "delete": ("assert not os.path.exists('old.py')", lambda project: [project.source("old.py").delete()]),
    "rename": (
        "assert os.access('a/new.py', os.X_OK) and open('a/new.py').read() == '# moved\\nVALUE = 1\\n'",
        lambda project: [project.source("old.py").rename("a/new.py"), project.source("old.py").insert(0, "# moved\n")],
    ),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_is_kept_can_be_undone_and_is_in_the_patch(project, name):
    before = files(project)

    result = heal(project, *OPERATIONS[name])

    assert result.report.healed, objections(result)
    after = files(project)
    assert project.heal("undo").status == 0
    assert files(project) == before
    assert not (project.root / "a").exists()
    assert (project.root / "old.py").stat().st_mode & 0o777 == 0o755
    subprocess.run(["git", "apply"], cwd=project.root, input=result.patch, check=True)
    assert files(project) == after != before


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_that_does_not_help_leaves_nothing(project, name):
    before = files(project)

    result = heal(project, "assert False", OPERATIONS[name][1])

    assert "still fails" in objections(result)
    assert files(project) == before
    assert not (project.root / "a").exists()


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_guessed_operation_waits_for_heal_apply(project, name):
    before = files(project)

    result = heal(project, *OPERATIONS[name], Confidence.GUESS)

    assert result.report.suggestions and files(project) == before
    assert project.heal("apply").status == 0
    assert files(project) != before


@pytest.mark.parametrize(
    ("build", "why"),
    [
        (lambda project: [project.source("old.py").rename("notes.txt")], "notes.txt exists"),
        (lambda project: [project.source("old.py").rename("../out.py")], "outside the project"),
        (lambda project: [project.source("old.py").rename("ruff.toml")], "configures a checker"),
        (lambda project: [project.source("tests/test_it.py").delete()], "deletes or renames the test"),
        (lambda project: [project.version("absent.py").insert(0, "x = 1\n")], "does not exist"),
    ],
)
def test_the_guards_see_operations(project, build, why):
    before = files(project)

    assert why in objections(heal(project, "assert False", build))
    assert files(project) == before


def test_undo_keeps_a_created_file_that_the_user_has_edited(project):
    heal(project, *OPERATIONS["create"])
    project.write({"a/b/new.py": "X = 2\n"})

    assert project.heal("undo").status == 1
    assert project.read("a/b/new.py") == "X = 2\n"


FIXER = "printf 'one\\ntwo\\n' > notes.txt; rm old.py; mkdir a; echo 'X = 1' > a/new.py; echo more >> draft.txt"


def test_what_a_fixer_writes_is_kept_exactly_and_can_be_undone(project):
    project.write({"draft.txt": "mine\n"})
    before = files(project)

    result = heal(project, "assert os.path.exists('a/new.py')", shell(project, FIXER))

    assert result.report.healed, objections(result)
    expected = {"notes.txt": b"one\ntwo\n", "a/new.py": b"X = 1\n", "draft.txt": b"mine\nmore\n"}
    assert files(project) == expected | {"tests/test_it.py": before["tests/test_it.py"]}
    project.heal("undo")
    assert files(project) == before
    assert not (project.root / "a").exists()


def test_a_fixer_is_held_to_the_guards(project):
    before = files(project)

    result = heal(project, "assert os.path.exists('a/new.py')", shell(project, FIXER), forbidden_paths=("notes.txt",))

    assert "forbid edits to notes.txt" in objections(result)
    assert files(project) == before


def test_a_fixer_that_fails_leaves_nothing(project):
    project.git("update-index", "--assume-unchanged", "notes.txt")
    project.write({"notes.txt": "only here\n"})
    before = files(project)

    def fail():
        project.write({"notes.txt": "half", "old.py": None})
        raise ToolError("it broke")

    assert objections(heal(project, "assert False", lambda _: Fixer(fail))) == "it broke"
    assert files(project) == before


def test_an_ignored_output_is_captured_but_stays_out_of_the_patch(project):
    project.commit({".gitignore": "built/\n"})
    fixer = shell(project, "mkdir built; echo 1 > built/out.txt", outputs=("built",))

    result = heal(project, "assert os.path.exists('built/out.txt')", fixer)

    assert (result.report.healed, result.patch) == (True, b"")
    project.heal("undo")
    assert not (project.root / "built").exists()
