"""What counts as weakening the checks in an author's own change."""

import pytest

from heal_action.core.settings import Scope, Settings
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.state.folder import State
from heal_action.verify import weakening

ONE = "def test_one():\n    assert total([1]) == 1\n    assert total([]) == 0\n"
TWO = "def test_two():\n    assert total([1, 1]) == 2\n"
CODE = "import os  # noqa: F401\n\n\ndef total(prices):\n    return sum(prices)\n"
HANDLED = "def f():\n    try:\n        return g()\n    except {}:\n        {}\n"
BASE = {
    "test_a.py": f"{ONE}\n\n{TWO}",
    "a.py": CODE,
    "pyproject.toml": "[project]\nversion = '1'\n[tool.mypy]\nstrict = true\n",
}


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"test_a.py": f"{ONE}\n\n@pytest.mark.skip\n{TWO}"}, "a skip was added to `test_two`"),
        ({"test_a.py": ONE}, "the test `test_two` was deleted"),
        ({"test_a.py": f"{ONE.rpartition('    assert')[0]}\n\n{TWO}"}, "the test `test_one` has fewer assertions"),
        ({"test_a.py": f"{ONE}\n\n{TWO.replace('==', '<=')}"}, "the test `test_two` checks something else than before"),
        (
            {"test_a.py": f"{ONE}\n\n{TWO.replace('2', '2 or True')}"},
            "the test `test_two` checks something else than before",
        ),
        ({"a.py": CODE.replace("(prices)\n", "(prices)  # type: ignore\n")}, "a `type: ignore` was added to `total`"),
        ({"b.py": HANDLED.format("Exception", "return None")}, "`except Exception:` swallows errors"),
        ({"b.py": HANDLED.format("KeyError", "pass")}, "`except KeyError:` swallows errors"),
        ({"pyproject.toml": "[tool.mypy]\nstrict = false\n"}, "the settings of a checker or test runner were changed"),
        ({"pyproject.toml": BASE["pyproject.toml"].replace("'1'", "'2'")}, None),
        ({"b.py": HANDLED.format("KeyError", "return 0")}, None),
        ({"test_a.py": ONE, "test_b.py": TWO}, None),
        ({"test_a.py": f"{ONE}\n\n{TWO.replace('test_two', 'test_pair')}"}, None),
        ({"test_a.py": f"{ONE}\n\n{TWO}    assert total([3]) == 3\n".replace("total", "add")}, None),
        ({"a.py": "import sys\n" + CODE}, None),
    ],
)
def test_a_change(repo, tmp_path, change, found):
    repo.commit(BASE)
    repo.write(change)
    session = Session(Project(repo.root, Scope()), Settings(), State(tmp_path), tmp_path)

    assert [each.message for each in weakening.findings(session)] == ([found] if found else [])
