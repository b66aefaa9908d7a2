"""Where a removed name went: by the tables, by ruff, by the library's own message, or by a search of the library."""

import builtins
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from heal_action.diagnose import ruff_tool
from heal_action.diagnose.removals import libraries, live, python
from heal_action.diagnose.removals.rules import Advice, Rule
from heal_action.diagnose.removals.usage import prefixes
from heal_action.execute.session import Session
from heal_action.repair.support.drift import hints, templates

_HOMES = python.HOMES | libraries.HOMES
LISTED: dict[str, list[Rule]] = defaultdict(list)
for _rule in (*python.PYTHON_3, *libraries.RULES, *python.PYTHON_2):
    LISTED[_rule.name].append(_rule)

PACKAGES = frozenset(name.partition(".")[0] for name in (*LISTED, *_HOMES)) - {"builtins"}
_PYTHON_2 = {
    *(rule.name for rule in python.PYTHON_2),
    *({rule.name.partition(".")[0] for rule in python.PYTHON_2} - sys.stdlib_module_names),
}
_RUFF_KNOWS = re.compile(r"numpy\.\w+")


def is_python_2(name: str) -> bool:
    return name in _PYTHON_2 or name.startswith("urllib")


def is_known(name: str) -> bool:
    """Whether it is worth asking the interpreter about."""
    return name in LISTED or name.rpartition(".")[0] in _HOMES or bool(_RUFF_KNOWS.fullmatch(name))


def advice(name: str) -> Advice | None:
    return next((python.ADVICE[each] for each in prefixes(name) if each in python.ADVICE), None)


def known_rules(session: Session, names: Iterable[str]) -> dict[str, list[Rule]]:
    """For those of the names that have replacements in the project's environment."""
    names = sorted(names)
    rules = {name: [*LISTED.get(name, ()), *_rehomed(name)] for name in names}
    for rule in _from_ruff(session, [name for name in names if _RUFF_KNOWS.fullmatch(name) and not rules[name]]):
        rules[rule.name].append(rule)
    live.look(session, [need for group in rules.values() for rule in group for need in _needs(rule)])
    usable = {name: [rule for rule in group if _is_usable(session, rule)] for name, group in rules.items()}
    return {name: group for name, group in usable.items() if group}


def _rehomed(name: str) -> list[Rule]:
    module, _, last = name.rpartition(".")
    return [Rule(name, f"{home}.{last}") for home in _HOMES.get(module, ())]


def _needs(rule: Rule) -> list[str]:
    return [] if rule is python.COROUTINE else templates.needs(rule.old, rule.new)


def _is_usable(session: Session, rule: Rule) -> bool:
    return all(live.exists(session, need) for need in _needs(rule))


def _from_ruff(session: Session, names: list[str]) -> Iterator[Rule]:
    """ruff is shown each name on a line of its own, since its fixes would leave a broken `from` import behind."""
    if not names:
        return
    argv = [ruff_tool.executable(session, own=True), "check", *ruff_tool.READ_ONLY, "--isolated", "--select=NPY", "-"]
    for item in ruff_tool.answer(session, argv, "\n".join(["import numpy", *names]).encode()):
        if item["fix"]:
            *imports, new = (edit["content"] for edit in item["fix"]["edits"])
            home = re.match(r"from (\S+)", imports[0]) if imports else None
            new = re.sub(r"\bnp\.", "numpy.", f"{home[1]}.{new}" if home else new)
            yield Rule(names[item["location"]["row"] - 2], new)


def hinted_rule(session: Session, name: str, message: str) -> Rule | None:
    module, _, last = name.rpartition(".")
    readings = [
        reading
        for hint in hints.replacements(message)
        for reading in (f"{hint}.{last}", *([hint] if "." in hint else []), f"{module}.{hint}", f"builtins.{hint}")
        if reading != name and _is_library_name(session, reading, name, message)
    ]
    live.look(session, readings)
    for reading in readings:
        if live.exists(session, reading) and (not module or live.sighting(session, reading).module != reading):
            caveat = f"the replacement is read from the message “{hints.headline(message)}”"
            return Rule(name, reading.removeprefix("builtins."), caveat=caveat, likely=True)
    return None


def _is_library_name(session: Session, reading: str, name: str, message: str) -> bool:
    """Looking at a name imports it, so a message may point only into its own package or at a name that it quotes."""
    top, _, rest = reading.partition(".")
    if top == "builtins":
        return hasattr(builtins, rest) and bool(re.search("built-?in", message))
    is_quoted = re.search(rf"""[`'"]{top}\b|\b{top}\.\w""", message)
    return top == name.partition(".")[0] or bool(top and is_quoted and not live.is_shadowed(session, top))


def searched_rule(session: Session, name: str) -> Rule | None:
    found = live.namesakes(session, name)
    if len(found) != 1 or found[0] == name:
        return None
    return Rule(name, found[0], caveat="it is the only thing of that name left in the package", likely=True)
