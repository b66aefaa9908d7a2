"""Reads tox's environments, from INI or TOML."""

import re
import shlex
from collections.abc import Iterator
from functools import cache
from typing import Any

from heal_action.project.checks.files import Files
from heal_action.project.checks.shell import words_of
from heal_action.project.checks.steps import (
    EXPRESSION,
    MAY_FAIL,
    TOP,
    UNKNOWN,
    Step,
    own_and_passed,
    split_options,
    strings,
    values,
)  # fmt: skip
from heal_action.project.config_files import lookup, parse_ini, parse_toml

_VALUED = ["-e", "-f", "-m", "-c", "--conf", "-x", "--override", "--installpkg", "--skip-missing-interpreters"]
_FACTORS = re.compile(r"([\w.!{},-]+):(?:\s+(.*))?")
_Sections = dict[str, dict[str, str]]


def names(files: Files, start: Step) -> list[str]:
    sections = _read(files, start)[1]
    return list(dict.fromkeys(_listed(sections, {}) + _defined(sections))) or ["py"] * ("testenv" in sections)


def steps(files: Files, step: Step) -> Iterator[Step]:
    own, passed = own_and_passed(step.words)
    options, others = split_options(own, _VALUED)
    if ("--notest",) in options or {"list", "l", "config", "c", "devenv", "exec"}.intersection(others[:1]):
        return
    path, sections = _read(files, step, *values(options, "-c", "--conf"))
    step = step.inside(f"{TOP}/{path}/..") if path else step
    chosen = [*_expand(",".join(values(options, "-e")) or step.env.get("TOXENV", ""))]
    if factors := values(options, "-f"):
        chosen += [name for name in names(files, step) if any(_applies(factor, name) for factor in factors)]
    for label in values(options, "-m"):
        chosen += [name for name in names(files, step) if label in _setting(sections, name, "labels", []).split()]
        chosen += _expand(
            ",".join(re.findall(rf"(?m)^{re.escape(label)}\s*=(.*)", lookup(sections, ["tox", "labels"], str)))
        )
    if not path or any(UNKNOWN in name for name in chosen):
        yield step.unless(path, EXPRESSION).but(words=(" ".join(step.words),))
    for name in chosen or _listed(sections, step.env) or ["py"]:
        yield from _environment(sections, name, passed, step.calls(path, f"environment {name.replace(UNKNOWN, '*')}"))


def installs(files: Files, start: Step, python: str) -> list[str]:
    """What tox installs for the tests under that version of Python, as arguments for pip."""
    sections, factor = _read(files, start)[1], "py" + "".join(python.split(".")[:2])
    listed = _listed(sections, {})
    name = next((name for name in listed if factor in name.replace(".", "").split("-")), factor)

    def lines(key: str) -> list[str]:
        text = _setting(sections, name, key, []).replace("{toxinidir}/", "")
        return list(filter(None, map(str.strip, re.sub(r"(?m)(^|\s)#.*", "", text).splitlines())))

    groups = [f"--group={group}" for group in lines("dependencygroups")]
    return [*lines("deps"), *(f".[{extra}]" for extra in lines("extras")), *groups]


def _environment(sections: _Sections, name: str, passed: list[str], step: Step) -> Iterator[Step]:
    def lines(key: str) -> list[str]:
        text = _setting(sections, name, key, passed).replace("{toxinidir}", f"{TOP}/{step.folder}")
        return list(filter(None, map(str.strip, text.splitlines())))

    env = {
        key.strip(): value.strip() for key, is_set, value in (line.partition("=") for line in lines("setenv")) if is_set
    }
    inner = step.but(env=step.env | env, requirements=tuple(lines("deps")), isolated=False)
    inner = inner.inside("".join(lines("changedir"))).unless(
        str(lines("ignoreoutcome")).lower() == "['true']", MAY_FAIL
    )
    commands = lines("commands")
    inner = inner.but(fails_on_change=step.fails_on_change or any(line.startswith("git diff") for line in commands))
    for line in commands:
        yield inner.but(words=tuple(words_of(line.lstrip("-! ")))).unless(line[0] in "-!", MAY_FAIL)


