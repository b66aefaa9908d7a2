"""Reads a Makefile's targets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.project.checks.files import Files
from heal_action.project.checks.steps import CONDITIONAL, MAY_FAIL, TOP, UNKNOWN, Step, split_options, values

_NAMES = ("GNUmakefile", "[Mm]akefile")
_ASSIGNMENT = re.compile(r"\s*(export\s+|override\s+)?([\w.-]+)\s*(:*|[?+!])=\s*(.*)")
_RULE = re.compile(r"([^\s:=#][^:=#]*)::?([^=;#]*)(?:;(.*)|#.*)?")
_LAUNCHER = re.compile(r"(uv|poetry|pdm|pipenv) run( --[\w-]+)*( python3?)?|python[\d.]*")


class _Makefile(NamedTuple):
    variables: dict[str, str]
    exported: list[str]
    prerequisites: dict[str, list[str]]
    recipes: dict[str, list[tuple[int, str, bool]]]
    """Each line's number, its text, and whether it is in a conditional."""


def names(files: Files, start: Step) -> list[str]:
    return [name for path in files.find(start.folder, *_NAMES)[:1] for name in files.parsed(path, _parse).recipes]


def steps(files: Files, step: Step) -> Iterator[Step]:
    options, others = split_options(step.words[1:], ["-C", "--directory", "-f", "--file"])
    for folder in values(options, "-C", "--directory"):
        step = step.inside(folder)
    path = next(iter(files.find(step.folder, *values(options, "-f", "--file") or _NAMES)), "")
    makefile = (path and files.parsed(path, _parse)) or _parse("", "")
    given = dict(word.split("=", 1) for word in others if "=" in word)
    known = {"MAKE": "make", "CURDIR": f"{TOP}/{step.folder}"} | step.env | makefile.variables | given
    known |= {name: step.env[name] for name in step.env if f"?{name}" in known and name not in given}
    env = step.env | {name: _expand(f"$({name})", known) for name in makefile.exported} | given
    first = known.get(".DEFAULT_GOAL") or next((name for name in makefile.recipes if name[0] != "."), "")
    pending = [word for word in others if "=" not in word and not word.isdigit()] or [first]
    if not makefile.recipes.keys() >= set(pending):
        yield step.but(words=(" ".join(step.words),))
    for target in pending:  # It grows.
        needed = _expand(" ".join(makefile.prerequisites.get(target, ())), known).split()
        pending += [name for name in dict.fromkeys(needed) if name not in pending]
        recipe = [
            (number, _expand(text, known | {"@": target}), guarded)
            for number, text, guarded in makefile.recipes.get(target, ())
        ]
        if ".ONESHELL" in makefile.recipes and recipe:
            recipe = [(recipe[0][0], "\n".join(text.lstrip("@") for _, text, _ in recipe), False)]
        for number, text, guarded in recipe:
            line = step.calls(path, f"line {number}", text.lstrip("@+- \t"), env=env)
            yield line.unless(re.match(r"[@+\s]*-", text), MAY_FAIL).unless(guarded, CONDITIONAL)


def _parse(text: str, path: str) -> _Makefile:
    makefile, number, depth = _Makefile({}, [], {}, {}), 1, 0
    targets: list[str] = []
    for whole in re.findall(r"(?:\\\n|.)*\n", f"{text}\n"):
        line = re.sub(r"\\\n\s*", " ", whole).rstrip()
        depth += bool(re.match(r" *ifn?(eq|def)\b", line)) - bool(re.match(r" *endif\b", line))
        command = line[1:] if line.startswith("\t") and targets else ""
        if not command and (assignment := _ASSIGNMENT.fullmatch(line.partition("#")[0].rstrip())):
            _assign(makefile, assignment, depth > 0)
        elif not command and (rule := _RULE.fullmatch(line)):
            targets, command = _expand(rule[1], makefile.variables).split(), rule[3] or ""
            for target in targets:
                makefile.prerequisites.setdefault(target, []).append(rule[2])
                makefile.recipes.setdefault(target, [])
        elif line.startswith("define "):
            targets, makefile.variables[line.split()[1]] = [], UNKNOWN
        for target in targets if command else ():
            makefile.recipes[target].append((number, command, depth > 0))
        number += whole.count("\n")
    return makefile


def _assign(makefile: _Makefile, assignment: re.Match[str], is_conditional: bool) -> None:
    keyword, name, operator, value = assignment.groups()
    known = makefile.variables
    makefile.exported.extend([name] if keyword and "export" in keyword else [])
    if operator == "?":  # The environment wins over such a value.
        known[f"?{name}"] = ""
    if name not in known or not (operator == "?" or is_conditional):
        # Whichever branch is taken, a launcher starts the same tool.
        is_unknown = operator == "!" or (is_conditional and not _LAUNCHER.fullmatch(value))
        value = UNKNOWN if is_unknown else _expand(value, known) if ":" in operator else value
        known[name] = f"{known.get(name, '')} {value}" if operator == "+" else value


def _expand(text: str, known: dict[str, str], depth: int = 0) -> str:
    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2] or match[3]
        if name == "$":
            return "$"
        is_plain = name in known or re.fullmatch(r"[\w.-]+", name)
        return _expand(known.get(name, ""), known, depth + 1) if is_plain and depth < 8 else UNKNOWN

    return re.sub(r"\$(?:\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))+)\)|\{([^{}]+)\}|(.))", value, text)
