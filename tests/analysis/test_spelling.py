import pytest

from heal_action.analysis.spelling import CLOSE, FAR, LOOSE, distance


@pytest.mark.parametrize(
    ("typed", "meant", "expected"),
    [
        ("subttoal", "subtotal", CLOSE),
        ("subtotall", "subtotal", CLOSE),
        ("subtotals", "subtotal", LOOSE),
        ("subtotel", "subtotal", LOOSE),
        ("Subtotal", "subtotal", LOOSE),
        ("aclose", "close", FAR),
        ("aappend", "append", FAR),
        ("ssubtotal", "subtotal", LOOSE),
        ("_append", "append", LOOSE),
        ("aclose", "_close", FAR),
        ("lstrip", "rstrip", FAR),
        ("x_limit", "y_limit", FAR),
        ("item1", "item2", None),
        ("charge", "refund", None),
    ],
)
def test_a_typo_that_often_makes_another_name_is_further_away(typed, meant, expected):
    assert distance(typed, meant) == expected