def _setting(sections: _Sections, name: str, key: str, passed: list[str], section: str = "", depth: int = 0) -> str:
    """With the lines for other factors taken out, and substitutions made. `{toxinidir}` stays."""

    def value(match: re.Match[str]) -> str:
        kind, _, rest = match[1].partition(":")
        if (other := re.fullmatch(r"\[(.+)](.+)", match[1])) and depth < 5:
            return _setting(sections, name, _key(other[2]), passed, other[1], depth + 1).replace(
                "{toxinidir}", TOP + TOP
            )
        if kind == "env":
            return rest.partition(":")[2] if ":" in rest else UNKNOWN
        known = {"posargs": shlex.join(passed) or rest, "envname": name, "envpython": "python", "/": "/", "": ":"}
        return (known | {"toxinidir": TOP + TOP, "toxroot": TOP + TOP, "tty": ""}).get(_key(kind), UNKNOWN)

    own = [title for title in sections if title.startswith("testenv:") and name in _expand(title[8:])]
    text = next(
        (
            sections[title][key]
            for title in ([section] if section else [*own, "testenv"])
            if key in sections.get(title, ())
        ),
        "",
    )
    kept = []
    for line in text.replace("\\\n", " ").splitlines():
        conditional = _FACTORS.fullmatch(line.strip())
        if not conditional or _applies(conditional[1], name):
            kept.append(conditional[2] or "" if conditional else line)
    text = re.sub(r"(?<!\S)\[](?!\S)", "{posargs}", "\n".join(kept))
    for _ in range(5):
        text = re.sub(r"\{([^{}]*)\}", value, text)
    return text.replace(TOP + TOP, "{toxinidir}")


@cache
def _applies(condition: str, name: str) -> bool:
    factors = name.split("-")
    options = (option.split("-") for option in _expand(condition))
    return any(all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in each) for each in options)


@cache
def _expand(text: str) -> list[str]:
    """`py{311,312}, lint` is three names."""
    found = []
    for name in re.findall(r"(?:\{[^{}]*\}|[^\s,{}])+", re.sub(r"#.*", "", text)):
        if group := re.search(r"\{([^{}]*)\}", name):
            found += _expand(",".join(name.replace(group[0], part.strip(), 1) for part in group[1].split(",")))
        else:
            found.append(name)
    return found[:200]


def _defined(sections: _Sections) -> list[str]:
    return [name for title in sections if title.startswith("testenv:") for name in _expand(title[8:])]


def _listed(sections: _Sections, env: dict[str, str]) -> list[str]:
    """The default environments. tox-gh and tox-gh-actions run only those that their table names."""
    listed = _expand(lookup(sections, ["tox", "envlist"], str))
    table = lookup(sections, ["gh-actions", "python"], str) or lookup(sections, ["gh", "python"], str)
    factors = re.sub(r"(?m)^[^:=\n]*[:=]", "", table)
    listed = [name for name in listed if _applies(factors, name)] or listed
    for variable, choices in sections.get("gh-actions:env", {}).items():
        value = next((value for name, value in env.items() if _key(name.lower()) == variable), "")
        for factor in re.findall(rf"(?m)^{re.escape(value)}:(.*)", choices):
            listed = [name for name in listed if _applies(factor, name)]
    return listed


def _key(name: str) -> str:
    return name.replace("_", "")


def _read(files: Files, step: Step, *given: str) -> tuple[str, _Sections]:
    """The file, and its settings in the INI form."""
    for path in map(step.path, given or ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml")):
        if path.endswith(".toml"):
            table = lookup(files.parsed(path, parse_toml), ["tool", "tox"] * path.endswith("pyproject.toml"), dict)
            legacy = lookup(table, ["legacy_tox_ini"], str)
            sections = parse_ini(legacy, path) if legacy else _from_toml(table)
        else:
            sections = files.parsed(path, parse_ini)
        if any(title.startswith("testenv") for title in sections):
            return path, {
                title.removeprefix("tox:"): {_key(key): text for key, text in options.items()}
                for title, options in sections.items()
            }
    return "", {}


def _from_toml(table: dict[str, Any]) -> _Sections:
    def word(item: Any) -> str:
        if not isinstance(item, dict):
            return item if re.fullmatch(r"-|\{posargs.*\}", str(item)) else "'" + str(item).replace("'", "'\\''") + "'"
        default = " ".join(map(word, lookup(item, ["default"], list)))
        return f"{{posargs:{default}}}" if item.get("replace") == "posargs" else UNKNOWN

    def text(value: Any) -> str:
        if isinstance(value, dict):
            return "\n".join(f"{name}={each}" for name, each in value.items() if isinstance(each, str))
        items = value if isinstance(value, list) else [value]
        return "\n".join(
            " ".join(map(word, each)) if isinstance(each, list) else UNKNOWN if isinstance(each, dict) else str(each)
            for each in items
        )

    tables = {f"testenv:{name}": each for name, each in lookup(table, ["env"], dict).items()}
    tables |= {"tox": {"env_list": strings(table.get("env_list"))}, "testenv": table.get("env_run_base")}
    return {
        title: {key: text(value) for key, value in each.items()}
        for title, each in tables.items()
        if isinstance(each, dict)
    }
