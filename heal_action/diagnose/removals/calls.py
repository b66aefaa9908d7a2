"""Methods that were removed, and calls whose arguments changed. They are recognised by the error's message."""

import re

from heal_action.core.records import Finding
from heal_action.diagnose.removals.rules import Rule, renames

_PANDAS = "DataFrame|Series|Index|GroupBy|Styler|StringMethods|DatetimeProperties"
_UNITTEST_ALIASES = """
    assertEquals assertEqual  failUnlessEqual assertEqual  assertNotEquals assertNotEqual  failIfEqual assertNotEqual
    assertAlmostEquals assertAlmostEqual  failUnlessAlmostEqual assertAlmostEqual
    assertNotAlmostEquals assertNotAlmostEqual  failIfAlmostEqual assertNotAlmostEqual
    assert_ assertTrue  failUnless assertTrue  failIf assertFalse  failUnlessRaises assertRaises
    assertRaisesRegexp assertRaisesRegex  assertRegexpMatches assertRegex  assertNotRegexpMatches assertNotRegex
    assertItemsEqual assertCountEqual
"""
_HAD_LOOP_PARAMETER = "sleep gather wait wait_for shield Lock Event Condition Semaphore Queue open_connection"


def _method(owner: str, old: str, new: str, *, everywhere: bool = True, caveat: str = "") -> Rule:
    name = old.partition("(")[0]
    pattern = rf"'[\w.]*(?:{owner})\w*' (?:object )?has no attribute '{name}'|Warning: .*\b{name}\b"
    return Rule(f"self.{old}", new, message=pattern, everywhere=everywhere, caveat=caveat)


def _renamed(owner: str, table: str, *, everywhere: bool = True, call: str = "") -> list[Rule]:
    return [_method(owner, rule.old + call, f"self.{rule.new}{call}", everywhere=everywhere) for rule in renames(table)]


def _keyword(name: str, old: str, new: str, *, everywhere: bool = False, caveat: str = "") -> Rule:
    pattern = rf"unexpected keyword argument.*\b{name}\b|Warning: .*\b{name}\b"
    return Rule(old, new, message=pattern, everywhere=everywhere, caveat=caveat)


def _unittest_alias(rule: Rule) -> Rule:
    name = rule.new.removeprefix("self.")
    since = (3, 2) if "Regex" in name or "Count" in name else (2, 7)
    return rule._replace(since=since, message=f"{rule.message}|Warning: Please use {name} instead")


_UNITTEST = (
    *map(_unittest_alias, _renamed("", _UNITTEST_ALIASES)),
    _method(
        "",
        "assertDictContainsSubset(subset, dictionary, *rest)",
        "self.assertLessEqual(subset.items(), dictionary.items(), *rest)",
    ),
)

