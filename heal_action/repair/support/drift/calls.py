"""Methods that were removed, and calls whose arguments changed. The receiver's type is known only when it fails."""

from heal_action.diagnose.removals.rules import Rule

_PANDAS = "DataFrame|Series|Index|GroupBy|Styler|StringMethods|DatetimeProperties"
_UNITTEST_ALIASES = """
    assertEquals assertEqual  failUnlessEqual assertEqual  assertNotEquals assertNotEqual  failIfEqual assertNotEqual
    assertAlmostEquals assertAlmostEqual  failUnlessAlmostEqual assertAlmostEqual
    assertNotAlmostEquals assertNotAlmostEqual  failIfAlmostEqual assertNotAlmostEqual
    assert_ assertTrue  failUnless assertTrue  failIf assertFalse  failUnlessRaises assertRaises
    assertRaisesRegexp assertRaisesRegex  assertRegexpMatches assertRegex  assertNotRegexpMatches assertNotRegex
    assertItemsEqual assertCountEqual
"""
_TOOK_A_LOOP = "sleep gather wait wait_for shield Lock Event Condition Semaphore Queue open_connection"
_DRAWN_FROM_A_SET = "Population must be a sequence|Sampling from a set"


def _method(owner: str, old: str, new: str, *, spreads: bool = True, caveat: str = "") -> Rule:
    name = old.partition("(")[0]
    symptom = rf"'[\w.]*(?:{owner})\w*' (?:object )?has no attribute '{name}'|Warning: .*\b{name}\b"
    return Rule(f"self.{old}", new, symptom=symptom, spreads=spreads, caveat=caveat)


def _renamed(owner: str, table: str, *, spreads: bool = True, call: str = "") -> list[Rule]:
    words = table.split()
    pairs = zip(words[::2], words[1::2], strict=True)
    return [_method(owner, old + call, f"self.{new}{call}", spreads=spreads) for old, new in pairs]


def _keyword(name: str, old: str, new: str, *, spreads: bool = False, caveat: str = "") -> Rule:
    symptom = rf"unexpected keyword argument.*\b{name}\b|Warning: .*\b{name}\b"
    return Rule(old, new, symptom=symptom, spreads=spreads, caveat=caveat)


def _unittest_alias(rule: Rule) -> Rule:
    name = rule.new.removeprefix("self.")
    since = (3, 2) if "Regex" in name or "Count" in name else (2, 7)
    return rule._replace(since=since, symptom=f"{rule.symptom}|Warning: Please use {name} instead")


UNITTEST = (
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
    _method("generator|iterator|reader|count|cycle|chain|map|zip|enumerate", "next()", "next(self)", spreads=False),
    *_renamed("function", "func_name __name__", spreads=False),
    *_renamed("function", "func_code __code__  func_defaults __defaults__  func_globals __globals__"),
    *_renamed("method", "im_func __func__  im_self __self__"),
    *_renamed("", "isAlive is_alive", call="()"),
    *_renamed("array", "tostring tobytes", call="()"),
    *_renamed("array", "fromstring frombytes", spreads=False),
    *_renamed("Parser", "readfp read_file"),
    *_renamed("FullArgSpec", "keywords varkw", spreads=False),
    _method("Element", "getchildren()", "list(self)"),
    _method("Element", "getiterator(*rest)", "list(self.iter(*rest))"),
    _method("Parser", "unescape(s)", "html.unescape(s)", spreads=False),
    _method("Event|Condition", "isSet()", "self.is_set()", spreads=False),
    _method("Condition", "notifyAll()", "self.notify_all()"),
    _method("Logger", "warn", "self.warning", spreads=False),
    Rule("self.get(group, [])", "self.select(group=group)", (3, 10), symptom="'EntryPoints' object has no attribute"),
    Rule(
        "datetime.datetime.utcnow()",
        "datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None)",
        (3, 2),
        symptom=r"\butcnow\b",
        spreads=True,
    ),
    Rule(
        "datetime.datetime.utcfromtimestamp(t)",
        "datetime.datetime.fromtimestamp(t, datetime.timezone.utc).replace(tzinfo=None)",
        (3, 2),
        symptom=r"\butcfromtimestamp\b",
        spreads=True,
    ),
    *(
        Rule(
            f"{opener}(file, '{mode}', *rest)", f"{call}(file, 'r', *rest)", symptom="invalid mode: '.*U", spreads=True
        )
        for opener, call in (("builtins.open", "open"), ("io.open", "io.open"))
        for mode in ("U", "rU", "Ur")
    ),
    Rule("random.sample(population, *rest)", "random.sample(tuple(population), *rest)", symptom=_DRAWN_FROM_A_SET),
    Rule("hmac.new(key, msg)", "hmac.new(key, msg, digestmod='md5')", symptom="digestmod", caveat="MD5 is weak"),
    _keyword("verbose", "collections.namedtuple(*rest, verbose=shown)", "collections.namedtuple(*rest)", spreads=True),
    _keyword("encoding", "json.loads(s, *rest, encoding=ignored)", "json.loads(s, *rest)", spreads=True),
    *(
        _keyword("loop", f"asyncio.{name}(*rest, loop=loop)", f"asyncio.{name}(*rest)", spreads=True)._replace(
            caveat="it uses the running loop", likely=True
        )
        for name in _TOOK_A_LOOP.split()
    ),
)

