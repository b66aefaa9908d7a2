"""`--knowledge FILE`: a marked section on this project's error patterns, for people and coding agents.

The file is shared and each clone has its own log, so the section is added to and never rebuilt. Its first line
names the last run that it counts.
"""

import re
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.core.settings import Settings
from heal_action.engine.result import Result
from heal_action.output import files
from heal_action.state import patterns, statistics
from heal_action.state.folder import State
from heal_action.state.patterns import Pattern
from heal_action.state.repair_history import RepairHistory

VERSION = 1
END = "<!-- heal:patterns end -->"
HEADING = "## Error patterns in this project\n\nheal maintains this section from the faults that it has seen here."

_START = re.compile(r"^<!-- heal:patterns v(\d+) through ([\w-]*) -->(?=\r?$)", re.MULTILINE)
_END = re.compile(rf"^{END}(?=\r?$)", re.MULTILINE)
_ENTRY = re.compile(r"^### (.+?)\r?\n(?:(?!### ).*\n)*", re.MULTILINE)


def update(result: Result, settings: Settings) -> None:
    """The file is written only when there is a new fault to count."""
    if not settings.knowledge or result.report.dry_run:
        return
    path = result.root / settings.knowledge
    text = files.read_existing(path).decode(errors="surrogateescape")
    before, section, after, counted = _split(text, path)
    if section and not result.report.errors_classified:
        return
    history = RepairHistory(State(result.folder.parent.parent), result.report.directory)
    seen = statistics.occurrences(history.reports, history.undone_runs)
    if fresh := patterns.of(fault for fault in seen if fault.first_run.run_id > counted):
        newline = "\r\n" if "\r\n" in text else "\n"
        written = _section(section, fresh, result.report.run_id).replace("\n", newline)
        if not section:
            before += newline * (2 - before[-2 * len(newline) :].count("\n")) if before else ""
            after = newline
        files.save(path, (before + written + after).encode(errors="surrogateescape"))


def _split(text: str, path: Path) -> tuple[str, str, str, str]:
    """What comes before the section, the section, what follows it, and the last run that it counts."""
    starts, ends = list(_START.finditer(text)), list(_END.finditer(text))
    if not starts and not ends:
        return text, "", "", ""
    if len(starts) != 1 or len(ends) != 1 or ends[0].start() < starts[0].start():
        raise HealError(f"The `heal:patterns` markers in {path} do not pair up. Remove them and the text between them.")
    start, end = starts[0], ends[0]
    if int(start[1]) > VERSION:
        raise HealError(f"The section in {path} was written by a newer heal. Upgrade heal.")
    return text[: start.start()], text[start.start() : end.end()], text[end.end() :], start[2]


def _section(old: str, fresh: list[Pattern], run_id: str) -> str:
    entries = {match[1]: match[0].replace("\r", "").strip() for match in _ENTRY.finditer(old.removesuffix(END))}
    for pattern in fresh:
        title = patterns.KINDS[pattern.key].title
        entries[title] = _entry(pattern, entries.get(title, ""))
    ranked = sorted(entries.values(), key=lambda entry: -_frequency(entry))
    return "\n\n".join([f"<!-- heal:patterns v{VERSION} through {run_id} -->\n{HEADING}", *ranked, END])


def _entry(pattern: Pattern, earlier: str) -> str:
    kind = patterns.KINDS[pattern.key]
    had_types, _, had_paths = _field("Symptoms", earlier).partition(" in ")
    errors = _listed(pattern.error_types, had_types) or "Failures"
    paths = _listed(pattern.paths, had_paths)
    fields = {
        "Pattern": kind.pattern,
        "Symptoms": f"{errors} in {paths}." if paths else f"{errors}.",
        "Solution": kind.solution,
        "Prevention": kind.prevention,
        "Frequency": str(pattern.frequency + _frequency(earlier)),
        "Last Updated": pattern.last_seen,
    }
    return "\n".join([f"### {kind.title}", "", *(f"- **{name}:** {value}" for name, value in fields.items())])


def _listed(fresh: list[str], earlier: str) -> str:
    names = dict.fromkeys([*fresh, *re.findall(r"`([\w./-]+)`", earlier)])
    return ", ".join(f"`{name}`" for name in list(names)[: patterns.MAX_EXAMPLES])


def _field(name: str, entry: str) -> str:
    found = re.search(rf"\*\*{name}:\*\* *(.*)", entry)
    return found[1] if found else ""


def _frequency(entry: str) -> int:
    digits = re.match(r"[0-9]{1,9}", _field("Frequency", entry))
    return int(digits[0]) if digits else 0