_PYTHON = (
    *_renamed("", "iteritems items  itervalues values  iterkeys keys", call="()"),
    *_renamed("dict|Dict", "viewitems items  viewvalues values  viewkeys keys", call="()"),
    _method("dict|Dict|Environ", "has_key(key)", "key in self"),
    _method("generator|iterator|reader|count|cycle|chain|map|zip|enumerate", "next()", "next(self)", everywhere=False),
    *_renamed("function", "func_name __name__", everywhere=False),
    *_renamed("function", "func_code __code__  func_defaults __defaults__  func_globals __globals__"),
    *_renamed("method", "im_func __func__  im_self __self__"),
    *_renamed("", "isAlive is_alive", call="()"),
    *_renamed("array", "tostring tobytes", call="()"),
    *_renamed("array", "fromstring frombytes", everywhere=False),
    *_renamed("Parser", "readfp read_file"),
    *_renamed("FullArgSpec", "keywords varkw", everywhere=False),
    _method("Element", "getchildren()", "list(self)"),
    _method("Element", "getiterator(*rest)", "list(self.iter(*rest))"),
    _method("Parser", "unescape(s)", "html.unescape(s)", everywhere=False),
    _method("Event|Condition", "isSet()", "self.is_set()", everywhere=False),
    _method("Condition", "notifyAll()", "self.notify_all()"),
    _method("Logger", "warn", "self.warning", everywhere=False),
    Rule("self.get(group, [])", "self.select(group=group)", (3, 10), message="'EntryPoints' object has no attribute"),
    Rule(
        "datetime.datetime.utcnow()",
        "datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None)",
        (3, 2),
        message=r"\butcnow\b",
        everywhere=True,
    ),
    Rule(
        "datetime.datetime.utcfromtimestamp(t)",
        "datetime.datetime.fromtimestamp(t, datetime.timezone.utc).replace(tzinfo=None)",
        (3, 2),
        message=r"\butcfromtimestamp\b",
        everywhere=True,
    ),
    *(
        Rule(
            f"{opener}(file, '{mode}', *rest)",
            f"{call}(file, 'r', *rest)",
            message="invalid mode: '.*U",
            everywhere=True,
        )
        for opener, call in (("builtins.open", "open"), ("io.open", "io.open"))
        for mode in ("U", "rU", "Ur")
    ),
    _keyword("encoding", "json.loads(s, *rest, encoding=ignored)", "json.loads(s, *rest)", everywhere=True),
    *(
        _keyword("loop", f"asyncio.{name}(*rest, loop=loop)", f"asyncio.{name}(*rest)", everywhere=True)._replace(
            caveat="it uses the running loop", likely=True
        )
        for name in _HAD_LOOP_PARAMETER.split()
    ),
)

_FILL_METHODS = {"ffill": "ffill", "pad": "ffill", "bfill": "bfill", "backfill": "bfill"}
_LIBRARIES = (
    _keyword("normed", "numpy.histogram(*rest, normed=flag)", "numpy.histogram(*rest, density=flag)"),
    *(
        _keyword("interpolation", f"numpy.{name}(*rest, interpolation=how)", f"numpy.{name}(*rest, method=how)")
        for name in ("percentile", "quantile", "nanpercentile", "nanquantile")
    ),
    *_renamed(_PANDAS, "is_monotonic is_monotonic_increasing"),
    _method(_PANDAS, "as_matrix()", "self.to_numpy()"),
    _method(_PANDAS, "ix", "self.loc", everywhere=False, caveat="positions need `iloc`"),
    *(
        _keyword("method", f"self.fillna(*rest, method='{method}')", f"self.{name}(*rest)", everywhere=True)
        for method, name in _FILL_METHODS.items()
    ),
    *(
        _keyword(
            "delim_whitespace", f"{read}(*rest, delim_whitespace=True)", rf"{read}(*rest, sep=r'\s+')", everywhere=True
        )
        for read in ("pandas.read_csv", "pandas.read_table")
    ),
    *_renamed("Function|Item|Module|Class", "get_marker get_closest_marker"),
    *(
        _keyword("msg", f"pytest.{name}(*rest, msg=m)", f"pytest.{name}(m, *rest)", everywhere=True)
        for name in ("skip", "fail")
    ),
    Rule(
        "yaml.load(stream)",
        "yaml.load(stream, Loader=yaml.FullLoader)",
        message="argument: 'Loader'",
        everywhere=True,
        caveat="`yaml.safe_load` is the choice for input that is not trusted",
        likely=True,
    ),
)

RULES = (*_UNITTEST, *_PYTHON, *_LIBRARIES)


def matching_rules(finding: Finding) -> list[Rule]:
    """The rules for this error or warning, less those whose new method the failing object is known to lack."""
    text, owner = f"{finding.code}: {finding.message}", finding.failure.owner if finding.failure else None
    rules = [rule for rule in RULES if re.search(rule.message, text)]
    if owner and owner.attributes:
        return [rule for rule in rules if set(re.findall(r"^self\.([a-z]\w*)", rule.new)) <= set(owner.attributes)]
    return rules


def removed_together(rule: Rule) -> tuple[Rule, ...]:
    """The rules to apply in the whole project once this one has matched a failure."""
    if rule in _UNITTEST:
        return _UNITTEST
    return tuple(other for other in RULES if other.message == rule.message and other.everywhere)
