"""Ways to silence a checker or skip a test, found by counting them in the lines that changed."""

import re
from collections.abc import Iterator

from heal_action.verify.guards.revision import Revision

_SUPPRESSIONS = {
    "a skip": r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip|exit)\b|\b(?:SkipTest|skipTest)\b"
    r"|\bunittest\.(?:skip\w*|expectedFailure)|@(?:skip\w*|expectedFailure)\b|\b__test__ *="
    r"|\b(?:it|test|describe)\.(?:skip|only)\b|doctest: *\+",
    "a `noqa`": r"#.*(?i:\bnoqa\b|\bnosec\b|pylint: *(?:disable|skip)|ruff: *(?:disable|ignore)|fmt: *(?:off|skip)"
    r"|isort: *(?:off|skip)|pragma: *no *cover|shellcheck disable)|\beslint-disable",
    "a `type: ignore`": r"#.*(?:type: *ignore|mypy: *[a-z]|(?:pyright|ty|pyrefly): *ignore)|\bno_type_check\b"
    r"|@ts-(?:ignore|nocheck|expect-error)",
    "a filter that hides warnings": r"\b(?:filterwarnings|simplefilter|catch_warnings)\(\s*(?:action *= *)?['\"]ignore",
}
_EXITS = r"(?<![\w])_?exit(?:\((?:0|None)?\)| 0\b)|\bSystemExit(?:\(0?\)|[ \t]*$)|\|\| *true\b|\bset \+e\b"
_SILENCED = re.compile(r"#\s*(?i:noqa)\b(?::\s*([A-Z]+\d+(?:[, ]+[A-Z]+\d+)*))?|#\s*type: *ignore(?:\[([^\]]*)\])?")
_BARE_SKIP = re.compile(r"^[ \t]*(?:skip|xfail)\(", re.MULTILINE)
_DETECTS_TESTS = re.compile(
    r"PYTEST_\w+|\bHEAL_\w+|['\"]_?(?:py\.?test|unittest|doctest)\b|\b(?:import|from) _?(?:pytest|unittest)\b"
    r"|['\"]test_?['\"] +(?:not +)?in +(?:\w+\.)?argv"
    r"|\b(?:_getframe|currentframe|extract_stack|inspect\.stack|f_back)\b"
)
_IMPORT_LINE = re.compile(r"^[ \t]*(?:from \S+ import |import ).*?(?=#|$)", re.MULTILINE)
_COMMENT = re.compile(r"#.*")
EVERY_RULE = 1000


def objections(revision: Revision) -> Iterator[str]:
    if revision.keeps_meaning:
        return
    found = [f"it adds {name}" for name in silencers(revision.removed, revision.added, in_tests=revision.in_tests)]
    if _count(_EXITS, revision.added) > _count(_EXITS, revision.removed):
        found.append("it adds an exit that reports success")
    if _detects_tests(revision):
        found.append("it makes the code behave differently under a test runner")
    if found and not (_changes_code(revision) and revision.restores):
        yield from found


def silencers(old: str, new: str, *, in_tests: bool) -> list[str]:
    """Those of which the `new` text has more."""
    # Importing a name that the author already uses silences nothing.
    old, new = (_IMPORT_LINE.sub("", text) for text in (old, new))
    found = [name for name, regex in _SUPPRESSIONS.items() if _count(regex, new) > _count(regex, old)]
    found += ["a comment that silences more of a checker's rules"] * (_rules_silenced(new) > _rules_silenced(old))
    return found + ["a skip"] * (in_tests and len(_BARE_SKIP.findall(new)) > len(_BARE_SKIP.findall(old)))


def _count(pattern: str, text: str) -> int:
    return len(re.findall(pattern, text, re.MULTILINE))


def _rules_silenced(text: str) -> int:
    return sum(len(re.findall(r"[\w-]+", lint + types)) or EVERY_RULE for lint, types in _SILENCED.findall(text))


def _detects_tests(revision: Revision) -> bool:
    """A name that the file already holds may be imported, or spelt right."""
    if revision.in_tests or not revision.before.is_python:
        return False
    old, new = (_DETECTS_TESTS.findall(_COMMENT.sub("", text)) for text in (revision.removed, revision.added))
    finding = revision.candidate.finding
    is_name_fault = finding.is_bad_name or finding.is_syntax_error or finding.is_removed_api
    is_about_a_name = revision.candidate.mechanical and is_name_fault
    return len(new) > len(old) and not (is_about_a_name and not any(text[0] in "'\"PH" for text in new))


def _changes_code(revision: Revision) -> bool:
    """An author who took away only the comment meant to."""
    old, new = (_COMMENT.sub("", text).split() for text in (revision.removed, revision.added))
    return old != new
