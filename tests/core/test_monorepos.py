"""Several projects in one repository."""

import json
import subprocess

import pytest

from heal_action.analysis.module_paths import Layout
from heal_action.core.settings import Scope, Settings
from heal_action.engine import monorepo
from heal_action.project import globs
from heal_action.project.project import Project

MONEY = "def net_total(prices):\n    amount = sum(prices)\n    return round(amount, 2)\n"
CART = "from money import net_total\n\n\ndef checkout(prices):\n    return net_total(prices)\n"
WORKFLOW = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n    - run: pytest\n"


def pyproject(name, *needs, more=""):
    pytest_table = '[tool.pytest.ini_options]\npythonpath = ["src", "../money/src"]\n'
    return f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {list(needs)}\n{pytest_table}{more}'


@pytest.fixture
def workspace(repo):
    repo.commit(
        {
            "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n',
            "libs/money/pyproject.toml": pyproject("money"),
            "libs/money/src/money/__init__.py": MONEY,
            "libs/cart/pyproject.toml": pyproject("cart", "Money>=1"),
            "libs/cart/src/cart/__init__.py": CART,
            "libs/cart/prices.txt": "1 2",
            "libs/cart/tests/test_cart.py": """
                from pathlib import Path

                from cart import checkout


                def test_checkout():
                    assert checkout(map(int, Path("prices.txt").read_text().split())) == 3
            """,
            "libs/mail/pyproject.toml": pyproject("mail"),
            "libs/mail/mail.py": "def send(text):\n    return text\n",
        }
    )
    return repo


def heal(repo, *arguments):
    """The report of the whole run, which is not the last folder."""
    outcome = repo.heal(*arguments, "--search-time=0", "--format=json")
    return outcome._replace(report=json.loads(outcome.output))


@pytest.mark.parametrize(
    ("before", "changed", "folders"),
    [
        ({}, "libs/mail/new.py", ["libs/mail/"]),
        ({}, "libs/money/new.py", ["libs/money/", "libs/cart/"]),
        ({}, "libs/money/README.md", ["libs/money/"]),
        ({}, "uv.lock", ["", "libs/mail/", "libs/money/", "libs/cart/"]),
        ({"tests/test_all.py": "import mail\n"}, "libs/mail/mail.py", ["libs/mail/", ""]),
        ({".github/workflows/ci.yml": WORKFLOW}, "libs/money/new.py", []),
        ({"pytest.ini": "[pytest]\ntestpaths = libs\n"}, "libs/money/new.py", []),
        (
            {".github/workflows/ci.yml": WORKFLOW, "pytest.ini": "[pytest]\ntestpaths = tests\n"},
            "libs/mail/new.py",
            ["libs/mail/"],
        ),
        ({"backend/setup.py": "from setuptools import setup\n"}, "backend/new.py", ["backend/"]),
        ({"tests/data/app/pyproject.toml": pyproject("app")}, "tests/data/app/new.py", [""]),
        ({"examples/app/pyproject.toml": pyproject("app")}, "examples/app/new.py", [""]),
        ({"starter/pyproject.toml": "[project]\nname = {{ name }}\n"}, "starter/new.py", [""]),
        ({"tools/pyproject.toml": "[tool.ruff]\n"}, "tools/new.py", [""]),
        ({"tools/setup.py": "def setup():\n    pass\n"}, "tools/new.py", [""]),
    ],
)
def test_which_projects_a_change_calls_for(workspace, before, changed, folders):
    workspace.commit(before)
    workspace.write({changed: "# Changed.\n"})
    parts = monorepo.divide(Project(workspace.root, Scope()), Settings())

    assert [part.folder for part in parts if not part.only_new_problems] == folders


@pytest.mark.parametrize(
    "pattern", ["a/b/gen", "gen", "*.py", "**/gen/*.py", "a/*/x.py", "a", "c/gen", "/gen", "*/b/x.py"]
)
def test_a_pattern_of_the_root_means_the_same_in_a_member(pattern):
    for path in ("x.py", "gen/x.py", "deep/gen/x.py", "gen.txt", "c/gen/y.txt"):
        assert globs.matches(path, globs.inside("a/b/", pattern)) == globs.matches(f"a/b/{path}", [pattern]), path


def test_members_may_share_a_namespace_package():
    layout = Layout(
        ["acme/types/acme/types/__init__.py", "acme/types/acme/types/search.py", "acme/api/acme/api/app.py"]
    )

    assert layout.locate("acme/api/acme/api/app.py", "acme.types.search") == "acme/types/acme/types/search"
    assert layout.locate("acme/api/acme/api/app.py", "other.types.search") is None


def test_two_projects_give_one_report_one_patch_and_one_undo(workspace):
    sound = workspace.snapshot()
    workspace.write(
        {
            "libs/cart/src/cart/__init__.py": CART.replace("checkout(prices):", "checkout(prices)"),
            "libs/mail/mail.py": "def send(text)\n    return text\n",
        }
    )
    broken = workspace.snapshot()
    outcome = heal(workspace, "fix")

    assert (outcome.status, outcome.report["verdict"], workspace.snapshot()) == (0, "healthy", sound)
    paths = {change["path"] for fix in outcome.report["fixes_applied"] for change in fix["changes"]}
    assert paths == {"libs/cart/src/cart/__init__.py", "libs/mail/mail.py"}
    assert "2 files restored" in workspace.heal("undo").output
    assert workspace.snapshot() == broken
    subprocess.run(["git", "apply", workspace.runs[0] / "heal.patch"], cwd=workspace.root, check=True)
    assert workspace.snapshot() == sound


def test_a_change_fails_the_tests_of_a_project_that_depends_on_it(workspace):
    workspace.write({"libs/money/src/money/__init__.py": MONEY.replace("sum(prices)", "max(prices)")})
    outcome = heal(workspace, "fix", "--no-healing")

    assert (outcome.status, [error["path"] for error in outcome.remaining]) == (1, ["libs/cart/tests/test_cart.py"])


def test_a_stale_use_in_another_project_is_found_without_tests(workspace):
    workspace.write({"libs/money/src/money/__init__.py": MONEY.replace("net_total", "subtotal")})
    outcome = heal(workspace, "fix", "--no-run")

    assert (outcome.status, {error["path"] for error in outcome.remaining}) == (1, {"libs/cart/src/cart/__init__.py"})


def test_a_suggestion_for_a_project_is_applied_from_the_top(workspace):
    test = "from mail import cost\n\n\ndef test_cost():\n    assert (cost(5, 2), cost(9, 4)) == (7, 13)\n"
    workspace.write(
        {"libs/mail/mail.py": "def cost(stamp, paper):\n    return stamp - paper\n", "libs/mail/test_mail.py": test}
    )

    assert "Suggested" in workspace.heal("fix").output
    assert workspace.heal("apply").status == 0
    assert "stamp + paper" in workspace.read("libs/mail/mail.py")


def test_what_the_top_forbids_is_not_edited_in_a_project(workspace):
    workspace.commit({"heal.toml": 'forbidden-paths = ["libs/mail/*.py"]\n'})
    workspace.write({"libs/mail/mail.py": "def send(text)\n    return text\n"})
    broken = workspace.snapshot()

    assert (workspace.heal("fix", "--no-run").status, workspace.snapshot()) == (1, broken)
