import ast
import itertools

import pytest

from heal_action.analysis.call_binding import Signature, bind

PARAMETERS = ["", "a", "a, b=1", "a, /, b", "a, *, b", "a=1, *, b=2", "*rest", "a, *rest, b", "a, **kw", "a, /, **kw"]
ARGUMENTS = ["", "1", "1, 2", "1, 2, 3", "a=1", "b=1", "1, a=2", "1, b=2", "a=1, b=2", "1, 2, b=3", "1, c=2"]


def call(arguments):
    return ast.parse(f"f({arguments})").body[0].value


def signature(parameters, bound=False):
    return Signature.of_function(ast.parse(f"def f({parameters}): ...").body[0], bound)


def texts(bound):
    return {name: ast.unparse(value) for name, value in bound.arguments.items()}


def python_accepts(parameters, arguments, bound):
    function = f"(lambda {parameters}: 0)" + ".__get__(0)" * bound
    try:
        eval(f"{function}({arguments})")
    except TypeError:
        return False
    return True


@pytest.mark.parametrize("bound", [False, True])
def test_a_call_fits_exactly_when_python_accepts_it(bound):
    disagreements = [
        (parameters, arguments)
        for parameters, arguments in itertools.product(PARAMETERS, ARGUMENTS)
        if bind(signature(parameters, bound), call(arguments)).fits != python_accepts(parameters, arguments, bound)
    ]

    assert disagreements == []


def test_it_names_what_is_wrong():
    bound = bind(signature("a, b, *, c, d=1"), call("1, 2, 3, b=4, e=5"))

    assert texts(bound) == {"a": "1", "b": "2"}
    assert (bound.missing, bound.surplus, bound.unknown, bound.repeated) == (("c",), 1, ("e",), ("b",))
    assert list(map(ast.unparse, bound.extra)) == ["3", "b=4", "e=5"]


@pytest.mark.parametrize("arguments", ["1, *rest", "1, **options", "1, *rest, 2, 3, 4"])
def test_unpacking_may_supply_anything(arguments):
    bound = bind(signature("a, b, c"), call(arguments))

    assert (texts(bound), bound.unpacks, bound.fits) == ({"a": "1"}, True, True)


def test_an_unknown_keyword_is_wrong_beside_unpacking_too():
    assert bind(signature("a"), call("*rest, b=1")).unknown == ("b",)


def test_a_signature_from_the_names_that_a_run_saw():
    assert Signature.of_names(["a", "*rest", "b", "**options"]) == signature("a=1, *rest, b=2, **options")
    assert Signature.of_names(["a", "**options"]) == signature("a=1, **options")


def test_a_signature_from_a_pattern():
    pattern = Signature.of_pattern(call("path, 0, *rest, mode=mode"))
    bound = bind(pattern, call("p, 0, 7, mode='r', other=1"))

    assert texts(bound) == {"path": "p", "1": "0", "mode": "'r'"}
    assert list(map(ast.unparse, bound.extra)) == ["7", "other=1"]
    assert bind(pattern, call("p, 0")).missing == ("mode",)
