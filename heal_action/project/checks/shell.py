"""Splits a shell script into its commands, following `cd` and variables."""

import posixpath
import re
from collections.abc import Iterator

from heal_action.project.checks.steps import CONDITIONAL, MAY_FAIL, TOP, UNKNOWN, Step

_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_WORD = rf"""(?:{_QUOTED}|\$\{{[^}}]*\}}|[^\s;&|()<>'"\\])+"""
_TOKEN = re.compile(rf"#[^\n]*|[\d&]?[<>]+&?[ \t]*(?:{_WORD})?|(?P<end>&&|\|\||[;|&()\n])|(?P<word>{_WORD})", re.S)
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*|[\d@*?])|\{(\w+|[@*])(?::?[-=]([^}]*))?\}|\{[^}]*\})")
_HEREDOC = re.compile(r"""<<-?[ \t]*['"]?(\w+)['"]?([^\n]*)\n.*?^\s*\1$""", re.S | re.M)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
_NESTING = {"if": 1, "case": 1, "while": 1, "until": 1, "{": 1, "fi": -1, "esac": -1, "}": -1, "for": 1, "done": -1}
_KEYWORDS = {*_NESTING, "then", "else", "elif", "do", "!"} - {"for", "case"}


def commands(step: Step) -> Iterator[Step]:
    state, known = step.but(script=""), {"0": f"{TOP}/{step.origin.file}", "@": "\0".join(step.words)}
    known |= {str(number): word for number, word in enumerate(step.words, 1)} | {"GITHUB_WORKSPACE": TOP}
    parts, outer, before = list(_split(step)), [], ""
    blocks: list[bool | None] = []  # For each open block, whether it is entered; None if that cannot be told.
    for index, (raw, end) in enumerate(parts):
        scope = state.env | known | {"PWD": f"{TOP}/{state.folder}"}
        # `if ! check; then exit 1; fi` is a check.
        demands = raw[:2] == ["if", "!"] and all(blocks) and _exits(parts[index + 1 :])
        _enter_blocks(raw, end, blocks, scope)
        is_conditional = not all(blocks) and not demands
        is_export = raw[:1] == ["export"]
        assigned, words = _assignments(raw[is_export:], scope)
        if not words or is_export:
            # A branch may not be taken, so the value from before it stands.
            known |= {name: scope.get(name, UNKNOWN) for name in assigned} if is_conditional else assigned
            exported = [name for name in assigned if is_export or name in state.env]
            state = state.but(env=state.env | {name: known[name] for name in exported})
        elif words[0] in ("cd", "pushd", "popd"):
            outer += [state] * (words[0] == "pushd")
            state = outer.pop() if words[0] == "popd" and outer else state.inside(words[-1])
        else:
            fallback = {word for later, _ in parts[index + 1 : index + 5] for word in later[:2]}
            command = state.but(words=tuple(words), env=state.env | assigned)
            command = command.unless(end == "||" and not fallback & {"exit", "false"}, MAY_FAIL)
            yield command.unless(is_conditional or before == "||", CONDITIONAL)
        outer += [state] * (end == "(")
        state, before = outer.pop() if end == ")" and outer else state, end


def _enter_blocks(raw: list[str], end: str, blocks: list[bool | None], scope: dict[str, str]) -> None:
    """Takes the keywords off the start of `raw`."""
    while raw and raw[0] in _KEYWORDS:
        keyword = raw.pop(0)
        if _NESTING.get(keyword, 0) > 0:
            blocks.append(_test(raw, scope) if keyword == "if" and end in ";\n" else None)
        elif blocks and keyword in _NESTING:
            blocks.pop()
        elif blocks and keyword in ("else", "elif"):
            blocks[-1] = True if blocks[-1] is False and keyword == "else" else None
    blocks += [None] * bool(raw and raw[0] in ("for", "case"))


def _test(raw: list[str], scope: dict[str, str]) -> bool | None:
    """The result of a comparison of known strings."""
    words = ["".join(_expand(word, {"CI": "true", "RUNNER_OS": "Linux"} | scope)) for word in raw]
    match words if UNKNOWN not in "".join(words) else None:
        case ["[" | "[[", left, "=" | "==" | "!=" as operator, right, _] if not re.search(r"[*?[]", right):
            return (left == right) == (operator != "!=")
        case ["[" | "[[", "-n" | "-z" as operator, value, _]:
            return bool(value) == (operator == "-n")
    return None


def _exits(parts: list[tuple[list[str], str]]) -> bool:
    branch = re.split(r"(?m)^(?:fi|else|elif)\b", "\n".join(" ".join(raw) for raw, _ in parts))[0]
    return bool(re.search(r"(?m)^(then )?exit [1-9]", branch))


def words_of(line: str) -> list[str]:
    """The words of a line that no shell reads, so `$` means nothing. A comment ends it."""
    raw = [token["word"] for token in re.finditer(rf"""(?<!\S)#.*|(?P<word>(?:{_QUOTED}|[^\s'"\\])+)""", line)]
    return [re.sub(_QUOTED, lambda part: _unquoted(part[0]), word) for word in raw if word]


def _unquoted(part: str) -> str:
    return part[1] if part[0] == "\\" else part[1:-1] if part[0] == "'" else re.sub(r'\\(["\\$])', r"\1", part[1:-1])


def _split(step: Step) -> Iterator[tuple[list[str], str]]:
    """Each command's words as written, and the operator after it."""
    text = _HEREDOC.sub(r"\2", re.sub(r"(?m)^\s*#.*", "", step.script).replace("\\\n", " "))
    here = f"{TOP}/{posixpath.dirname(step.origin.file)}"
    text = re.sub(r"""\$\(dirname (-- )?"?\$\{?(0|BASH_SOURCE)[^\s)]*\)""", lambda _: here, text)
    text = re.sub(r"""\$\(git ls-files ['"]\*\.py['"]\)""", "**/*.py", text)
    text = text.replace("$(git rev-parse --show-toplevel)", TOP).replace("$(pwd)", "${PWD}")
    text = re.sub(r"\$\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|`[^`]*`|(?<==)\([^()]*\)", UNKNOWN, text)
    words: list[str] = []
    for token in _TOKEN.finditer(re.sub(r"(&&|\|)\s*\n", r"\1 ", text) + "\n"):
        if token["word"]:
            words.append(token["word"])
        elif token["end"]:
            yield words, token["end"]
            words = []


def _assignments(raw: list[str], scope: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    assigned = {}
    while raw and (match := _ASSIGNMENT.match(raw[0])):
        assigned[match[1]], raw = " ".join(_expand(match[2], scope)), raw[1:]
    return assigned, [word for each in raw for word in _expand(each, scope)]


def _expand(word: str, scope: dict[str, str]) -> list[str]:
    def value(match: re.Match[str]) -> str:
        name = (match[1] or match[2] or "").replace("*", "@")
        if not scope.get(name) and match[3] is not None:
            return _VARIABLE.sub(value, match[3].strip("'\""))
        return scope.get(name, "" if name.isdigit() else UNKNOWN)

    def part(match: re.Match[str]) -> str:
        text = match[0]
        if text[0] == "$":
            return re.sub(r"\s+", "\0", _VARIABLE.sub(value, text))
        return _VARIABLE.sub(value, _unquoted(text)) if text[0] == '"' else _unquoted(text)

    expanded = re.sub(rf"{_QUOTED}|{_VARIABLE.pattern}", part, word, flags=re.S)
    return [""] if word in ("''", '""') else list(filter(None, expanded.split("\0")))
