"""Compares what the project uses with both releases of each upgraded package, so that untested code counts too."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from heal_action.analysis.call_binding import bind
from heal_action.analysis.guarded import is_guarded, version_guards
from heal_action.analysis.references import prefixes, qualified_names
from heal_action.analysis.scopes import scopes_of
from heal_action.core.kinds import Facts, Kind
from heal_action.core.memo import memoize
from heal_action.core.records import Finding, Severity
from heal_action.diagnose.removals import lookups
from heal_action.diagnose.removals.static import unguarded_uses
from heal_action.diagnose.upgrades import interfaces, notices, receivers
from heal_action.diagnose.upgrades.interfaces import Api
from heal_action.diagnose.upgrades.release_source import source_of
from heal_action.diagnose.upgrades.removals import POSITIONAL, Removal, Use
from heal_action.diagnose.upgrades.suspects import Upgrade, upgrades
from heal_action.execute.releases import Release
from heal_action.execute.session import Session
from heal_action.project.source import Source

SOURCE = "upgrades"
Uses = dict[Removal, list[Use]]


def findings(session: Session) -> list[Finding]:
    """With no older release to show that it was there, what is missing is only mentioned."""
    found = []
    for removal, uses in removed(session).items():
        old, name = interfaces.old_release(session, removal.upgrade), removal.word
        message = f"{removal.upgrade.new} does not have {removal}" + (f", which {old.version} had" if old else "")
        kind = Kind.UNEXPECTED_KEYWORD if removal.keyword else Kind.REMOVED_NAME
        finding = Finding(SOURCE, "RemovedName", message, Severity.HIGH if old else Severity.LOW, "drift", name=name)
        for source, node in uses:
            line, column = source.position(source.start(node))
            found.append(
                replace(finding, path=source.path, line=line, column=column, kind=kind, facts=Facts(name=name))
            )
    return found


def removed(session: Session) -> Uses:
    # A build gets an environment of its own, and documentation often does.
    files = receivers.sources(session)
    return _removed(session, tuple(each for each in files if not each.path.endswith(("setup.py", "/conf.py"))))


def gone_names(session: Session) -> list[Removal]:
    """Those in `removed`, but for a module that is gone, each thing that the project takes from it."""
    used = {name for source in receivers.sources(session) for name in _names(source)}
    found = []
    for removal in (each for each in removed(session) if not (each.keyword or each.is_member)):
        inner = [name for name in used if f"{name}.".startswith(f"{removal.name}.")]
        old = interfaces.old_release(session, removal.upgrade)
        symbols = interfaces.describe(session, old, inner) if old else {}
        things = (name for name, symbol in symbols.items() if symbol.module == name.rpartition(".")[0])
        found += [removal._replace(name=name) for name in things] or [removal]
    return found


@memoize
def _removed(session: Session, sources: tuple[Source, ...]) -> Uses:
    found: Uses = defaultdict(list)
    for upgrade in upgrades(session).values():
        used = upgrade.new.modules & receivers.imported_modules(session)
        if tops := {top for top in used if not lookups.is_shadowed(session, top)}:
            for removal, use in (*_of_names(session, upgrade, tops, sources), *_of_members(session, upgrade, sources)):
                if not (is_guarded(*use) or version_guards(*use)):
                    found[removal].append(use)
    return dict(found)


@memoize
def _names(source: Source) -> set[str]:
    imported = (prefix for each in scopes_of(source).imports for prefix in prefixes(each.loaded) if "*" not in prefix)
    return {*imported, *qualified_names(source).values()}


def _of_names(
    session: Session, upgrade: Upgrade, tops: set[str], sources: Sequence[Source]
) -> Iterator[tuple[Removal, Use]]:
    names = {name for source in sources for name in _names(source) if name.partition(".")[0] in tops}
    now = interfaces.describe(session, None, names)
    missing = {name for name in names if now[name].missing == name}
    calls = [Use(source, node) for source in sources for node, name in qualified_names(source).items() if name in names]
    suspects = [
        (Removal(upgrade, use.name, keyword), use)
        for use in calls
        if use.call
        for keyword in _refused(Api(upgrade.new, now[use.name]), use.call)
    ]
    old = interfaces.old_release(session, upgrade) if missing or suspects else None
    if old:
        before = interfaces.describe(session, old, [*missing, *(removal.name for removal, _ in suspects)])
        missing = {name for name in missing if before[name].kind}
    for source in sources if missing else ():
        for name, node in unguarded_uses(source, missing):
            yield Removal(upgrade, next(each for each in prefixes(name) if each in missing)), Use(source, node)
    yield from (each for each in suspects if old and _was_accepted(session, *each, old))


def _of_members(session: Session, upgrade: Upgrade, sources: Sequence[Source]) -> Iterator[tuple[Removal, Use]]:
    uses: dict[str, list[Use]] = defaultdict(list)
    for source in sources:
        for member, nodes in receivers.member_uses(source).items():
            uses[member] += (Use(source, node) for node in nodes if not member.startswith("_"))
    if not uses or not (old := interfaces.old_release(session, upgrade)):
        return
    for member in sorted(uses.keys() & source_of(old).methods):
        removal = Removal(upgrade, f"self.{member}")
        if member not in source_of(upgrade.new).methods:
            # Without a deprecation, the name may as well be a key of some data.
            apis = [api for api in removal.apis(session, old) if notices.about(api)]
            if apis and receivers.is_only_the_librarys(session, removal):
                yield from ((removal, use) for use in uses[member] if use.call or not apis[0].is_callable)
            continue
        for use in (use for use in uses[member] if use.call and (use.call.keywords or len(use.call.args) > 1)):
            refusals = [set(_refused(api, use.call)) for api in removal.apis(session, upgrade.new) if use.call]
            for changed in (removal._replace(keyword=each) for each in set.intersection(*refusals or [set()])):
                if _was_accepted(session, changed, use, old) and receivers.is_only_the_librarys(session, changed):
                    yield changed, use


def _refused(api: Api, call: ast.Call) -> list[str]:
    """The keywords that the signature has no place for, and `POSITIONAL` for too many other arguments."""
    bound = bind(api.signature, call) if api.signature else None
    return [*bound.unknown, *[POSITIONAL] * bool(bound.surplus)] if bound else []


def _was_accepted(session: Session, removal: Removal, use: Use, old: Release) -> bool:
    """By the old release and, whatever its signature says, no longer by a decorator of the new one."""
    before, now = (removal.apis(session, release) for release in (old, removal.upgrade.new))
    if removal.keyword != POSITIONAL:
        return any(api.takes(removal.keyword) for api in before) and not any(api.takes(removal.keyword) for api in now)
    is_lenient = any(notices.has_deprecating_decorator(api) for api in now)
    return not is_lenient and any(use.call and api.signature and bind(api.signature, use.call).fits for api in before)
