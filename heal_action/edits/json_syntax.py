"""What is wrong with a JSON file, and the edits that repair it without losing any of its content."""

import json
import re

from heal_action.core.records import Edit
from heal_action.project.source import Source

PADDING = "\0 \t\r\n"
"""A crash often leaves NUL bytes where the rest of a file would be."""

_NEWLINE = re.compile(r"\r\n?")
_STRING = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:"]+|".*', re.DOTALL)
_UNFINISHED_WORD = re.compile(r"-?|-?\d*\.|[-\d.]+[eE][-+]?|t(ru?)?|f(a(ls?)?)?|n(ul?)?")


def error_in(text: str | bytes) -> json.JSONDecodeError | None:
    """Newlines are counted as a file that is opened as text gives them."""
    try:
        json.loads(_NEWLINE.sub("\n", text) if isinstance(text, str) else text, parse_int=float)
    except json.JSONDecodeError as error:
        return error
    except (ValueError, RecursionError):
        return json.JSONDecodeError("It cannot be decoded", "", 0)
    return None


def comma_edits(source: Source) -> list[Edit]:
    """Drops commas before a closing bracket and adds those missing between lines, if that makes it valid."""
    edits, tokens = [], list(_TOKEN.finditer(source.text))
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        has_line_break = source.text[token.end() : after.start()].strip(" \t")
        if token[0] == "," and after[0] in "}]" and before[0] not in "{[,:":
            edits.append(Edit(source.path, token.start(), token.end(), ""))
        elif token[0] not in "{[,:" and after[0] not in "}],:" and has_line_break:
            edits.append(source.insert(token.end(), ","))
    return edits if edits and not error_in(source.edited(edits).text) else []


def is_cut_off(text: str) -> bool:
    """Whether it is valid up to its end, and only incomplete."""
    text = _NEWLINE.sub("\n", text).rstrip(PADDING)
    error = error_in(text)
    if not error or error.msg == "Extra data":
        return False
    rest = text[error.pos :]
    return bool(
        error.msg.startswith("Unterminated string")
        or _UNFINISHED_WORD.fullmatch(rest)
        or re.fullmatch(r"\.|[eE][-+]?|\\?u\w{0,4}", rest)
    )


def starts_with(whole: str, part: str) -> bool:
    return re.sub(r"\s", "", whole).startswith(re.sub(r"[\s\0]", "", part))
