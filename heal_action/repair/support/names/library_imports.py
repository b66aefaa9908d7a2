"""Offers imports for an undefined name from the standard library and installed packages, rated by how it is used."""

import ast
import keyword
import re
import sys
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from heal_action.analysis.imports import Import, origin
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import last_name
from heal_action.analysis.undefined_names import Undefined
from heal_action.analysis.vocabulary import standard_stub, stub_files
from heal_action.core.memo import memoize
from heal_action.execute.session import Session
from heal_action.project.source import words_in
from heal_action.repair import Basis, Confidence, Context, Evidence
from heal_action.repair.support.names.queries import failure_at, symbols, tests_can_refute

# Where common names are usually imported from. The interpreter is asked to confirm each import.
PREFERRED_MODULES = (
    *("collections", "typing", "collections.abc", "dataclasses", "functools", "itertools", "pathlib", "enum", "abc"),
    *("contextlib", "datetime", "decimal", "fractions", "copy", "textwrap", "io", "pprint", "uuid", "unittest.mock"),
)
"""Standard modules whose members are mostly imported by name, best first."""

ORDINARY_WORDS = frozenset(
    {"fill", "wrap", "indent", "shorten", "count", "product", "cycle", "repeat", "compress", "accumulate", "chain"}
    | {"cache", "reduce", "copy", "replace", "field", "fields", "cast", "call", "patch", "seal", "unique", "verify"}
    | {"member", "closing", "suppress", "date", "time", "batched", "combinations", "permutations", "pairwise"}
)
"""Members of those modules that may as well be functions which the author has yet to write."""

OTHER_MODULES = (
    *("math", "operator", "os.path", "time", "random", "statistics", "json", "re", "string", "types", "os", "sys"),
    *("heapq", "bisect", "urllib.parse", "tempfile", "shutil", "subprocess", "threading", "queue", "warnings"),
    *("concurrent.futures", "argparse", "importlib", "inspect", "logging", "base64", "hashlib", "glob", "fnmatch"),
    *("unittest", "weakref", "struct", "csv", "configparser", "numbers", "zoneinfo", "zipfile", "traceback", "http"),
    *("urllib.request", "urllib.error", "contextvars", "secrets", "difflib", "html", "getpass", "ipaddress", "shlex"),
    *("unicodedata", "binascii", "codecs", "keyword", "timeit", "array", "gettext", "calendar", "multiprocessing"),
    *("importlib.metadata", "importlib.util", "xml.etree", "graphlib", "pickle", "asyncio"),
)

ALIASES = {
    usual.bound: usual
    for usual in (
        *(Import("numpy", None, "np"), Import("numpy.typing", None, "npt"), Import("pandas", None, "pd")),
        *(Import("matplotlib.pyplot", None, "plt"), Import("matplotlib", None, "mpl"), Import("seaborn", None, "sns")),
        *(Import("polars", None, "pl"), Import("pyarrow", None, "pa"), Import("networkx", None, "nx")),
        *(Import("tensorflow", None, "tf"), Import("torch", "nn"), Import("torch.nn.functional", None, "F")),
        *(Import("jax.numpy", None, "jnp"), Import("scipy", None, "sp"), Import("xarray", None, "xr")),
        *(Import("sqlalchemy", None, "sa"), Import("streamlit", None, "st"), Import("plotly.express", None, "px")),
        *(Import("PIL", "Image"), Import("bs4", "BeautifulSoup"), Import("pydantic", "BaseModel")),
        *(Import("datetime", None, "dt"), Import("xml.etree.ElementTree", None, "ET"), Import("tkinter", None, "tk")),
        *(Import("multiprocessing", None, "mp"), Import("typing", None, "t"), Import("operator", None, "op")),
        *(Import("itertools", None, "it"), Import("os.path", None, "osp"), Import("unittest", "mock")),
    )
}

NEVER_IMPORTED = frozenset({"this", "antigravity", "idlelib", "turtledemo", "__main__", "__future__", "test"})
"""Importing these has side effects."""
_STUBS_BEHIND = {"collections.abc": ("_collections_abc",), "os.path": ("posixpath",)}
_DECLARATION = re.compile(r"(?:def |class | as |\"|\n *(?!def |class |async ))(\w+)")
BY_NAME_ALONE = Evidence(Basis.RESEMBLANCE)
_MAY_BE_UNWRITTEN = Evidence(Basis.ONLY_FIT, caveat="the name may be that of something never written")
_HIGHER_ORDER = ("map", "filter", "reduce", "partial", "starmap", "accumulate", "filterfalse")


