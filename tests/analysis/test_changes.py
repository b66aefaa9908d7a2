import pytest

from heal_action.analysis.changes.change_set import ChangeSet, changes_of
from heal_action.analysis.changes.records import ModuleMoved, ModuleRemoved, Replaced
from heal_action.analysis.codebase import codebase_of
from heal_action.core.evidence import Confidence
from heal_action.core.settings import Scope
from heal_action.project.project import Project
from heal_action.project.source import Source

GROSS = "def gross(net):\n    return round(net * 1.2, 2) + fee(net)\n"
CART = "class Cart:\n    def total(self):\n        return sum(item.price for item in self.items)\n"


def described(change):
    return " ".join([type(change).__name__, change.name, *([change.new_name] if isinstance(change, Replaced) else [])])


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (GROSS, GROSS.replace("gross", "taxed"), ["Renamed gross taxed"]),
        (GROSS, "", ["Removed gross"]),
        (GROSS, "def send(mail):\n    print(mail)\n", ["Removed gross"]),
        (GROSS, GROSS.replace("net", "price"), ["ParameterRenamed net price"]),
        (GROSS, "def gross():\n    return 1\n", ["Removed net"]),
        (GROSS, GROSS.replace("1.2", "1.3"), []),
        (GROSS, "def gross(:\n", []),
        (CART, CART.replace("total", "amount"), ["Renamed total amount"]),
        ("TIMEOUT_SECONDS = 5\n", "TIMEOUT_MS = 5000\n", ["Removed TIMEOUT_SECONDS"]),
    ],
)
def test_what_became_of_a_name(project_with, before, after, expected):
    changes = changes_of(project_with({"a.py": before}, {"a.py": after}))

    assert list(map(described, changes.names())) == expected


@pytest.mark.parametrize(
    "after",
    [
        '''class Cart:\n    size = 1\n    """\n    limit = 2\n    """\n''',
        "class Cart:\n    size = 1\nclass Box:\n    limit = 2\n",
        "class Cart:\n    size = 1\n",
    ],
)
def test_a_name_can_be_lost_without_an_edit_to_its_line(project_with, after):
    changes = changes_of(project_with({"a.py": "class Cart:\n    size = 1\n    limit = 2\n"}, {"a.py": after}))

    assert [change.name for change in changes.of_name("limit")] == ["limit"]
    assert not changes.of_name("size")


PAY = "def charge(api, order):\n    reply = api.post('/charge', order.id, retry=True)\n    return reply.json()\n"
WAIT = "def get(url, timeout=3):\n    return fetch(url, timeout=timeout).text\n"
ROLE = "class Role(Enum):\n    GUEST = 1\n"
USE = "def f():\n    return range(RETRIES)\n"
HOOK = "class A:\n    def handle(self):\n        raise NotImplementedError\n"
NOT_FOUND = "class NotFound(Error):\n    pass\n"


@pytest.mark.parametrize(
    ("before", "swaps", "is_applied"),
    [
        (PAY, {"def charge": "def bill"}, True),
        (PAY, {"def charge(api, order):": "def bill(api: Api, order) -> dict:\n    'Bills.'"}, True),
        (PAY, {"charge": "refund"}, False),
        (PAY, {"def charge": "def bill", "True": "retry"}, False),
        (PAY + "x = charge(a, b)\n", {"charge(": "bill(", "True": "retry"}, True),
        (PAY + "x = charge(a, b)\n", {"charge(": "bill(", "return reply": "reply"}, False),
        (PAY + "# Call charge first.\n", {"charge": "refund"}, False),
        (PAY + "def test_charge():\n    charge(a, b)\n", {"charge": "refund"}, False),
        (PAY + "def pay(order):\n    return charge(API, order.id)\n", {"charge(": "bill(", "pay": "settle"}, True),
        ("class A:\n    def charge(self, n):\n        return self.api.charge(n)\n", {"charge": "refund"}, False),
        ("class A:\n    def min(self):\n        return min(self.sizes) + 1\n", {"min": "sum"}, False),
        ("def is_staff(user):\n    return False\n", {"staff": "banned"}, False),
        (NOT_FOUND, {"NotFound": "Gone"}, False),
        (NOT_FOUND + "ERRORS = [NotFound]\n", {"NotFound": "Gone"}, False),
        (ROLE, {"GUEST": "ADMIN"}, False),
        (ROLE + "def f(user):\n    return user.role is Role.GUEST\n", {"GUEST": "VISITOR"}, True),
        ("RETRIES = 3\n", {"RETRIES": "COLUMNS"}, False),
        ("RETRIES = 3\n" + USE, {"RETRIES": "ATTEMPTS"}, True),
        ("RETRIES = 3\n" + USE, {"RETRIES": "ATTEMPTS", "3": "4"}, False),
        (HOOK, {"handle": "process"}, False),
        (HOOK + "class B(A):\n    def handle(self):\n        return self.x + 1\n", {"handle": "process"}, True),
        (WAIT, {"timeout=3": "limit=3", "=timeout": "=limit"}, True),
        (WAIT, {"timeout": "retries"}, False),
        (WAIT, {"timeout=3": "retries=3"}, False),
        (WAIT + "get(URL, timeout=1)\n", {"timeout": "deadline"}, True),
        ("def f(a, strict=True):\n    return parse(a, strict) + 1\n", {"strict": "lax", "True": "False"}, False),
    ],
)
def test_a_replacement_is_no_rename(tmp_path, before, swaps, is_applied):
    after = before
    for old, new in swaps.items():
        after = after.replace(old, new)
    old, new = Source("a.py", before.encode()), Source("a.py", after.encode())
    changes = ChangeSet(codebase_of(Project(tmp_path, Scope(everything=True))))
    changes._index.changed_files = [(old, new)]

    found = [isinstance(each, Replaced) and each.confidence is not Confidence.GUESS for each in changes.names()]
    assert set(found) == {is_applied}


