"""Names that common libraries removed, where neither ruff nor the library's own message gives a replacement."""

from heal_action.diagnose.removals.rules import Rule, renames

RULES = (
    Rule("numpy.in1d(ar1, ar2, *rest)", "numpy.isin(ar1, ar2, *rest).ravel()"),
    Rule("numpy.asscalar(a)", "a.item()"),
    Rule(
        "scipy.integrate.simps",
        "scipy.integrate.simpson",
        caveat="it treats the last interval of an even number of samples more accurately",
        likely=True,
    ),
    *renames(
        """
        numpy.trapz numpy.trapezoid
        numpy.row_stack numpy.vstack
        scipy.integrate.trapz scipy.integrate.trapezoid
        scipy.integrate.cumtrapz scipy.integrate.cumulative_trapezoid
        jinja2.contextfilter jinja2.pass_context
        jinja2.contextfunction jinja2.pass_context
        """
    ),
    *(
        Rule(f"pandas.{old}Index(data, *rest)", f"pandas.Index(data, *rest, dtype='{old.lower()}')")
        for old in ("Int64", "UInt64", "Float64")
    ),
)

NEW_MODULES = {
    "pandas.util.testing": ("pandas.testing",),
    "numpy.core": ("numpy",),
    "numpy.core.numeric": ("numpy",),
    "numpy.lib": ("numpy",),
    "numpy.lib.function_base": ("numpy",),
    "numpy.lib.arraysetops": ("numpy",),
}
