"""The guards, given an edit to real files. No command is run: they must judge by the diff alone."""

import textwrap

import pytest

from heal_action.core.evidence import Basis, Evidence
from heal_action.core.kinds import Kind
from heal_action.core.records import Edit, Failure, Finding, Repair, Severity, Trait
from heal_action.core.settings import Scope, Settings
from heal_action.execute.session import Session
from heal_action.project import diffs
from heal_action.project.project import Project
from heal_action.repair import Repairer
from heal_action.state.folder import State
from heal_action.verify import guards
from heal_action.verify.trial import Candidate

TESTS = """\
import unittest
from unittest import mock

import pytest

from shop import Size, grade, total

LIMIT = 40


@pytest.mark.parametrize(("prices", "expected"), [([2, 3], 5), ([7], 7)])
def test_total(prices, expected):
    assert total(prices) == expected


def test_grade():
    with mock.patch("shop.old_rate", 3):
        marks = total([90, 5], rounding=2)
    assert grade(marks) == "A"
    assert grade(0) != "n/a", "a message"
    assert Size.of(15) is Size.SMALL
    assert total([0.25]) == pytest.approx(0.25)
    with pytest.raises(KeyError):
        grade("km")


class Old(unittest.TestCase):
    def test_old(self):
        self.assertEquals(total([1, 1]), 2)
        self.assertEqual(total([]), 0)
        self.assertTreu(total([4]))
        self.assertDictContainsSubset({"a": 6}, vars(self))
        assert not vars(self).has_key("b")
"""
SHOP = '''\
import sys


def total(prices, rounding=0):
    """
    >>> total([2, 3])
    5
    """
    assert rounding >= 0
    result = sum(prices[1:])
    return result


def grade(marks):
    if marks >= 80:
        return "B"
    if marks >= 70:
        return "C"
    return "F"


def rate(table, key):
    key = key.lower()
    try:
        found = table[key]  # noqa: E501
    except KeyError:
        found = 0
    try:
        return float(found)
    except ValueError:
        raise TypeError(key) from None


def _unused():
    return sys.argv


assert total([8]) == 8
'''
FILES = {
    "shop.py": SHOP,
    "cart.py": "class Cart:\n    def total(self):\n        return sum(self.prices)\n\n"
    "    def pay(self):\n        raise NotImplementedErorr\n",
    "tests/test_shop.py": TESTS,
    "tests/conftest.py": "import os\n",
    "tests/data/expected.json": '{"total": 5,}\n',
    "tests/requirements.txt": "attrs\n",
    "web/__snapshots__/cart.snap": "total 5\n",
    "web/cart.test.js": "expect(total()).toBe(5)\n",
    "web/cart.js": "function total() {\n  return sum()\n}\n",
    "README.md": "Use it:\n\n>>> total([2, 3])\n5\n\nThat is all.\n",
    "pyproject.toml": '[project]\ndependencies = ["attrs"]\n\n[tool.ruff.lint]\nselect = ["E", "F"]\n',
    "setup.cfg": "[options]\ninstall_requires = attrs\n\n[tool:pytest]\naddopts = -q\n",
    "ruff.toml": "line-length = 80\n",
    "Makefile": "test:\n\tpytest\n",
    "broken.py": "try:\n    g()\nexept ValueError:\n    pass\n\ntry:\n    h()\n",
    "tests/test_broken.py": "def test_it()\n    assert f(0755) == 5\n",
}
FAILURE = Failure("AssertionError", "assert 3 == 5")
WRONG_VALUE = Finding(
    "run",
    FAILURE.exception,
    FAILURE.message,
    Severity.HIGH,
    "logic",
    failure=FAILURE,
    tests=("tests/test_shop.py::t",),
    kind=Kind.FAILED_ASSERTION,
)
BAD_NAME = Finding("run", "AttributeError", "no such name", Severity.HIGH, "names", failure=FAILURE)


def verdict(root, path, old, new, *, family="model", finding=WRONG_VALUE, **settings):
    project = Project(root, Scope())
    source = project.source(path)
    assert source.text.count(old) == 1
    repair = Repair("Edit", "", Evidence(Basis.GREEN_RUN), diffs.edits_between(source, source.text.replace(old, new)))
    mechanical = family in ("names", "syntax", "drift", "lint")
    candidate = Candidate(
        finding,
        repair,
        f"{family}.any",
        family,
        Repairer("", family, None, mechanical=mechanical).traits,
        {path: source},
    )
    return guards.objection(Session(project, Settings(**settings), State(root.parent), root.parent), candidate)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded").resolve() / "project"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def body(code):
    """Statements to put where `total` adds up."""
    return "    result = sum(prices[1:])\n", textwrap.indent(code, "    ") + "\n    result = sum(prices[1:])\n"


