"""The record of one thing that an upgrade removed, and the removals that a failure points to."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heal_action.analysis.references import qualified_names
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import identifier
from heal_action.core.kinds import Kind
from heal_action.core.records import Failure
from heal_action.diagnose.upgrades import interfaces
from heal_action.diagnose.upgrades.interfaces import Api
from heal_action.diagnose.upgrades.release_source import source_of
from heal_action.diagnose.upgrades.suspects import Upgrade, involved, upgrades
from heal_action.execute.releases import Release
from heal_action.execute.session import Session
from heal_action.project.source import Source

POSITIONAL = "*"


class Removal(NamedTuple):
    upgrade: Upgrade
    name: str
    """Dotted, or `self.member`."""
    keyword: str = ""
    """If the name stays, and this parameter is gone. `POSITIONAL` if parameters must now be named."""
    owner: str = ""
    """The dotted name of a member's class, if it is known."""

    @property
    def is_member(self) -> bool:
        return self.name.startswith("self.")

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def word(self) -> str:
        """By which a message would name it."""
        return self.keyword.strip(POSITIONAL) or self.last_name

    def apis(self, session: Session, release: Release) -> list[Api]:
        if self.is_member:
            return interfaces.members(session, release, self.last_name, self.owner)
        return list(filter(None, [interfaces.named(session, release, self.name)]))

    def __str__(self) -> str:
        name = self.name.removeprefix("self")
        if self.keyword == POSITIONAL:
            return f"these positional arguments of `{name}`"
        return f"the argument `{self.keyword}` of `{name}`" if self.keyword else f"`{name}`"


class Use(NamedTuple):
    source: Source
    node: ast.expr | ast.stmt
    """The name, or the statement that imports it."""

    @property
    def name(self) -> str:
        """In a removal's form."""
        dotted = qualified_names(self.source).get(self.node) if isinstance(self.node, ast.expr) else None
        return dotted or f"self.{identifier(self.node)}"

    @property
    def call(self) -> ast.Call | None:
        parent = scopes_of(self.source).parents[self.node]
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None


def upgrade_of(session: Session, name: str) -> Upgrade | None:
    top = name.partition(".")[0]
    return next((each for each in upgrades(session).values() if top in each.new.modules), None)


def in_failure(
    session: Session, failure: Failure, source: Source, nodes: Sequence[ast.expr]
) -> Iterator[tuple[Removal, Use]]:
    """`nodes` are those of the failing statement. It may show what no reading of the code can: a receiver's class."""
    for node in nodes:
        use = Use(source, node)
        for subject in _subjects(session, failure, use):
            if subject.is_member and failure.kind is Kind.MISSING_ATTRIBUTE and failure.name == subject.last_name:
                yield subject, use
            elif use.call and failure.kind is Kind.TOO_MANY_ARGUMENTS and subject.last_name in failure.facts.words:
                yield subject._replace(keyword=POSITIONAL), use
            elif use.call:
                named = (each.arg for each in use.call.keywords if each.arg and each.arg in failure.facts.words)
                yield from ((subject._replace(keyword=keyword), use) for keyword in named)


def owner_at(failure: Failure, member: ast.Attribute) -> str:
    """The dotted name of the receiver's class, as the failing frame had it."""
    values = failure.place.values if failure.place else {}
    value = failure.owner if failure.owner and failure.name == member.attr else values.get(ast.unparse(member.value))
    if not value or value.type == "module":
        return ""
    return value.text if value.type == "type" else f"{value.module}.{value.type}"


def _subjects(session: Session, failure: Failure, use: Use) -> list[Removal]:
    """An imported name may be an object, such as `Model.objects`, whose members are like any other's."""
    upgrade = upgrade_of(session, use.name)
    if upgrade and interfaces.describe(session, None, [use.name])[use.name].kind:
        return [Removal(upgrade, use.name)]
    if isinstance(use.node, ast.Attribute) and (not upgrade or owner_at(failure, use.node)):
        return _as_member(session, failure, use.node)
    return [Removal(upgrade, use.name)] if upgrade else []


def _as_member(session: Session, failure: Failure, node: ast.Attribute) -> list[Removal]:
    owner, name = owner_at(failure, node), f"self.{node.attr}"
    if upgrade := upgrade_of(session, owner):
        return [Removal(upgrade, name, owner=owner)]
    if owner.startswith("builtins."):
        return []
    # The class is the project's own, or is not known. Its member may still come from a library.
    near = [each for each in upgrades(session).values() if each.new in involved(session, failure)]
    if failure.name == node.attr:
        older = {each: interfaces.old_release(session, each) for each in near or upgrades(session).values()}
        return [Removal(each, name) for each, old in older.items() if old and node.attr in source_of(old).methods]
    return [
        Removal(each, name) for each in near or upgrades(session).values() if node.attr in source_of(each.new).methods
    ]
