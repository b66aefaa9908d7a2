import ast

import pytest

from heal_action.analysis.callees import bind_to, callee
from heal_action.analysis.codebase import codebase_of
from heal_action.analysis.inference import Module, class_of
from heal_action.analysis.references import Form, is_used_by_others, module_references, qualified_uses, references_to
from heal_action.analysis.scopes import scopes_of
from heal_action.project.source import Source

SHOP = {
    "src/shop/__init__.py": "from .tax import *\n",
    "src/shop/tax.py": "def gross(net): ...\n",
    "src/shop/cart.py": "class Cart:\n    def __init__(self, owner): ...\n    def total(self): ...\n",
}


@pytest.fixture
def find(project_with):
    def references(text, name):
        project = project_with({**SHOP, "user.py": text})
        return list(references_to(codebase_of(project).now, project.source("user.py"), name))

    return references


def test_every_form_of_reference_is_found_with_its_owner(find):
    text = """
        from shop.tax import gross
        from shop import tax
        __all__ = ["gross"]
        tax.gross(1)
        getattr(tax, "gross")
        patch("shop.tax.gross")
        def f(x: "gross"): ...
        def g(gross): return gross
        print("gross", "the gross amount")
    """
    found = sorted(find(text, "gross"), key=lambda reference: reference.line)
    tax, user = Module("src/shop/tax"), Module("user")

    assert [(reference.line, reference.form, reference.owner) for reference in found] == [
        (1, Form.IMPORT, tax),
        (3, Form.EXPORT, user),
        (4, Form.ATTRIBUTE, tax),
        (5, Form.LOOKUP, tax),
        (6, Form.TARGET, tax),
        (7, Form.GLOBAL, user),
    ]
    renamed = found[0].source.edited(reference.renamed("taxed") for reference in found).text
    assert (renamed.count("taxed"), renamed.count("gross")) == (6, 4)


@pytest.mark.parametrize(
    ("text", "owner"),
    [
        ("Cart(1).total()", "Cart"),
        ("cart = Cart(1)\ncart.total()", "Cart"),
        ("def f(cart: 'Cart'): cart.total()", "Cart"),
        ("def make(): return Cart(1)\nmake().total()", "Cart"),
        ("class Big(Cart):\n    def f(self): super().total()", "Cart"),
        ("@fixture\ndef cart(): yield Cart(1)\ndef test(cart): cart.total()", "Cart"),
        ("def f(cart): cart.total()", None),
        ("cart = Cart(1)\ncart = other()\ncart.total()", None),
    ],
)
def test_a_receiver_is_resolved_only_where_the_source_tells(find, text, owner):
    [reference] = find(f"from shop.cart import Cart\n{text}\n", "total")
    known = class_of(reference.owner)

    assert (known and known.node.name) == owner


@pytest.mark.parametrize(
    ("text", "is_needed"),
    [
        ("tax.old", True),
        ("tax.old = 1", False),
        ("getattr(tax, 'old')", True),
        ("getattr(tax, 'old', None)", False),
        ("patch('shop.tax.old', create=True)", False),
        ("try:\n    tax.old\nexcept AttributeError: ...", False),
        ("try:\n    tax.old\nexcept OSError: ...", True),
        ("with raises(AttributeError):\n    tax.old", False),
        ("with raises(ValueError):\n    tax.old", True),
        ("if sys.version_info < (3, 9):\n    tax.old", False),
    ],
)
def test_a_reference_is_not_needed_if_the_author_allows_for_its_absence(find, text, is_needed):
    [reference] = find(f"from shop import tax\n{text}\n", "old")

    assert reference.is_needed == is_needed


def test_a_name_is_followed_through_a_star_import(project_with):
    project = project_with({**SHOP, "user.py": "from shop import gross\n"})
    codebase = codebase_of(project)

    assert codebase.now.import_chain("user", "gross") == [("user", "gross"), ("src/shop/tax", "gross")]
    assert is_used_by_others(codebase, project.source("src/shop/__init__.py"), "gross")
    assert not is_used_by_others(codebase, project.source("user.py"), "gross")


def test_a_call_of_a_class_is_bound_to_its_initialiser(project_with):
    project = project_with({**SHOP, "user.py": "from shop.cart import Cart\nCart()\n"})
    source = project.source("user.py")
    [call] = scopes_of(source).all(ast.Call)

    assert bind_to(callee(codebase_of(project).now, source, call), call).missing == ("owner",)


def test_module_references_span_the_name_of_the_module():
    source = Source("a.py", b"from ..shop.tax import net, gross\nimport os.path, sys as system\n")
    found = [(source.text[slice(*use.span)], use.names) for use in module_references(source)]

    assert found == [("..shop.tax", ["net", "gross"]), ("os.path", []), ("sys", [])]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("import numpy as np\nnp.linalg.norm", ["numpy.linalg.norm"]),
        ("from os import path as p\np.join", ["os.path.join"]),
        ("import time\nshort = time\nshort.clock", ["time", "time.clock"]),
        ("len", ["builtins.len"]),
        ("import time\ndef f(time): time.clock", []),
        ("try:\n    import a as m\nexcept:\n    import b as m\nm.f", []),
    ],
)
def test_qualified_uses_give_full_names_and_respect_scopes(text, names):
    assert [use.name for use in qualified_uses(Source("a.py", text.encode()))] == names
