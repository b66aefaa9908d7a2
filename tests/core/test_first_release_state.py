"""`first_release_state/` is the state folder that the first release wrote for four runs, less its logs.

One run kept a repair, one was undone, one left a suggestion, and one was killed while it tried an edit.
"""

import json
import shutil
from pathlib import Path

import pytest

from heal_action.repair import discover

STATE = Path(__file__).with_name("first_release_state")
UNDONE = "print(sys.argv)\n"


@pytest.fixture
def project(repo):
    repo.commit(
        {
            "calc.py": "def double(number):\n    return number * 2\n",
            "test_calc.py": "import calc\n\n\ndef test_double():\n    assert calc.double(3) == 6\n",
            "heal.toml": 'run = ["python -m pytest -q"]\n',
        }
    )
    repo.write(
        {
            "calc.py": "def double(number):\n    return number + 2\n",
            "kept.py": "import os\n\nprint(os.sep)\n",
            "killed.py": "import re\n\nprint(re.I)\n",
        }
    )
    shutil.copytree(STATE, repo.root / ".git" / "heal")
    return repo


def test_the_history_holds_every_report_whole(project):
    stored = [json.loads(path.read_text()) for path in sorted(STATE.glob("runs/*/self_heal_report.json"))]

    assert [report["correlation_id"] for report in stored] == ["kept", "undone", "suggested"]
    for report in stored:
        shown = json.loads(project.heal("history", report["run_id"], "--format", "json").output)
        assert holds(shown, report | {"advice": []})


def holds(new, old):
    """Later releases may add fields."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_the_stored_repairer_names_still_count(project):
    statistics = project.heal("history", "--stats").output

    for name in ("names.missing-import", "logic.culprit"):
        assert name in {repairer.name for repairer in discover(lambda family: True)}
        assert name in statistics


def test_the_killed_run_is_rolled_back_and_the_kept_one_can_be_undone(project):
    assert project.heal("undo", "kept").status == 0

    assert (project.read("killed.py"), project.read("kept.py")) == ("print(re.I)\n", "print(os.sep)\n")


def test_the_undone_repair_is_not_made_again(project):
    project.write({"undone.py": UNDONE})

    outcome = project.heal("fix", "--no-run", "undone.py")

    assert project.read("undone.py") == UNDONE
    assert "undid" in outcome.remaining[0]["tried"][0]["objection"]


def test_the_suggestion_can_be_applied(project):
    outcome = project.heal("apply")

    assert outcome.fixes == ["logic.culprit"]
    assert "number * 2" in project.read("calc.py")
