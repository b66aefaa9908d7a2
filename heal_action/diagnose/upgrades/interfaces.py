"""What a name or a member is in one release: as its interpreter sees it, and as its source defines it."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from heal_action.analysis.call_binding import Signature
from heal_action.analysis.syntax_tree import Function, default_of, is_property, parameters
from heal_action.core.errors import ToolError
from heal_action.core.memo import memoize
from heal_action.diagnose.upgrades.release_source import Definition, source_of
from heal_action.diagnose.upgrades.suspects import Upgrade, upgrades
from heal_action.execute.releases import Release, downloads, installed
from heal_action.execute.session import Session
from heal_action.project.dependencies import normalised

MAX_RELEASES_BETWEEN = 3


class Symbol(msgspec.Struct, frozen=True):
    """From `probe/describe_symbol.py`. With no `kind` and nothing `missing`, the name could not be checked."""

    module: str = ""
    missing: str = ""
    error: str = ""
    warnings: tuple[str, ...] = ()
    kind: str = ""
    value: str = ""
    aliases: tuple[str, ...] = ()
    qualified: str = ""
    file: str = ""
    parameters: tuple[tuple[str, str, str], ...] | None = None
    """The name, kind and default of each."""


@dataclass(frozen=True, eq=False)
class Api:
    release: Release
    symbol: Symbol = field(default_factory=Symbol)
    definition: Definition | None = None
    is_member: bool = False

    @property
    def is_callable(self) -> bool:
        node = self.definition.node if self.definition else None
        return not is_property(node) if isinstance(node, Function) else self.symbol.kind in ("function", "class")

    @cached_property
    def signature(self) -> Signature | None:
        if self.is_member and self.definition and isinstance(node := self.definition.node, Function):
            return Signature.of_function(node, bound="staticmethod" not in map(ast.unparse, node.decorator_list))
        if self.symbol.parameters is None:
            return None
        listed = [each for each in self.symbol.parameters if not (self.is_member and each[0] == "self")]
        kinds = [kind for _, kind, _ in listed]
        return Signature(
            tuple(name for name, kind, _ in listed if kind.startswith("POSITIONAL")),
            tuple(name for name, kind, _ in listed if kind == "KEYWORD_ONLY"),
            frozenset(name for name, kind, default in listed if not (default or kind.startswith("VAR"))),
            kinds.count("POSITIONAL_ONLY"),
            has_varargs="VAR_POSITIONAL" in kinds,
            has_kwargs="VAR_KEYWORD" in kinds,
        )

    @property
    def defaults(self) -> dict[str, str]:
        """As code."""
        if self.definition and isinstance(node := self.definition.node, Function):
            values = {each.arg: default_of(node, each.arg) for each in parameters(node)}
            return {name: ast.unparse(value) for name, value in values.items() if value}
        return {name: default for name, _, default in self.symbol.parameters or () if default}

    def takes(self, keyword: str) -> bool:
        """By name. A decorator that names a keyword usually turns it into another."""
        if self.signature and keyword in self.signature.keywords:
            return True
        decorators = self.definition.node.decorator_list if self.definition else []
        parts = (node for each in decorators for node in ast.walk(each))
        return any(keyword in (getattr(node, "value", None), getattr(node, "arg", None)) for node in parts)


@memoize
def _symbols(session: Session, folder: Path | None) -> dict[str, Symbol]:
    return {}


def describe(session: Session, release: Release | None, names: Iterable[str]) -> dict[str, Symbol]:
    """In one process, with `release` in place of the installed one. Each name is asked about once."""
    folder = release.folder if release and release != installed(session).get(release.name) else None
    known, names = _symbols(session, folder), list(names)
    if fresh := sorted(set(names) - known.keys()):
        known |= dict.fromkeys(fresh, Symbol())
        python = session.interpreter.with_overlay(_overlay(session, release) if folder else ())
        try:
            known |= msgspec.convert(python.ask("describe_symbol", fresh), dict[str, Symbol])
        except ToolError as error:
            session.not_checked("the upgrade", f"what the project uses could not be looked up: {error}")
    return {name: known[name] for name in names}


def _overlay(session: Session, release: Release | None) -> list[Path]:
    """An old release may not import with the new releases of its own dependencies."""
    needed = {normalised(each.name) for each in release.requirements(session.interpreter.version)} if release else ()
    others = [old_release(session, upgrade) for name, upgrade in upgrades(session).items() if name in needed]
    return [each.folder for each in (release, *others) if each]


def named(session: Session, release: Release, name: str) -> Api | None:
    """For a dotted name; None unless it is known to exist."""
    symbol = describe(session, release, [name])[name]
    if not symbol.kind:
        return None
    return Api(release, symbol, _definition(release, symbol))


def members(session: Session, release: Release, member: str, owner: str = "") -> list[Api]:
    """The method or property of the class `owner`. If that cannot be imported, all of that name."""
    symbol = describe(session, release, [name := f"{owner}.{member}"])[name] if owner else Symbol()
    if symbol.kind:
        return [Api(release, symbol, _definition(release, symbol), is_member=True)]
    if symbol.missing == f"{owner}.{member}":
        return []
    found = [each for each in source_of(release).definitions(member) if each.owner and isinstance(each.node, Function)]
    own = [each for each in found if each.owner == owner.rpartition(".")[2]]
    return [Api(release, definition=each, is_member=True) for each in own or found]


def _definition(release: Release, symbol: Symbol) -> Definition | None:
    *outer, name = symbol.qualified.split(".")
    if not (name and Path(symbol.file).is_relative_to(release.folder)):
        return None
    # A package may claim a class of one of its modules as its own.
    source, path = source_of(release), Path(symbol.file).relative_to(release.folder).as_posix()
    found = [
        each for each in source.definitions(name, path) or source.definitions(name) if each.owner == "".join(outer)
    ]
    return found[0] if len(found) == 1 else None


def old_release(session: Session, upgrade: Upgrade) -> Release | None:
    return downloads(session).get(upgrade.new.name, upgrade.old)


def older_releases(session: Session, upgrade: Upgrade) -> Iterator[Release]:
    """The one from before, and then some that lie between the two. They may say more, and each costs a download."""
    from packaging.version import InvalidVersion, Version

    if not (old := old_release(session, upgrade)):
        return
    yield old
    with suppress(InvalidVersion):
        floor, new = Version(old.version), Version(upgrade.new.version)
        majors = [(major, 0) for major in range(new.major, floor.major, -1)][-MAX_RELEASES_BETWEEN:]
        minors = [(new.major, minor) for minor in range(new.minor, 0, -1)][:MAX_RELEASES_BETWEEN]
        for major, minor in (each for each in (*majors, *minors) if each > (floor.major, floor.minor + 1)):
            between = downloads(session).get(old.name, f">={old.version},<{major}.{minor}")
            yield from [between] if between and between.version != old.version else ()
