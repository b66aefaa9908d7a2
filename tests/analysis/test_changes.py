import pytest

from heal_action.analysis.changes.change_set import changes_of
from heal_action.analysis.changes.records import ModuleMoved, ModuleRemoved, Replaced
from heal_action.core.evidence import Confidence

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
    ("parameters", "expected", "may_break_callers"),
    [
        ("net, rate, currency", (set(), {"currency"}), True),
        ("net, rate, currency=None", (set(), {"currency"}), False),
        ("net", ({"rate"}, set()), True),
        ("net, tax_rate", ({"rate"}, {"tax_rate"}), True),
        ("net, *, rate", (set(), set()), True),
    ],
)
def test_how_a_signature_changed(project_with, parameters, expected, may_break_callers):
    text = "class Tax:\n    def __init__(self, {}): ...\n    def other(self): ...\n"
    project = project_with({"a.py": text.format("net, rate")}, {"a.py": text.format(parameters)})
    changes = changes_of(project)
    [signature] = changes.signatures_in(project.source("a.py"))

    assert (signature.lost, signature.added) == expected
    assert [described(change) for change in changes.of_name("rate") if isinstance(change, Replaced)] == (
        ["ParameterRenamed rate tax_rate"] if all(expected) else []
    )
    assert (signature.called_name, signature.may_break_callers) == ("Tax", may_break_callers)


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
