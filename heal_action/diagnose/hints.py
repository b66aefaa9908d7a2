"""Reads a library's own advice, such as "`old` was removed, use `new`", from an error or a warning."""

import re

from msgspec import Struct

from heal_action.project.source import parse

MAX_QUOTE_LENGTH = 200

_NOUNS = "function|method|class|attribute|property|keyword|argument|parameter|option|module|namespace|constant"
_FILLER = rf"(?:(?:the|builtin|built-in|new|explicit|style|equivalent|standard|{_NOUNS}) )*"
_PHRASE = re.compile(
    r"\b(?:use|using|call|renamed(?: to| as)?|replaced? (?:it )?(?:by|with)|in favou?r of|moved (?:in)?to"
    r"|superseded by|(?:now|still) (?:available|lives|found) (?:as|in|at|from)|import(?:ed)? (?:\S+ )?from):? ",
    re.IGNORECASE,
)
_BRACKETS = r"(?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])"
_CODE = re.compile(
    rf"""{_FILLER}(?::[\w:]+:)?(?:(?P<quote>`+|['"])(?P<quoted>.+?)(?P=quote)"""
    rf"""|(?P<bare>\.?[A-Za-z_]\w*(?:\.\w+|{_BRACKETS})*))(?P<noun> (?:{_NOUNS}))*""",
    re.IGNORECASE,
)
_OR = re.compile(r",? or |, (?=[`'\"])")
_END = re.compile(r",? instead| by itself| directly| in | and will | since | \(|\s*[.,;)]?\s*$|[.,;)]\s")
_OUTDATED = re.compile(
    r"""\b(\w+)(?=(?:\(\))?[`'"]* (?:\w+ )?"""
    r"(?:is|was|has been|will be) (?:now )?(?:deprecated|removed|renamed|replaced|no longer))"
)
_RENAMED_OPTION = re.compile(r"Invalid frequency: (\w+).*Did you mean (\w+)\?", re.DOTALL)
_WRITTEN_AS_CODE = re.compile(r"""(?<=[`'"])\w+|\b\w+(?=\.\w)""")
_MODULE_ALIASES = {"np": "numpy", "pd": "pandas"}
_DOTTED = re.compile(r"[A-Za-z_][\w.]*")


class Hint(Struct, frozen=True, kw_only=True):
    """What a message says. None of it has been checked against the library."""

    quote: str
    """The message on one line, to show to the user."""
    choices: tuple[tuple[str, ...], ...]
    """The code in each recommendation, with its alternatives. One that needs more words is left out."""
    old_names: frozenset[str]
    """The one or two words before each "is deprecated", "was removed" and the like. Match them against the code."""
    subjects: frozenset[str]
    """All the words before its first recommendation. What it complains of is among them."""
    code_words: frozenset[str]
    """The words that it writes as code: quoted, or before a dot."""
    mentions_builtin: bool

    @property
    def new_names(self) -> tuple[str, ...]:
        """The plain names that it recommends with no alternative, in order."""
        return tuple(dict.fromkeys(code for code, *others in self.choices if not others and is_dotted(code)))


def read_hint(message: str) -> Hint:
    text = " ".join(re.sub(r"(?<![.:,\w])[ \t]*\n", ". ", message).split())
    found = [(phrase.end(), codes) for phrase in _PHRASE.finditer(text) if (codes := _alternatives(text, phrase))]
    subjects = frozenset(re.findall(r"\w+", text[: found[0][0] if found else None]))
    choices = [codes for _, codes in found]
    old_names = subjects.intersection(_OUTDATED.findall(text)) - {"deprecated", "and"}
    if option := _RENAMED_OPTION.search(message):
        old_names, choices = frozenset([option[1]]), [(option[2],)]
    return Hint(
        quote=" ".join(message.split())[:MAX_QUOTE_LENGTH].rstrip("."),
        choices=tuple(dict.fromkeys(choices)),
        old_names=old_names,
        subjects=subjects,
        code_words=frozenset(_WRITTEN_AS_CODE.findall(message)),
        mentions_builtin=bool(re.search("built-?in", message)),
    )


def is_dotted(code: str) -> bool:
    return bool(_DOTTED.fullmatch(code))


def spelled_out(code: str) -> str:
    """With the usual abbreviations of modules in full."""
    return re.sub(r"(?<![\w.])(\w+)(?=\.)", lambda word: _MODULE_ALIASES.get(word[1], word[1]), code)


def _alternatives(text: str, phrase: re.Match[str]) -> tuple[str, ...]:
    codes, at = [], phrase.end()
    while found := _CODE.match(text, at):
        # Sphinx has `~a.b` and `.b`.
        code = re.sub(r"\((?:\.\.\.)?\)$", "", (found["quoted"] or found["bare"]).strip("`'\" ").lstrip("~."))
        if not parse(f"call({code})"):
            break
        codes.append(spelled_out(code))
        if not (another := _OR.match(text, found.end())):
            # "Use `x` to…" may be about something else, but "replace it with `x` to…" is not.
            has_purpose = phrase[0].lower().startswith("replace") and text.startswith(" to ", found.end())
            return tuple(codes) if found["noun"] or has_purpose or _END.match(text, found.end()) else ()
        at = another.end()
    return ()
