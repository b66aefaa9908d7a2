"""Names that left common libraries, where neither ruff nor the library's own message gives a replacement."""

from heal_action.diagnose.removals.rules import Rule, moves

RULES = (
    Rule("numpy.in1d(ar1, ar2, *rest)", "numpy.isin(ar1, ar2, *rest).ravel()"),
    *(
        Rule(f"numpy.maximum_sctype({kind})", "numpy.longdouble")
        for kind in ("builtins.float", "numpy.float", "numpy.float64")
    ),
    Rule("numpy.asscalar(a)", "a.item()"),
    Rule("numpy.alen(a)", "len(numpy.atleast_1d(a))"),
    Rule("numpy.msort(a)", "numpy.sort(a, axis=0)"),
    Rule("numpy.asfarray(a)", "numpy.asarray(a, dtype=float)"),
    Rule("numpy.issubclass_(arg1, arg2)", "issubclass(arg1, arg2)", caveat="it raises for what is not a class"),
    Rule(
        "scipy.integrate.simps",
        "scipy.integrate.simpson",
        caveat="it treats the last interval of an even number of samples more accurately",
        likely=True,
    ),
    Rule("pandas.value_counts(values, *rest)", "pandas.Series(values).value_counts(*rest)"),
    *moves(
        """
        numpy.math math
        numpy.warnings warnings
        numpy.trapz numpy.trapezoid
        numpy.row_stack numpy.vstack
        numpy.typeDict numpy.sctypeDict
        scipy.integrate.trapz scipy.integrate.trapezoid
        scipy.integrate.cumtrapz scipy.integrate.cumulative_trapezoid
        pandas.np numpy
        pandas.datetime datetime.datetime
        pandas.TimeGrouper pandas.Grouper
        pandas.scatter_matrix pandas.plotting.scatter_matrix
        pandas.io.json.json_normalize pandas.json_normalize
        pytest.yield_fixture pytest.fixture
        jinja2.Markup markupsafe.Markup
        jinja2.escape markupsafe.escape
        jinja2.contextfilter jinja2.pass_context
        jinja2.contextfunction jinja2.pass_context
        markupsafe.soft_unicode markupsafe.soft_str
        """
    ),
    *(
        Rule(f"pandas.{old}Index(data, *rest)", f"pandas.Index(data, *rest, dtype='{old.lower()}')")
        for old in ("Int64", "UInt64", "Float64")
    ),
    *(
        Rule(f"pandas.rolling_{name}(arg, window)", f"arg.rolling(window).{name}()")
        for name in ("mean", "sum", "std", "min", "max", "median")
    ),
)

HOMES = {
    "pandas.util.testing": ("pandas.testing",),
    "pandas.tools.plotting": ("pandas.plotting",),
    "scipy": ("numpy",),
    "numpy.core": ("numpy",),
    "numpy.core.numeric": ("numpy",),
    "numpy.lib": ("numpy",),
    "numpy.lib.function_base": ("numpy",),
    "numpy.lib.arraysetops": ("numpy",),
}
