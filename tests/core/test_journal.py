"""No work is ever lost."""

import os
import signal
import time
from functools import partial

import pytest

BROKEN = "import os\nX = 1\n" + "".join(f"Y{n} = {n}\n" for n in range(8))
FIXED = BROKEN.removeprefix("import os\n")
# Passes at once on the broken file. On the repaired one it says so, and waits to be let go.
PAUSE = """
    import pathlib
    import time

    if "import os" not in pathlib.Path("a.py").read_text():
        pathlib.Path("../paused").touch()
        for _ in range(600):
            if not pathlib.Path("../resume").exists():
                time.sleep(0.05)
    """


@pytest.fixture
def project(repo):
    repo.commit({"ruff.toml": "lint.select = ['F']\n", "pause.py": PAUSE})
    repo.write({"a.py": BROKEN})
    yield repo
    (repo.root.parent / "resume").touch()


def paused_in_mid_repair(project, *flags):
    # A shell's background job ignores SIGINT, and so would its children.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    child = project.start_heal("--run", "python pause.py", *flags, preexec_fn=listen)
    while not (project.root.parent / "paused").exists():
        assert child.poll() is None, child.stdout.read()
        time.sleep(0.02)
    assert project.read("a.py") == FIXED
    return child


def test_after_a_kill_the_next_run_takes_the_edit_back(project):
    child = paused_in_mid_repair(project)
    child.kill()
    child.communicate()

    outcome = project.heal("--no-run", "--no-healing")

    assert project.read("a.py") == BROKEN
    assert "interrupted run" in outcome.output


def test_what_the_user_wrote_after_a_kill_survives_the_recovery(project):
    child = paused_in_mid_repair(project)
    child.kill()
    child.communicate()
    project.write({"a.py": FIXED + "MINE = 1\n"})

    project.heal("--no-run", "--no-healing")

    assert project.read("a.py") == BROKEN + "MINE = 1\n"


@pytest.mark.parametrize("command", ["stash -u", "switch -c other"])
def test_recovery_leaves_a_file_that_git_has_changed_since(project, command):
    child = paused_in_mid_repair(project)
    child.kill()
    child.communicate()
    records = project.runs[-1] / "probe-left"
    records.mkdir()
    project.git(*command.split())
    project.commit({"a.py": FIXED + "THEIRS = 1\n"})

    outcome = project.heal("--no-run", "--no-healing")

    assert project.read("a.py") == FIXED + "THEIRS = 1\n"
    assert "left as it is" in outcome.output
    assert not list(project.runs[-2].glob("probe-*"))


def test_a_save_over_the_repair_is_not_called_healed(project):
    child = paused_in_mid_repair(project)
    project.write({"a.py": BROKEN + "MINE = 1\n"})
    (project.root.parent / "resume").touch()

    assert "edited while heal ran" in child.communicate()[0]
    assert project.read("a.py") == BROKEN + "MINE = 1\n"


def test_undo_follows_a_worktree_that_was_moved(project):
    project.git("worktree", "add", "-q", "../side")
    (project.root.parent / "side" / "a.py").write_text(BROKEN)
    assert "Healed" in project.heal("--no-run", cwd="../side").output
    project.git("worktree", "move", "../side", "../moved")

    assert project.heal("undo", cwd="../moved").status == 0
    assert project.read("../moved/a.py") == BROKEN


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_takes_the_edit_back_at_once(project, number):
    child = paused_in_mid_repair(project)
    child.send_signal(number)
    output, _ = child.communicate()

    assert (child.returncode, project.read("a.py")) == (128 + number, BROKEN)
    assert "Traceback" not in output


def test_a_file_that_the_user_edits_meanwhile_is_not_overwritten(project):
    child = paused_in_mid_repair(project, "--dry-run")
    project.write({"a.py": FIXED + "MINE = 1\n"})
    (project.root.parent / "resume").touch()
    child.communicate()

    assert project.read("a.py") == BROKEN + "MINE = 1\n"


def test_two_runs_take_turns(project):
    first = paused_in_mid_repair(project)
    second = project.start_heal("--no-run")
    assert "waiting for another run" in second.stdout.readline()
    (project.root.parent / "resume").touch()

    assert "Healed" in first.communicate()[0]
    assert "Healthy" in second.communicate()[0]


def test_a_dry_run_shows_the_diff_and_restores_the_tree(project):
    outcome = project.heal("--no-run", "--dry-run")

    assert (outcome.status, project.read("a.py")) == (1, BROKEN)
    assert "-import os" in outcome.output
    assert project.heal("undo").status == 2


def test_many_files_are_repaired_and_undone_together(project):
    broken = {f"m{number}.py": f"{BROKEN}N = {number % 10}\n" for number in range(12)}
    project.write(broken)

    assert project.heal("--no-run").status == 0
    assert {name: project.read(name) for name in broken} == {
        name: text.replace(BROKEN, FIXED) for name, text in broken.items()
    }
    assert project.heal("undo").status == 0
    assert {name: project.read(name) for name in broken} == broken


def test_undo_keeps_later_work(project):
    project.heal("--no-run", "--correlation-id", "mine")
    project.write({"a.py": FIXED + "MINE = 1\n"})

    assert project.heal("undo", "mine").status == 0
    assert project.read("a.py") == BROKEN + "MINE = 1\n"


def test_undo_refuses_where_the_user_has_written_over_the_repair(project):
    project.heal("--no-run")
    project.write({"a.py": "MINE = 1\n"})

    outcome = project.heal("undo")

    assert (outcome.status, project.read("a.py")) == (1, "MINE = 1\n")
    backup = outcome.output.partition("The original is ")[2].splitlines()[0]
    assert project.read(backup) == BROKEN


@pytest.mark.parametrize(
    ("head", "tail"),
    [
        (b"\xef\xbb\xbf", "X = 'é'\r\nY = 2".encode()),
        (b"# coding: latin-1\n", b"X = '\xe9'\n"),
        (b"", "X = '\u2028'\n\x0cY = 2\r\nZ = 3\n".encode()),
    ],
    ids=["BOM and CRLF", "latin-1", "mixed"],
)
def test_bytes_mode_and_links_outside_the_edit_stay(project, head, tail):
    project.write({"a.py": None, "real.txt": head + b"import os\n" + tail})
    (project.root / "real.txt").chmod(0o751)
    (project.root / "a.py").symlink_to("real.txt")

    assert project.heal("a.py", "--no-run").status == 0
    assert (project.root / "real.txt").read_bytes() == head + tail
    assert (project.root / "real.txt").stat().st_mode & 0o777 == 0o751
    assert os.readlink(project.root / "a.py") == "real.txt"
