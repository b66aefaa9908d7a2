"""Takes secrets out of text before it is stored or sent."""

import re
from collections.abc import Iterable, Mapping

MASK = "[redacted]"
SHORTEST_SECRET = 6
SHORTEST_END, LONGEST_END = 5, 320
PIECE_LENGTH = 10
"""So many characters of a random secret are hidden wherever they stand, however the rest was cut off."""

_SECRET_WORDS = "secret|token|passw(?:or)?d|passphrase|credential|api_?key|access_?key|private_?key|webhook"
_SECRET_VARIABLE = re.compile(rf"{_SECRET_WORDS}|(?:^|_)(?:key|auth|pass|pat|dsn)$|^HEAL_NOTIFY", re.IGNORECASE)
_SECRET_STEMS = ("secret", "token", "pass", "credential", "key", "webhook")
"""Each of the words holds one. The patterns are slow, so they are tried only on text that may match."""
_TOKEN_SHAPES = {
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"): r"\bgh[pousr]_[A-Za-z0-9]{20,}",
    ("github_pat_",): r"\bgithub_pat_\w{20,}",
    ("glpat-",): r"\bglpat-[\w-]{20,}",
    ("sk-",): r"\bsk-[\w-]{20,}",
    ("k_live_", "k_test_"): r"\b[sr]k_(?:live|test)_\w{16,}",
    ("xox",): r"\bxox[abeprs]-[\w-]{10,}",
    ("AKIA", "ASIA"): r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    ("AIza",): r"\bAIza[\w-]{35}",
    ("pypi-AgE", "npm_", "hf_"): r"\b(?:pypi-AgE|npm_|hf_)[A-Za-z0-9-]{30,}[\w-]*",
    ("eyJ",): r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
    ("hooks.slack.com/",): r"(?<=hooks\.slack\.com/)[\w/]+",
    ("/api/webhooks/",): r"(?<=/api/webhooks/)\d+/[\w-]+",
    ("Bearer ",): r"(?<=Bearer )[\w.~+/=-]{16,}",
    ("://",): r"(?<=://)(?:[^/\s:@]{0,200}:[^/\s@]{1,200}|[\w-]{20,200})(?=@)",
    ("PRIVATE KEY",): r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
}
"""By the texts of which a match, or what precedes it, holds one."""

# The name must end in the secret word: `token_type = "keyword"` is no secret.
_NAME = rf"(?:{_SECRET_WORDS})(?:s|_?key|_?url|_?value)?['\"]?\]?"
_VALUE = rf"(?P<quote>['\"])(?P<value>[^'\"\r\n]{{{SHORTEST_SECRET},500}})(?P=quote)"
_ASSIGNMENT = rf"(?i)(?P<lead>{_NAME}(?:: ?\w+)? *[=:] *[br]?){_VALUE}"
_DOTENV_LINE = r"""(?m)^[ \t]*(?:export +)?([\w.]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?\r?$)"""
_PASSWORD_IN_ADDRESS = r"://[^/\s:@]*:([^/\s]+)@"
_CONTROL_CHARACTER = r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]"


class Redactor:
    """It also makes control characters visible, so that no text can steer a terminal."""

    def __init__(self, environment: Mapping[str, str], patterns: Iterable[str] = ()) -> None:
        self._values: set[str] = set()
        self._pieces: set[str] = set()
        self._names: dict[str, str] = {}
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._add(value for name, value in environment.items() if _SECRET_VARIABLE.search(name))
        self._add(filter(_is_no_word, _passwords(environment.values())))

    def learn(self, source: str) -> None:
        """Also hide the secrets that `source` assigns, wherever they turn up."""
        if lines := "\n".join(filter(_may_assign_a_secret, source.split("\n"))):
            self._add(filter(_is_no_word, (match["value"] for match in re.finditer(_ASSIGNMENT, lines))))

    def learn_dotenv(self, text: str) -> None:
        pairs = [(name, "".join(forms)) for name, *forms in re.findall(_DOTENV_LINE, text)]
        secrets = [value for name, value in pairs if _SECRET_VARIABLE.search(name)]
        self._add(filter(_is_no_word, [*secrets, *_passwords(value for _, value in pairs)]))

    def learn_names(self, paths: Iterable[str]) -> None:
        """A line break in a file's name would let the rest of the name pass for a line of heal's own."""
        self._names |= {path: repr(path)[1:-1] for path in paths if "\n" in path or "\r" in path}

    def _add(self, secrets: Iterable[str]) -> None:
        values = {secret.strip() for secret in secrets}
        # As a traceback or a test's id spells it.
        values |= {spell(value)[1:-1] for value in values for spell in (repr, ascii)}
        values = {value for value in values if len(value) >= SHORTEST_SECRET}
        words = (word for value in values for word in re.findall(r"[A-Za-z0-9]{16,}", value))
        random = (word for word in words if not word.isalpha() and not word.isdigit())
        # New sets, since another thread may be reading the old ones.
        self._pieces = self._pieces | {piece for word in random for piece in _pieces(word)}
        self._values = self._values | values

    def __call__(self, text: str) -> str:
        for name, shown in self._names.items():
            text = text.replace(name, shown)
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, MASK)
        if shapes := [shape for signs, shape in _TOKEN_SHAPES.items() for sign in signs if sign in text]:
            text = re.sub("|".join(shapes), MASK, text)
        if self._values and "..." in text:
            text = self._without_shortened(text)
        if self._pieces:
            text = re.sub(rf"[A-Za-z0-9]{{{PIECE_LENGTH},}}", self._unless_part_of_a_secret, text)
        if _may_assign_a_secret(text):
            text = "\n".join(map(_without_assigned, text.split("\n")))
        for pattern in self._patterns:
            text = pattern.sub(lambda match: MASK if match[0] else "", text)
        if not text.isprintable():
            text = re.sub(_CONTROL_CHARACTER, lambda match: f"\\x{ord(match[0]):02x}", re.sub(r"\r(?!\n)", "\n", text))
        # Undecodable bytes arrive as lone surrogates, which no encoder takes.
        return text.encode(errors="replace").decode()

    def _unless_part_of_a_secret(self, word: re.Match[str]) -> str:
        return word[0] if self._pieces.isdisjoint(_pieces(word[0])) else MASK

    def _without_shortened(self, text: str) -> str:
        """pytest keeps the two ends of a long value, with dots between them."""
        for value in self._values:
            if value[:SHORTEST_END] in text or value[-SHORTEST_END:] in text:
                for length in range(min(len(value), LONGEST_END), SHORTEST_END - 1, -1):
                    text = text.replace(f"{value[:length]}...", f"{MASK}...")
                    text = text.replace(f"...{value[-length:]}", f"...{MASK}")
        return text


def _may_assign_a_secret(text: str) -> bool:
    return ("'" in text or '"' in text) and any(map(text.casefold().__contains__, _SECRET_STEMS))


def _without_assigned(line: str) -> str:
    return re.sub(_ASSIGNMENT, rf"\g<lead>\g<quote>{MASK}\g<quote>", line) if _may_assign_a_secret(line) else line


def _is_no_word(value: str) -> bool:
    """A plain word is hidden where it is assigned, but elsewhere it is more likely just a word."""
    return len(value) > 11 or not value.isalpha()


def _passwords(values: Iterable[str]) -> list[str]:
    return [password for value in values if "@" in value for password in re.findall(_PASSWORD_IN_ADDRESS, value)]


def _pieces(word: str) -> Iterable[str]:
    return (word[start : start + PIECE_LENGTH] for start in range(len(word) - PIECE_LENGTH + 1))