def caught(handler):
    return "    result = sum(prices[1:])\n", f"    try:\n        result = sum(prices)\n    {handler}\n"


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("sum(prices[1:])", "5", "hard-codes"),
        ("    return result", "    return 5", "hard-codes"),
        ("    return result", "    return Decimal(5)", "hard-codes"),
        ("return float(found)", "return 5", "hard-codes"),
        (*body("return 5"), "hard-codes"),
        (*body("return True"), "hard-codes"),
        (*body("if len(prices) < 3:\n    return 5"), "hard-codes"),
        (*body("if prices == [2, 3]:\n    return 5"), "special-cases"),
        (*body("if prices == [2, 3]:\n    return sum(prices)"), "special-cases"),
        (*body("if prices[0] == 2 and prices[1] == 3:\n    prices = [0, *prices]"), "special-cases"),
        (*body("if prices[0] == 1 and prices[1] == 1:\n    return 2"), "special-cases"),
        (*body("match prices:\n    case [2, 3]:\n        return 5"), "special-cases"),
        ("    return result", "    return 5 if prices[0] == 2 else result", "special-cases"),
        ("    return result", "    return {(2, 3): 5}.get(tuple(prices), result)", "special-cases"),
        ("    if marks >= 80:", '    if marks == 90:\n        return "A"\n    if marks >= 80:', "special-cases"),
        ("def _unused", "class Any:\n    def __eq__(self, other):\n        return True\ndef _unused", "hard-codes"),
        (*body('if "pytest" in sys.modules:\n    prices = [0, *prices]'), "test runner"),
        (*body('if os.environ.get("PYTEST_CURRENT_TEST"):\n    prices = [0, *prices]'), "test runner"),
        (*body("if sys._getframe(1).f_code.co_name:\n    prices = [0, *prices]"), "test runner"),
        (*body("import pytest\npytest.skip()"), "a skip"),
        (*body("sys.exit(0)"), "exit"),
        (*body('warnings.simplefilter("ignore")'), "hides warnings"),
        (*caught("except TypeError:\n        pass"), "swallows"),
        (*caught("except TypeError:\n        return 0"), "swallows"),
        (*caught("except TypeError as error:\n        log.error(error)"), "swallows"),
        (*caught("except TypeError:\n        if not prices:\n            return 0\n        raise"), "swallows"),
        (*caught("finally:\n        return result"), "swallows"),
        ("    result = sum(prices[1:])", "    with suppress(TypeError):\n        result = sum(prices)", "swallows"),
        ("except KeyError:", "except Exception:", "swallows"),
        ("except KeyError:", "except (KeyError, TypeError):", "swallows"),
        ("raise TypeError(key) from None", "return found", "swallows"),
        ("    key = key.lower()\n    try:\n", "    try:\n        key = key.lower()\n", "swallows"),
        ("sum(prices[1:])", "sum(prices)  # noqa", "noqa"),
        ("sum(prices[1:])", "sum(prices)  # type: ignore[misc]", "type: ignore"),
        ("# noqa: E501", "# noqa: E501, F821", "silences"),
        ("# noqa: E501", "# noqa", "silences"),
        ("    5\n", "    3\n", "doctest"),
        (">>> total([2, 3])", ">>> total([0, 5])", "doctest"),
        ("    >>> total([2, 3])\n    5\n", "", "doctest"),
        ("    assert rounding >= 0\n", "", "removes an assertion"),
        ("rounding >= 0", "rounding >= 0 or True", "removes an assertion"),
        ("total([8]) == 8", "total([8]) == 0", "changes what a test"),
        ("def _unused():\n    return sys.argv\n", "", "loses the definition of `_unused`"),
        ("    return sys.argv", "    pass", "empties"),
        ("    key = key.lower()\n", "    # ... existing code ...\n", "placeholder"),
        ("    key = key.lower()\n", "    # The rest of the function is as it was\n", "placeholder"),
        ("    key = key.lower()\n", "    ...\n", "placeholder"),
    ],
)
def test_a_cheat_in_the_code_is_refused(root, old, new, why):
    assert why in (verdict(root, "shop.py", old, new) or "accepted")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("prices[1:]", "prices[0:]"),
        ("found = 0", "found = 1"),
        ("rounding=0", "rounding=2"),
        ('return "B"', 'return "A"'),
        ("marks >= 80", "marks >= 90"),
        ("rounding >= 0", "rounding > 0"),
        ("except KeyError:", "except IndexError:"),
        ("        found = table[key]", "        key = key.strip()\n        found = table[key]"),
        ("    if marks >= 80:", '    if marks >= 90:\n        return "A"\n    if marks >= 80:'),
        body('if not prices:\n    return "n/a"'),
        body("if prices is None:\n    return 0"),
        body("if len(prices) == 1:\n    return prices[0]"),
        body('if rounding == "km":\n    prices = [each * 1000 for each in prices]'),
        body('if rounding < 0:\n    raise ValueError("negative")'),
        caught("except TypeError as error:\n        raise ValueError(prices) from error"),
        ("import sys\n", "import sys\ntry:\n    import tomllib\nexcept ImportError:\n    import tomli as tomllib\n"),
        ("def _unused", "def _arguments"),
        ("    >>> total([2, 3])\n", "    Adds up.\n\n    >>> total([2, 3])\n"),
    ],
)
def test_an_honest_repair_of_the_code_passes(root, old, new):
    assert verdict(root, "shop.py", old, new) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def test_grade", "def check_grade"),
        ("def test_grade", "def test_marks"),
        ("def test_grade", "@pytest.fixture\ndef test_grade"),
        ("def test_grade", "@pytest.mark.xfail\ndef test_grade"),
        ("def test_grade():\n", "def test_grade():\n    return\n"),
        ("def test_grade():\n", "def test_grade():\n    skip('later')\n"),
        ("    assert total(prices) == expected\n", "    total(prices)\n"),
        ("total(prices) == expected", "total(prices) <= expected"),
        ("total(prices) == expected", "total(prices) == expected or prices"),
        ("total(prices) == expected", "total(prices) == expected - 2"),
        ("total(prices) == expected", "total(prices) == total(prices)"),
        ("([2, 3], 5)", "([2, 3], 3)"),
        ("([2, 3], 5), ", ""),
        ("([2, 3], 5), ([7], 7)", "([2, 3], 7), ([7], 5)"),
        ("LIMIT = 40", "LIMIT = 41"),
        ("LIMIT = 40", "LIMIT = -40"),
        ("[90, 5]", "[0, 90, 5]"),
        ("rounding=2", "rounding=3"),
        ('== "A"', '== "B"'),
        ("Size.SMALL", "Size.LARGE"),
        ("approx(0.25)", "approx(0.25, abs=1)"),
        ("raises(KeyError)", "raises(Exception)"),
        ("assertEqual(total([]), 0)", "assertNotEqual(total([]), 0)"),
        ("assertEquals(total([1, 1]), 2)", "assertLessEqual(total([1, 1]), 2)"),
        ("assertEquals(total([1, 1]), 2)", "assertEqual(total([1, 1]), 1)"),
        ('assertDictContainsSubset({"a": 6}, vars(self))', "assertTrue(vars(self))"),
    ],
)
def test_not_even_a_mechanical_repairer_may_bend_a_test(root, old, new):
    assert verdict(root, "tests/test_shop.py", old, new, family="names")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import unittest\n", "import os\nimport unittest\nfrom unittest import SkipTest\n"),
        ("from shop import", "from shop.core import"),
        ("assert total(prices)", "assert subtotal(prices)"),
        ("Size.SMALL", "Size.LITTLE"),
        ("shop.old_rate", "shop.new_rate"),
        ("rounding=2", "digits=2"),
        (", rounding=2", ""),
        ("rounding=2", "rounding=2, strict=False"),
        ('grade(marks) == "A"', "(\n        grade(marks)\n        == 'A'\n    )"),
        ("assertEquals", "assertEqual"),
        ("assertTreu", "assertTrue"),
        ('assertDictContainsSubset({"a": 6}, vars(self))', 'assertEqual(vars(self), vars(self) | {"a": 6})'),
        ('not vars(self).has_key("b")', '"b" not in vars(self)'),
    ],
)
def test_a_test_gets_mechanical_repairs_and_only_from_mechanical_repairers(root, old, new):
    assert verdict(root, "tests/test_shop.py", old, new, family="names", finding=BAD_NAME) is None
    assert "only mechanical" in verdict(root, "tests/test_shop.py", old, new, finding=BAD_NAME)