class Offer(NamedTuple):
    imports: tuple[Import, ...]
    reason: str
    cost: float
    evidence: Evidence = Evidence(Basis.ONLY_FIT)

    @property
    def is_guess(self) -> bool:
        return self.evidence.confidence is Confidence.GUESS


def rated(undefined: Undefined, imports: tuple[Import, ...], reason: str, *, is_module: bool) -> Offer:
    """A plain word that is only passed around is more likely a variable that was never set."""
    if any(usage.attributes for usage in undefined.usages):
        return Offer(imports, reason, 0.2 if is_module else 0.8)
    is_plain_word = undefined.name.islower() and len(words(undefined.name)) == 1
    if is_plain_word and not any(usage.call for usage in undefined.usages):
        is_type = any(undefined.scopes.is_in_annotation(use.node) for use in undefined.everywhere)
        if is_module or not is_type:
            return Offer(imports, reason, 1.9, BY_NAME_ALONE if is_module else _MAY_BE_UNWRITTEN)
    return Offer(imports, reason, 0.8 if len(undefined.everywhere) == 1 else 0.5)


def imported_modules(undefined: Undefined) -> list[str]:
    return [origin(statement) for statement in undefined.scopes.all(ast.ImportFrom)]


def standard(context: Context, undefined: Undefined) -> Iterator[Offer]:
    name = undefined.name
    whole = [Import(name)] if name in sys.stdlib_module_names and name[0] != "_" else []
    # An underscore keeps an import out of a module's interface.
    whole += [Import(name[1:], None, name)] if name[0] == "_" and name[1:] in sys.stdlib_module_names else []
    whole += [alias for alias in [ALIASES.get(name)] if alias and _is_standard(alias)]
    if found := list(confirmed(context, undefined, whole, "It is a standard module.")):
        yield from found
        if not found[0].is_guess:
            return
    imported = [module for module in imported_modules(undefined) if _is_standard(Import(module))]
    is_awaited = any(isinstance(undefined.scopes.parents.get(use.parent), ast.Await) for use in undefined.everywhere)
    # What `typing` repeats of `collections` cannot be called.
    first = ["collections"] if any(usage.call for usage in undefined.usages) else []
    modules = ["asyncio"] if is_awaited else dict.fromkeys([*first, *imported, *PREFERRED_MODULES, *OTHER_MODULES])
    members = [Import(module, name) for module in modules if name[0] != "_" and _may_have(module, name)]
    usual = () if name in ORDINARY_WORDS else PREFERRED_MODULES
    # The interpreter has seen that it takes them, which another function of that name would hardly do.
    has_keywords = any(usage.call and usage.call.keywords for usage in undefined.usages)
    # A wrong decorator fails no test that only imports its module.
    decorates = any(use.node in getattr(use.parent, "decorator_list", ()) for use in undefined.everywhere)
    is_tested = tests_can_refute(context, name) and not decorates
    for rank, offer in enumerate(confirmed(context, undefined, members, "That standard module defines it.")):
        is_familiar = offer.imports[0].module in imported and (has_keywords or is_tested)
        if rank:
            yield offer._replace(cost=offer.cost + 1 + rank, evidence=BY_NAME_ALONE)
        elif offer.imports[0].module in usual or is_familiar or len(words(name)) > 1:
            is_backed = is_familiar and _is_passed_as_a_function(context, undefined)
            yield offer if offer.cost < 1 or is_backed else offer._replace(evidence=BY_NAME_ALONE)
        else:  # `parse` or `Event` may as well be something that was never written.
            is_backed = is_tested and offer.cost < 1
            yield offer._replace(cost=offer.cost + 0.8, evidence=_MAY_BE_UNWRITTEN if is_backed else BY_NAME_ALONE)


def _may_have(module: str, name: str) -> bool:
    """By its stub, which is much quicker than importing it."""
    if not (mentioned := _mentioned(module)):
        return True
    return name.encode() in mentioned and any(name in _declared(standard_stub(stub)) for stub in _stubs(module))


def _stubs(module: str) -> tuple[str, ...]:
    return module.partition(".")[0], *_STUBS_BEHIND.get(module, ())


@cache
def _mentioned(module: str) -> set[bytes]:
    """The words of its own stub and the names of its submodules; with a star import, those of its whole package."""
    files, last = stub_files(module), module.rpartition(".")[2]
    own = [path for path in files if path.stem in ("__init__", last, f"_{last}")]
    text = b" ".join([*map(Path.read_bytes, own), *(path.stem.encode() for path in files)])
    if not files or b"import *" in text:
        text = " ".join(map(standard_stub, _stubs(module))).encode()
    return set(words_in(text))


@cache
def _declared(stub: str) -> frozenset[str]:
    """Without the members of classes and the parameters of functions."""
    return frozenset(_DECLARATION.findall(re.sub(r"(?m)^( *)((?:class|def|async def) .*)(?:\n+\1 .*)+", r"\1\2", stub)))


