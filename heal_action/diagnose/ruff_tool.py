"""Calls ruff without letting it write, and turns its answer into findings."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from heal_action.core.errors import ToolError
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Edit, Finding, Severity
from heal_action.execute.session import Session, own_tool
from heal_action.project.project import Project
from heal_action.project.source import Source

UNDEFINED_NAMES = ("F821", "F822", "F823")
KINDS = {
    "F401": Kind.UNUSED_IMPORT,
    "F821": Kind.UNDEFINED_NAME,
    "F822": Kind.UNDEFINED_EXPORT,
    "F823": Kind.UNBOUND_LOCAL,
    "invalid-syntax": Kind.SYNTAX_ERROR,
}
READ_ONLY = ("--no-fix", "--no-fix-only", "--no-unsafe-fixes", "--no-cache", "--output-format", "json")
"""With `fix` or `fix-only` in the project's settings, a plain check rewrites files."""
LONGEST_ARGUMENTS = 24_000


class _CrashError(ToolError):
    pass


def configuration(project: Project) -> str | None:
    """The text of the project's ruff settings; empty if it runs ruff without any, and None if it does not use ruff."""
    top = project.git.top if project.git else project.root
    for folder in (project.root, *project.root.parents):
        for name in (".ruff.toml", "ruff.toml", "pyproject.toml"):
            text = (folder / name).read_text(errors="replace") if (folder / name).is_file() else None
            if text is not None and (name != "pyproject.toml" or re.search(r"^\s*\[tool\.ruff[].]", text, re.M)):
                return text
        if folder == top:
            break
    return "" if re.search(r"\bruff[ -]check\b|id: *ruff\s", project.check_recipes) else None


def executable(session: Session, *, own: bool = False) -> str:
    if found := (own_tool("ruff") if own else None) or session.find_tool("ruff"):
        return found
    raise ToolError("ruff was not found, so its checks were skipped. Reinstall heal, or install ruff.")


def path_batches(paths: Sequence[str]) -> Iterator[list[str]]:
    """Few enough for one command line on any system."""
    batch: list[str] = []
    length = 0
    for path in paths:
        if batch and length + len(path) > LONGEST_ARGUMENTS:
            yield batch
            batch, length = [], 0
        batch.append(path)
        length += len(path) + 1
    if batch:
        yield batch


def check(
    session: Session, sources: Sequence[Source], options: Sequence[str], *, own: bool = False, engine: str = "ruff"
) -> Iterator[Finding]:
    """ruff's findings, in files on disk or in other versions of them. `own` prefers heal's ruff to the project's."""
    argv = [executable(session, own=own), "check", *READ_ONLY, "--force-exclude", *options]
    on_disk = {each.path: each for each in sources if each is session.project.source(each.path) and _is_utf8(each)}
    for batch in path_batches(list(on_disk)):
        for item in _surviving(session, argv, batch, engine):
            if source := on_disk.get(session.project.relative(item["filename"]) or ""):
                yield finding(source, item)
    for source in sources:
        if on_disk.get(source.path) is not source:
            items = answer(session, [*argv, f"--stdin-filename={source.path}", "-"], source.text.encode(), engine)
            yield from (finding(source, item) for item in items)


def _surviving(session: Session, argv: Sequence[str], paths: Sequence[str], engine: str) -> list[Any]:
    """Absurd nesting overflows ruff's stack, which must cost only that file."""
    try:
        return answer(session, [*argv, "--", *paths], engine=engine)
    except _CrashError:
        if len(paths) == 1:
            session.log.note("diagnose", f"ruff crashed on {paths[0]}, so it did not check that file.")
            return []
    halves = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    return [item for half in halves for item in _surviving(session, argv, half, engine)]


def _is_utf8(source: Source) -> bool:
    return source.data.isascii() or source.data.endswith(source.text.encode())


def answer(session: Session, argv: Sequence[str], stdin: bytes | None = None, engine: str = "ruff") -> list[Any]:
    done = session.run_tool(argv, stdin=stdin, engine=engine)
    try:
        return msgspec.json.decode(done.stdout, type=list[dict[str, Any]])
    except msgspec.DecodeError:
        complaint = " ".join(done.stderr.decode(errors="replace").split())[:400] or "it printed nothing"
        error = ToolError if done.status in (0, 1, 2) else _CrashError
        raise error(f"ruff failed, so its checks were skipped: {complaint}") from None


def finding(source: Source, item: dict[str, Any]) -> Finding:
    def offset(location: dict[str, int]) -> int:
        return source.offset(location["row"], location["column"] - 1)

    code, fix = item["code"] or "invalid-syntax", item.get("fix") or {}
    edits = [
        Edit(source.path, offset(edit["location"]), offset(edit["end_location"]), edit["content"] or "")
        for edit in fix.get("edits", ())
    ]
    undefined = code in UNDEFINED_NAMES
    quoted = re.search(r"`([\w.]+)`", item["message"])
    return Finding(
        "ruff",
        code,
        item["message"],
        Severity.HIGH if undefined else Severity.MEDIUM,
        "names" if undefined else "lint",
        source.path,
        item["location"]["row"],
        item["location"]["column"] - 1,
        quoted[1] if quoted else "",
        tuple(edits),
        fix.get("applicability") == "safe",
        kind=KINDS.get(code, Kind.OTHER),
        facts=Facts(name=quoted[1] if quoted else ""),
    )