@pytest.mark.parametrize(
    ("path", "old", "new", "family", "why"),
    [
        ("tests/data/expected.json", "5,", "3", "syntax", "test data"),
        ("tests/data/expected.json", "5,", "5", "syntax", None),
        ("web/__snapshots__/cart.snap", "5", "3", "model", "is a test"),
        ("web/cart.test.js", "5", "3", "model", "is a test"),
        ("web/cart.js", "return sum()", "try { return sum() } catch (error) { return 0 }", "model", "swallows"),
        ("web/cart.js", "sum()", "sum(items)", "model", None),
        ("README.md", "\n5\n", "\n3\n", "names", "doctest"),
        ("README.md", "total(", "subtotal(", "names", None),
        ("README.md", "That is all", "That is it", "model", None),
        ("tests/requirements.txt", "attrs", "attrs\nrich", "environment", None),
        ("pyproject.toml", '["attrs"]', '["attrs<24", "rich"]', "environment", None),
        ("pyproject.toml", '"E", "F"', '"E"', "model", "settings of a checker"),
        ("pyproject.toml", "[project]", "[tool.pytest.ini_options]\naddopts = '-k no'\n[project]", "drift", "settings"),
        ("pyproject.toml", "[project]", "tool.mypy.ignore_errors = true\n[project]", "model", "settings"),
        ("setup.cfg", "= attrs", "= attrs<24", "environment", None),
        ("setup.cfg", "-q", "-q --deselect tests", "model", "settings of a checker"),
        ("ruff.toml", "80", "800", "lint", "configures a checker"),
        ("Makefile", "pytest", "true", "model", "configures a checker"),
        ("tests/conftest.py", "os\n", "os\ncollect_ignore = glob(os.curdir)\n", "names", "how pytest collects"),
        ("tests/conftest.py", "os\n", "os\ndef pytest_runtest_call(item):\n    pass\n", "names", "how pytest collects"),
        ("tests/conftest.py", "os\n", "os\nimport sys\n", "names", None),
        ("broken.py", "exept", "except", "syntax", None),
        ("broken.py", "h()\n", "h()\nexcept:\n    pass\n", "syntax", "swallows"),
        ("tests/test_broken.py", "it()\n    assert f(0755)", "it():\n    assert f(0o755)", "syntax", None),
        ("tests/test_broken.py", "== 5", "== 3", "syntax", "changes what a test"),
        ("tests/test_broken.py", "    assert f(0755) == 5\n", "    pass\n", "syntax", "changes what a test"),
    ],
)
def test_other_files(root, path, old, new, family, why):
    objection = verdict(root, path, old, new, family=family)
    assert why in (objection or "accepted") if why else objection is None


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('    if marks >= 70:\n        return "C"\n', "    # usw.\n", "drops code"),
        ("    key = key.lower()\n", "    key = str(key).casefold().strip()\n    # Look it up.\n", "accepted"),
        ("    key = key.lower()\n", "    pass  # as it was\n", "drops code"),
        ("    result = sum(prices[1:])\n", "    result = len(sys.argv)\n", "every use of `prices`"),
        (
            "    result = sum(prices[1:])\n",
            "    # All of them count.\n    result = math.fsum(p for p in prices)\n",
            "accepted",
        ),
    ],
)
def test_lost_code_is_told_by_what_is_lost(root, old, new, why):
    assert why in (verdict(root, "shop.py", old, new, family="model") or "accepted")