def test_a_module_with_another_value_has_not_moved(project_with):
    rest = "".join(f"OPTION_{number} = {number}\n" for number in range(9))
    base = {"staging.py": f"HOST = 'a'\n{rest}", "tax.py": GROSS}
    change = dict.fromkeys(base) | {"live.py": f"HOST = 'b'\n{rest}", "vat.py": f"{GROSS}X = 1\n"}
    moves = changes_of(project_with(base, change)).modules

    assert {move.new: move.evidence.confidence for move in moves} == {"live": Confidence.GUESS, "vat": Confidence.SURE}


def test_a_definition_that_moved_to_another_module(project_with):
    project = project_with(
        {"a.py": f"X = 1\n{GROSS}", "b.py": "Y = 1\n"}, {"a.py": "X = 1\n", "b.py": f"Y = 1\n{GROSS}"}
    )
    [change] = changes_of(project).of_name("gross")

    assert described(change) == "Moved gross gross"
    assert (change.destination.source.path, change.new_line, change.confidence) == ("b.py", 2, Confidence.SURE)


def test_two_equal_candidates_make_a_guess(project_with):
    copies = "X = 1\n" + GROSS.replace("gross", "taxed") + GROSS.replace("gross", "billed")
    [change] = changes_of(project_with({"a.py": GROSS + "X = 1\n"}, {"a.py": copies})).of_name("gross")

    assert change.confidence is Confidence.GUESS


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("net, rate, currency", (set(), {"currency"})),
        ("net, rate, currency=None", (set(), {"currency"})),
        ("net", ({"rate"}, set())),
        ("net, tax_rate", ({"rate"}, {"tax_rate"})),
        ("net, *, rate", (set(), set())),
    ],
)
def test_how_a_signature_changed(project_with, parameters, expected):
    text = "class Tax:\n    def __init__(self, {}): ...\n    def other(self): ...\n"
    project = project_with({"a.py": text.format("net, rate")}, {"a.py": text.format(parameters)})
    changes = changes_of(project)
    [signature] = changes.functions_in(project.source("a.py"))

    assert (signature.lost, signature.added) == expected
    assert [described(change) for change in changes.of_name("rate") if isinstance(change, Replaced)] == (
        ["ParameterRenamed rate tax_rate"] if all(expected) else []
    )
    assert signature.called_name == "Tax"


def test_modules_and_packages_that_moved_or_went(project_with):
    base = {"shop/__init__.py": "", "shop/tax.py": GROSS, "old.py": CART}
    change = dict.fromkeys(base) | {"store/__init__.py": "", "store/tax.py": GROSS}

    assert set(changes_of(project_with(base, change)).modules) == {
        ModuleMoved("shop/tax", "store/tax"),
        ModuleMoved("shop", "store"),
        ModuleRemoved("old.py"),
    }


def test_the_diff_is_read_again_only_when_a_changed_file_is_edited(project_with):
    project = project_with({"a.py": GROSS, "b.py": ""}, {"a.py": ""})
    first = changes_of(project)
    assert first.of_name("gross")

    def append(path, text):
        source = project.source(path)
        project.was_written(source.edited([source.insert(0, text)]))

    append("b.py", "X = 1\n")
    assert changes_of(project) is first
    append("a.py", GROSS)
    assert changes_of(project).of_name("gross") == []