def _is_passed_as_a_function(context: Context, undefined: Undefined) -> bool:
    """Then a test that reaches it calls it, and would notice a wrong import."""
    parent = undefined.here.parent
    takes_one = isinstance(parent, ast.Call) and last_name(parent) in _HIGHER_ORDER
    is_meant = takes_one or getattr(parent, "arg", "") == "key" or keyword.iskeyword(undefined.name.rstrip("_"))
    return is_meant and bool(failure_at(context, undefined))


def aliased(context: Context, undefined: Undefined) -> Iterator[Offer]:
    """A file that has `Sized as SizedABC` or `partial as _partial` may alias other names the same way."""
    name, scopes = undefined.name, undefined.scopes
    wanted: dict[Import, str] = {}
    for statement in scopes.all(ast.ImportFrom):
        for alias in statement.names:
            before, found, after = (alias.asname or "").partition(alias.name)
            bare = name.removeprefix(before).removesuffix(after)
            if found and not statement.level and bare and bare != name == before + bare + after:
                wanted.setdefault(Import(origin(statement), bare, name), f"`{alias.name} as {alias.asname}`")
    for candidate, model in wanted.items():
        if symbols(context).locate(undefined.source.path, candidate.module) is None:
            reason = f"The file imports {model} from the same module."
            yield from confirmed(context, undefined, [candidate], reason)


def _is_standard(wanted: Import) -> bool:
    return wanted.module.partition(".")[0] in sys.stdlib_module_names


def installed(context: Context, undefined: Undefined) -> Iterator[Offer]:
    interpreter, name, now = context.session.interpreter, undefined.name, symbols(context)

    def is_installed(wanted: Import) -> bool:
        is_own = wanted.module.startswith(".") or now.locate(undefined.source.path, wanted.module) is not None
        return not is_own and not _is_standard(wanted) and interpreter.has_module(wanted.module.partition(".")[0])

    if not interpreter.found:
        return
    # Asking imports a package, so a plain variable is not worth it.
    whole = [Import(name)] if any(usage.attributes for usage in undefined.usages) else []
    whole = list(filter(is_installed, [*whole, *filter(None, [ALIASES.get(name)])]))
    found = list(confirmed(context, undefined, whole, "It is installed, and that is its usual name.", trusted=True))
    members = [Import(module, name) for module in dict.fromkeys(imported_modules(undefined))]
    reason = "It is in a module that this file already imports from."
    yield from found or confirmed(context, undefined, list(filter(is_installed, members)), reason)


def confirmed(
    context: Context, undefined: Undefined, imports: Sequence[Import], reason: str, *, trusted: bool = False
) -> Iterator[Offer]:
    """Those that the interpreter finds to fit the uses. A `trusted` import from a library is not checked."""
    imports = [wanted for wanted in imports if wanted.module.partition(".")[0] not in NEVER_IMPORTED]
    if not imports:
        return
    is_standard = all(map(_is_standard, imports))
    if not is_standard and trusted:
        yield from (rated(undefined, (wanted,), reason, is_module=not wanted.name) for wanted in imports)
    if not is_standard and (trusted or context.settings.no_run):
        return
    uses = tuple((usage.attributes, usage.call and _shape(usage.call)) for usage in undefined.usages)
    by_key = {
        (wanted.module if wanted.name or wanted.alias else wanted.bound, wanted.name): wanted for wanted in imports
    }
    ask = _standard_exporters if is_standard else _exporters
    for module, name, submodules in ask(context.session, tuple(by_key), uses):
        found = by_key[module, name]
        deepest = [inner for inner in submodules if not any(other.startswith(f"{inner}.") for other in submodules)]
        needed = tuple(map(Import, deepest)) if deepest and not (found.name or found.alias) else (found,)
        yield rated(undefined, needed, reason, is_module=not found.name)


def _exporters(session: Session, imports: Hashable, uses: Hashable, *, isolated: bool = False) -> Any:
    return session.interpreter.ask("exporters", {"imports": imports, "uses": uses}, isolated=isolated)


@memoize
def _standard_exporters(session: Session, imports: Hashable, uses: Hashable) -> Any:
    """No repair changes the standard library."""
    return _exporters(session, imports, uses, isolated=True)


def _shape(call: ast.Call) -> tuple[int | None, tuple[str, ...]]:
    named = tuple(keyword.arg for keyword in call.keywords if keyword.arg)
    is_unpacked = len(named) < len(call.keywords) or any(isinstance(node, ast.Starred) for node in call.args)
    return None if is_unpacked else len(call.args), named