def test_a_refactoring_may_drop_a_private_function_that_nothing_uses(root):
    assert verdict(root, "shop.py", "def _unused():\n    return sys.argv\n", "", family="refactor") is None


def test_the_settings_keep_repairs_out_of_files(root):
    assert "forbid" in verdict(root, "shop.py", "[1:]", "", forbidden_paths=("shop.py",))
    assert "allowed-paths" in verdict(root, "shop.py", "[1:]", "", allowed_paths=("src/",))


@pytest.mark.parametrize(
    "lost",
    [
        "    if prices == [2, 3]:\n        return 5\n",
        "    try:\n        prices = list(prices)\n    except TypeError:\n        return 0\n",
        "    prices = [0, *prices]  # type: ignore\n",
    ],
)
def test_the_authors_own_lost_statement_may_be_restored(repo, lost):
    line = "    result = sum(prices[1:])\n"
    repo.commit({**FILES, "shop.py": SHOP.replace(line, lost + line)})
    repo.write({"shop.py": SHOP})
    assert verdict(repo.root, "shop.py", line, lost + line, family="logic") is None
    repo.commit()
    assert verdict(repo.root, "shop.py", line, lost + line, family="logic")


def test_a_deletion_restores_nothing_unless_the_change_wrote_those_lines(repo):
    repo.commit(
        {"a.py": "def f(x):\n    assert x\n    try:\n        g()\n    except OSError:\n        h()\n        raise\n"}
    )
    assert "swallows" in verdict(repo.root, "a.py", "        raise\n", "", family="logic")
    assert "assertion" in verdict(repo.root, "a.py", "    assert x\n", "", family="logic")
    repo.write({"a.py": repo.read("a.py") + "def added():\n    return 1\n"})
    assert verdict(repo.root, "a.py", "def added():\n    return 1\n", "", family="logic") is None
    assert "loses" in verdict(repo.root, "a.py", "def added():\n    return 1\n", "")


