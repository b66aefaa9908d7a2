"""Reads a justfile's recipes."""

import re
from collections.abc import Iterator

from heal_action.project.checks.files import Files
from heal_action.project.checks.shell import words_of
from heal_action.project.checks.steps import MAY_FAIL, UNKNOWN, Step, split_options

_NAMES = ("[Jj]ustfile", ".justfile")
_RECIPE = re.compile(
    r"""^((?:\[.*\n)*)@?([\w-]+)((?:'[^'\n]*'|"[^"\n]*"|[^:\n'"])*):(?!=)(.*)((?:\n(?:[ \t].*|$))*)""", re.M
)


def names(files: Files, start: Step) -> list[str]:
    return [found[2] for path in files.find(start.folder, *_NAMES)[:1] for found in _RECIPE.finditer(files.text(path))]


def steps(files: Files, step: Step) -> Iterator[Step]:
    path = next(iter(files.find(step.folder, *_NAMES)), "")
    text = files.text(path)
    recipes = {found[2]: found for found in _RECIPE.finditer(text)}
    known: dict[str, str] = {}
    for exported, name, expression in re.findall(r"^(export +)?([\w-]+) *:= *(.*)", text, re.M):
        known[name] = _value(expression, known)
        step = step.but(env=step.env | {name: known[name]}) if exported else step
    words = split_options(step.words[1:], (), stop=True)[1]
    given = []
    while words and (assignment := re.fullmatch(r"([\w-]+)=(.*)", words[0])):
        known[assignment[1]] = assignment[2]
        given.append(words.pop(0))
    name, *arguments = words or list(recipes)[:1] or [""]
    if not (recipe := recipes.get(name)):
        yield step.but(words=(" ".join(step.words),))
        return
    passed = tuple(arguments)
    for parameter in words_of(recipe[3]):
        key, _, default = parameter.partition("=")
        count = len(arguments) if key.startswith(("*", "+")) else 1
        known[key.lstrip("*+$")], arguments = (
            " ".join(arguments[:count]) or known.get(default, default),
            arguments[count:],
        )
    for called in re.findall(r"\(([^)]*)\)|([\w-]+)", recipe[4].partition("#")[0]):
        needed, *passing = re.findall(r"""'[^']*'|"[^"]*"|\S+""", "".join(called)) or [""]
        yield step.calls(path, f"recipe {name}", ["just", *given, needed, *(_value(each, known) for each in passing)])
    body = re.sub(r"\{\{(.*?)\}\}", lambda found: _value(found[1], known), recipe[5]).replace("\\\n", " ").strip()
    folder = re.findall(
        r"""working-directory\W+?['"](.*?)['"]""", recipe[1] + "".join(re.findall(r"(?m)^set .*", text))
    )
    for line in [body] if body.startswith("#!") else map(str.strip, body.splitlines()):
        inner = step.calls(path, f"recipe {name}", line.lstrip("@-"), words=passed).inside("".join(folder[:1]))
        if line.lstrip("@-"):
            yield inner.unless(line.lstrip("@").startswith("-"), MAY_FAIL)
    if arguments:
        yield step.but(words=("just", *given, *arguments))


def _value(expression: str, known: dict[str, str]) -> str:
    """Strings, variables, `+`, and a choice between two of those."""
    expression = re.sub(r"""\s+#[^'"]*$""", "", expression).strip()
    if choice := re.fullmatch(r"if (.+?) ([=!])= (.+?) \{(.*?)\} else (?:\{(.*)\}|(if .*))", expression):
        left, right = _value(choice[1], known), _value(choice[3], known)
        taken = choice[4] if (left == right) == (choice[2] == "=") else choice[5] or choice[6] or "''"
        return UNKNOWN if UNKNOWN in left + right else _value(taken, known)
    parts = re.findall(r"""'[^']*'|"[^"]*"|[^\s+]+""", expression)
    return "".join(part[1:-1] if part[0] in "'\"" else known.get(part, UNKNOWN) for part in parts)
