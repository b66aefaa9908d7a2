"""Finds what a library means by the code in its advice, which seldom has the full names."""

import ast
from contextlib import suppress

from heal_action.analysis.syntax_tree import dotted_name
from heal_action.diagnose.hints import Hint
from heal_action.diagnose.removals import lookups, replacements
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.upgrades import interfaces
from heal_action.diagnose.upgrades.interfaces import Api
from heal_action.diagnose.upgrades.removals import Removal
from heal_action.execute.session import Session


def successor(session: Session, removal: Removal, old: Api, hint: Hint, written: str) -> tuple[str, Api | None]:
    """The name, in a rule's form, that `written` stands for as a replacement, and what that is in the new release."""
    release = removal.upgrade.new
    if not removal.is_member:
        name = full_name(session, removal.name, hint, written, or_module=True)
        return name.removeprefix("builtins."), interfaces.named(session, release, name) if name else None
    *outer, member = written.split(".")
    owner = removal.owner or (f"{old.definition.module}.{old.definition.owner}" if old.definition else "")
    is_of_another_class = outer and outer[-1][0].isupper() and not _is_own_class(outer[-1], owner, old)
    if is_of_another_class or member == removal.last_name or (outer and outer[0] in release.modules and not outer[1:]):
        return "", None
    found = interfaces.members(session, release, member, owner)
    fitting = [api for api in found if api.symbol.kind or (api.definition and owner.endswith(api.definition.owner))]
    return f"self.{member}", next(iter(fitting), None)


def _is_own_class(name: str, owner: str, old: Api) -> bool:
    return name in (owner.rpartition(".")[2], old.definition.owner if old.definition else "")


def full_name(session: Session, near: str, hint: Hint, written: str, *, or_module: bool = False) -> str:
    """A name that exists, looked for from the dotted name `near` outwards. Empty if there is none."""
    if found := replacements.full_name(session, near, written, hint, or_module=or_module):
        return found
    # Documentation has prefixes of its own, as in `_orm.Session`.
    last = written.rpartition(".")[2] if written.startswith("_") else written
    anywhere = lookups.search_package(session, f"{near.partition('.')[0]}.{last}") if "." not in last else []
    return anywhere[0] if len(anywhere) == 1 and anywhere[0] != near else ""


def as_rule(session: Session, removal: Removal, old: Api, hint: Hint, code: str) -> Rule | None:
    """For advice such as `a.item()` or `np.ptp(arr, ...)`, which is written with the old parameters."""
    own = list(old.signature.positional) if old.is_callable and old.signature else []
    template, unknown = with_full_names(session, removal.owner or removal.name, hint, code, set(own))
    if not template or len(unknown) > removal.is_member or (removal.is_member and not unknown):
        return None
    tree = ast.parse(template, mode="eval")
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in unknown):
        node.id = "self"
    template, used = ast.unparse(tree), {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    template = template.replace("(...)", "(*rest)").replace(", ...)", ", *rest)")
    arguments = [*own[: len(used.intersection(own))], *["*rest"] * ("*rest" in template)]
    if "..." in template or not used.issuperset(own[: len(used.intersection(own))]):
        return None
    pattern = f"{removal.name}({', '.join(arguments)})" if old.is_callable or arguments else removal.name
    return Rule(pattern, template, caveat="the replacement is read from the message", likely=True)


def with_full_names(session: Session, near: str, hint: Hint, code: str, keep: set[str]) -> tuple[str, set[str]]:
    """The code with the library's names in full, and the other names in it besides those to `keep`."""
    unknown: set[str] = set()

    class Names(ast.NodeTransformer):
        def visit_Attribute(self, node: ast.Attribute | ast.Name) -> ast.AST:
            written = dotted_name(node)
            if not written or (root := written.partition(".")[0]) in keep:
                return self.generic_visit(node)
            if name := full_name(session, near, hint, written):
                return ast.Name(name.removeprefix("builtins."))
            unknown.add(root)
            return node

        def visit_Name(self, node: ast.Name) -> ast.AST:
            return self.visit_Attribute(node)

    with suppress(SyntaxError):
        return ast.unparse(Names().visit(ast.parse(code, mode="eval"))), unknown
    return "", unknown