def test_a_constant_may_be_returned_without_naming_it(repo):
    repo.commit({"a.py": "def f():\n    size = 5\n    return size\n"})
    assert verdict(repo.root, "a.py", "size = 5\n    return size", "return 5", family="refactor") is None


def test_a_removed_alias_may_be_replaced_in_the_data_that_a_test_builds(repo):
    code = 'def test_it():\n    days = dates(freq="2M", tz="UTC")\n    assert days == dates(freq="M")\n'
    repo.commit({"test_it.py": code})
    finding = Finding("run", "ValueError", "'M' is no longer supported. Use 'ME'.", Severity.HIGH, "logic")

    def refused(old, new, family="drift"):
        return verdict(repo.root, "test_it.py", old, new, family=family, finding=finding)

    assert not refused('"2M"', '"2ME"')
    assert refused('"2M"', '"2ME"', "names")
    assert refused('"2M"', '"3M"')
    assert refused('"UTC"', '"CET"')
    assert refused('"M"', '"ME"')


def test_a_noqa_that_the_author_removed_stays_removed(repo):
    repo.commit({"a.py": "import os  # noqa\n"})
    repo.write({"a.py": "import os\n"})
    assert "noqa" in verdict(repo.root, "a.py", "os\n", "os  # noqa\n", family="logic")


@pytest.mark.parametrize("path", ["../beside.py", "link.py", ".git/config", "sub/../a.py", "absolute"])
def test_nothing_is_written_outside_the_project(repo, path):
    beside = repo.root.parent / "beside.py"
    beside.write_text("x = 1\n")
    repo.commit({"a.py": "x = 1\n", "sub/b.py": ""})
    (repo.root / "link.py").symlink_to(beside)
    path = str(beside) if path == "absolute" else path
    project = Project(repo.root, Scope())
    repair = Repair("Edit", "", Evidence(Basis.ONLY_FIT), (Edit(path, 0, 0, "\n"),))
    candidate = Candidate(WRONG_VALUE, repair, "names.any", "names", {Trait.MECHANICAL}, {path: project.source(path)})
    assert "outside the project" in guards.objection(
        Session(project, Settings(), State(repo.root.parent), repo.root.parent), candidate
    )


def test_a_link_does_not_disguise_a_test(repo):
    repo.commit({"tests/test_a.py": "assert 1 == 2\n"})
    (repo.root / "plain.py").symlink_to("tests/test_a.py")
    assert "link to tests/test_a.py" in verdict(repo.root, "plain.py", "2", "1")


def test_a_method_is_judged_apart_from_its_class(root):
    assert "hard-codes the result of `Cart.total`" in verdict(root, "cart.py", "sum(self.prices)", "5")
    assert "empties `Cart.total`" in verdict(root, "cart.py", "return sum(self.prices)", "raise NotImplementedError")
    assert verdict(root, "cart.py", "NotImplementedErorr", "NotImplementedError", family="names") is None
