"""Finds what replaces a removed name: in heal's tables, from ruff, from the library's message, or in the library."""

import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from heal_action.analysis.references import prefixes
from heal_action.core.evidence import Basis
from heal_action.diagnose import ruff_tool
from heal_action.diagnose.hints import Hint
from heal_action.diagnose.removals import libraries, lookups, python
from heal_action.diagnose.removals.rules import Advice, Rule
from heal_action.edits.templates import introduced_names
from heal_action.execute.session import Session

_NEW_MODULES = python.NEW_MODULES | libraries.NEW_MODULES
RULES_BY_NAME: dict[str, list[Rule]] = defaultdict(list)
for _rule in (*python.PYTHON_3, *libraries.RULES, *python.PYTHON_2):
    RULES_BY_NAME[_rule.name].append(_rule)

PACKAGES = frozenset(name.partition(".")[0] for name in (*RULES_BY_NAME, *_NEW_MODULES)) - {"builtins"}
_PYTHON_2 = {
    *(rule.name for rule in python.PYTHON_2),
    *({rule.name.partition(".")[0] for rule in python.PYTHON_2} - sys.stdlib_module_names),
}
_KNOWN_TO_RUFF = re.compile(r"numpy\.\w+")


def is_python_2(name: str) -> bool:
    return name in _PYTHON_2 or name.startswith("urllib")


def may_have_rule(name: str) -> bool:
    return name in RULES_BY_NAME or name.rpartition(".")[0] in _NEW_MODULES or bool(_KNOWN_TO_RUFF.fullmatch(name))


def advice(name: str) -> Advice | None:
    return next((python.ADVICE[prefix] for prefix in prefixes(name) if prefix in python.ADVICE), None)


def known_rules(session: Session, names: Iterable[str]) -> dict[str, list[Rule]]:
    """By name: the rules from the tables and from ruff whose replacement exists in the project's environment."""
    rules = {name: [*RULES_BY_NAME.get(name, ()), *_in_new_modules(name)] for name in sorted(names)}
    for rule in _from_ruff(session, [name for name in rules if _KNOWN_TO_RUFF.fullmatch(name) and not rules[name]]):
        rules[rule.name].append(rule)
    candidates = [rule for group in rules.values() for rule in group]
    lookups.prefetch(session, [name for rule in candidates for name in introduced_names(rule.old, rule.new)])
    usable = {name: [rule for rule in group if is_usable(session, rule)] for name, group in rules.items()}
    return {name: group for name, group in usable.items() if group}


def is_usable(session: Session, rule: Rule) -> bool:
    return all(lookups.exists(session, name) for name in introduced_names(rule.old, rule.new))


def _in_new_modules(name: str) -> list[Rule]:
    module, _, last = name.rpartition(".")
    return [Rule(name, f"{new_module}.{last}") for new_module in _NEW_MODULES.get(module, ())]


def _from_ruff(session: Session, names: list[str]) -> Iterator[Rule]:
    """ruff is shown each name on a line of its own, since its fixes would leave a broken `from` import behind."""
    if not names:
        return
    argv = [ruff_tool.executable(session, own=True), "check", *ruff_tool.READ_ONLY, "--isolated", "--select=NPY", "-"]
    for item in ruff_tool.answer(session, argv, "\n".join(["import numpy", *names]).encode()):
        if item["fix"]:
            *imports, new = (edit["content"] for edit in item["fix"]["edits"])
            module = re.match(r"from (\S+)", imports[0]) if imports else None
            new = re.sub(r"\bnp\.", "numpy.", f"{module[1]}.{new}" if module else new)
            yield Rule(names[item["location"]["row"] - 2], new)


def rule_from_hint(session: Session, name: str, hint: Hint) -> Rule | None:
    found = (full_name(session, name, written, hint, or_module=True) for written in hint.new_names)
    if not (new := next(filter(None, found), "")):
        return None
    caveat = f"the replacement is read from the message “{hint.quote}”"
    return Rule(name, new.removeprefix("builtins."), caveat=caveat, likely=True, basis=Basis.LIBRARY_MESSAGE)


def full_name(session: Session, old: str, written: str, hint: Hint, *, or_module: bool = False) -> str:
    """What a message about `old` means by a name: a full name, one in a module around `old`, or a built-in.

    With `or_module` it may also be the module that `old` has moved to. Empty if none of these exists.
    """
    module, _, last = old.rpartition(".")
    around = [f"{outer}.{written}" for outer in (prefixes(module) if module else ())]
    inside = [f"{each}.{last}" for each in (written, *around) if or_module]
    # A name that already ends like the old one is the thing itself, even if it has a member of that name too.
    first = 0 if written.endswith(f".{last}") else 1
    forms = [*inside[:first], *[written] * ("." in written), *around, f"builtins.{written}", *inside[first:]]
    candidates = [each for each in forms if each != old and _may_look_up(session, each, old, hint)]
    lookups.prefetch(session, candidates)
    existing = (each for each in candidates if lookups.exists(session, each))
    return next((each for each in existing if not module or lookups.module_of(session, each) != each), "")


def _may_look_up(session: Session, candidate: str, old: str, hint: Hint) -> bool:
    """A lookup imports the name, so a message may point only into its own package or at one that it writes as code."""
    top, _, rest = candidate.partition(".")
    if top == "builtins":
        return hasattr(builtins, rest) and hint.mentions_builtin
    return top == old.partition(".")[0] or (top in hint.code_words and not lookups.is_shadowed(session, top))


def rule_from_search(session: Session, name: str) -> Rule | None:
    found = lookups.search_package(session, name)
    if len(found) != 1 or found[0] == name:
        return None
    return Rule(
        name,
        found[0],
        caveat="it is the only thing of that name left in the package",
        likely=True,
        basis=Basis.ONLY_FIT,
    )