_NUMPY = (
    _method("ndarray", "ptp(*rest)", "numpy.ptp(self, *rest)", spreads=False),
    _method("ndarray", "newbyteorder(*rest)", "self.view(self.dtype.newbyteorder(*rest))", spreads=False),
    Rule("numpy.array(object, *rest, copy=False)", "numpy.asarray(object, *rest)", symptom="avoid copy", spreads=True),
    Rule("numpy.fromstring(*rest)", "numpy.frombuffer(*rest).copy()", symptom="binary mode of fromstring"),
    _keyword("newshape", "numpy.reshape(a, *rest, newshape=shape)", "numpy.reshape(a, shape, *rest)", spreads=True),
    _keyword("normed", "numpy.histogram(*rest, normed=flag)", "numpy.histogram(*rest, density=flag)"),
    *(
        _keyword("interpolation", f"numpy.{name}(*rest, interpolation=how)", f"numpy.{name}(*rest, method=how)")
        for name in ("percentile", "quantile", "nanpercentile", "nanquantile")
    ),
)

_FILLS = {"ffill": "ffill", "pad": "ffill", "bfill": "bfill", "backfill": "bfill"}
_PANDAS_CALLS = (
    *_renamed(_PANDAS, "applymap map  is_monotonic is_monotonic_increasing"),
    *_renamed(_PANDAS, "backfill bfill  pad ffill", spreads=False),
    _method(_PANDAS, "as_matrix()", "self.to_numpy()"),
    _method(_PANDAS, "get_values()", "self.to_numpy()", spreads=False),
    _method("Series", "ravel()", "self.to_numpy()", spreads=False),
    _method("Series", "nonzero()", "self.to_numpy().nonzero()", spreads=False),
    _method(_PANDAS, "ix", "self.loc", spreads=False, caveat="positions need `iloc`"),
    *(
        _keyword("method", f"self.fillna(*rest, method='{method}')", f"self.{name}(*rest)", spreads=True)
        for method, name in _FILLS.items()
    ),
    Rule("self.drop(labels, 1, *rest)", "self.drop(labels, *rest, axis=1)", symptom=r"DataFrame\.drop\(\) takes"),
    Rule("self.drop(labels, 0, *rest)", "self.drop(labels, *rest, axis=0)", symptom=r"DataFrame\.drop\(\) takes"),
    Rule("pandas.concat(objs, axis)", "pandas.concat(objs, axis=axis)", symptom=r"concat\(\) takes 1 positional"),
    Rule("self.pivot(a, b, c)", "self.pivot(index=a, columns=b, values=c)", symptom=r"pivot\(\) takes 1 positional"),
    Rule("self.any(axis)", "self.any(axis=axis)", symptom=r"DataFrame\.any\(\) takes 1 positional"),
    Rule("self.all(axis)", "self.all(axis=axis)", symptom=r"DataFrame\.all\(\) takes 1 positional"),
    _keyword("line_terminator", "self.to_csv(*rest, line_terminator=end)", "self.to_csv(*rest, lineterminator=end)"),
    *(
        _keyword(old.partition("=")[0], f"pandas.{reader}(*rest, {old})", f"pandas.{reader}(*rest{new}", spreads=True)
        for reader in ("read_csv", "read_table")
        for old, new in (
            ("delim_whitespace=True", r", sep=r'\s+')"),
            ("error_bad_lines=False", ", on_bad_lines='warn')"),
            ("squeeze=True", ").squeeze('columns')"),
            ("infer_datetime_format=True", ")"),
        )
    ),
    _keyword(
        "infer_datetime_format", "pandas.to_datetime(*rest, infer_datetime_format=x)", "pandas.to_datetime(*rest)"
    ),
    *(
        _keyword("level", f"self.{name}(level=level)", f"self.groupby(level=level, sort=False).{name}()")
        for name in ("sum", "mean", "min", "max", "std", "count")
    ),
)

_OTHERS = (
    *_renamed("Request", "getfuncargvalue getfixturevalue  funcargnames fixturenames"),
    *_renamed("Metafunc", "funcargnames fixturenames"),
    *_renamed("Function|Item|Module|Class", "get_marker get_closest_marker"),
    *(
        _keyword("msg", f"pytest.{name}(*rest, msg=m)", f"pytest.{name}(m, *rest)", spreads=True)
        for name in ("skip", "fail")
    ),
    Rule(
        "pytest.raises(*rest, message=text)",
        "pytest.raises(*rest)",
        symptom="[Uu]nexpected keyword.*message",
        spreads=True,
    ),
    Rule(
        "yaml.load(stream)",
        "yaml.load(stream, Loader=yaml.FullLoader)",
        symptom="argument: 'Loader'",
        spreads=True,
        caveat="`yaml.safe_load` is the choice for input that is not trusted",
        likely=True,
    ),
)

RULES = (*UNITTEST, *_PYTHON, *_NUMPY, *_PANDAS_CALLS, *_OTHERS)
