import pytest

from heal_action.diagnose.hints import read_hint


@pytest.mark.parametrize(
    ("message", "old", "new"),
    [
        ("`np.Inf` was removed in the NumPy 2.0 release. Use `np.inf` instead.", {"Inf"}, ("numpy.inf",)),
        ("To avoid this error in existing code, use `float` by itself.", set(), ("float",)),
        ("DataFrame.applymap has been deprecated. Use DataFrame.map instead.", {"applymap"}, ("DataFrame.map",)),
        ("activeCount() is deprecated, use active_count() instead", {"activeCount"}, ("active_count",)),
        ("'H' is deprecated and will be removed in 3.0, please use 'h' instead.", {"H"}, ("h",)),
        ("The 'temp' keyword was renamed to 'heat'.", {"temp", "keyword"}, ("heat",)),
        ("Invalid frequency: H. Failed to parse. Did you mean h?", {"H"}, ("h",)),
        ("Use `np.asarray` with a proper dtype instead.", set(), ()),
        ("Use obj.astype(int) instead.", set(), ()),
    ],
)
def test_old_and_new_names(message, old, new):
    hint = read_hint(message)

    assert (hint.old_names, hint.new_names) == (old, new)


def test_a_recommended_name_is_not_what_the_message_complains_of():
    hint = read_hint("Stop calling oven.cook.\n  Use the builtin `sum` instead.")

    assert "cook" in hint.subjects
    assert "sum" not in hint.subjects
    assert hint.code_words == {"oven", "sum"}
    assert hint.mentions_builtin
    assert hint.quote == "Stop calling oven.cook. Use the builtin `sum` instead"
