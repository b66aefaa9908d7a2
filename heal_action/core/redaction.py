"""Takes secrets out of text before it is stored or sent."""

import re
from collections.abc import Iterable, Mapping

MASK = "[redacted]"
SHORTEST_SECRET = 6

_SECRET_WORDS = "secret|token|passw(?:or)?d|passphrase|credential|api_?key|access_?key|private_?key|webhook"
_SECRET_VARIABLE = re.compile(rf"{_SECRET_WORDS}|(?:^|_)(?:key|auth|pass|pat|dsn)$|^HEAL_NOTIFY", re.IGNORECASE)
# These patterns are compiled on first use, to keep start-up quick.
_TOKEN_SHAPES = (
    r"\bgh[pousr]_[A-Za-z0-9]{20,}",
    r"\bgithub_pat_\w{20,}",
    r"\bglpat-[\w-]{20,}",
    r"\bsk-[\w-]{20,}",
    r"\b[sr]k_(?:live|test)_\w{16,}",
    r"\bxox[abeprs]-[\w-]{10,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\bAIza[\w-]{35}",
    r"\b(?:pypi-AgE|npm_|hf_)[A-Za-z0-9-]{30,}[\w-]*",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
    r"(?<=hooks\.slack\.com/)[\w/]+",
    r"(?<=/api/webhooks/)\d+/[\w-]+",
    r"(?<=Bearer )[\w.~+/=-]{16,}",
    r"(?<=://)[^/\s:@]{1,200}:[^/\s@]{1,200}(?=@)",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
)


# The name must end in the secret word: `token_type = "keyword"` is no secret.
_NAME = rf"(?:{_SECRET_WORDS})(?:s|_?key|_?url|_?value)?['\"]?\]?"
_VALUE = rf"(?P<quote>['\"])(?P<value>[^'\"\r\n]{{{SHORTEST_SECRET},500}})(?P=quote)"
_ASSIGNMENT = rf"(?i)(?P<lead>{_NAME}(?:: ?\w+)? *[=:] *[br]?){_VALUE}"


class Redactor:
    def __init__(self, environment: Mapping[str, str], patterns: Iterable[str] = ()) -> None:
        self._values = {
            value
            for name, value in environment.items()
            if len(value) >= SHORTEST_SECRET and _SECRET_VARIABLE.search(name)
        }
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def learn(self, source: str) -> None:
        """Also hide the secrets that `source` assigns, wherever they turn up."""
        values = (match["value"] for match in re.finditer(_ASSIGNMENT, source))
        # A plain word is hidden where it is assigned, but elsewhere it is more likely just a word.
        self._values = self._values | {value for value in values if len(value) > 11 or not value.isalpha()}

    def __call__(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, MASK)
        text = re.sub("|".join(_TOKEN_SHAPES), MASK, text)
        if "'" in text or '"' in text:
            text = re.sub(_ASSIGNMENT, rf"\g<lead>\g<quote>{MASK}\g<quote>", text)
        for pattern in self._patterns:
            text = pattern.sub(lambda match: MASK if match[0] else "", text)
        # Undecodable bytes arrive as lone surrogates, which no encoder takes.
        return text.encode(errors="replace").decode()
