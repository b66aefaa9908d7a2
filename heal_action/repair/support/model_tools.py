"""The tools that a model may call. They read only what may leave the machine, and none of them writes."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, get_type_hints

import msgspec
from msgspec import Struct

from heal_action.core.errors import ToolError
from heal_action.core.records import Failure
from heal_action.execute.runner import CannotRunError
from heal_action.llm import excerpts, reply
from heal_action.llm.backends import Tool
from heal_action.llm.conversation import PROPOSE
from heal_action.llm.excerpts import Excerpt
from heal_action.llm.reply import Answer, Proposal, UnusableReplyError
from heal_action.project.source import Source
from heal_action.repair import Context, Finding
from heal_action.repair.support import prompt

MAX_RESULT_LENGTH = 8000
MAX_MATCHES = 40
MAX_FILES_SEARCHED = 5000
MAX_TESTS = 20


class ReadFile(Struct):
    """Read a file of the project, or some of its lines. You may edit only lines that you have read."""

    path: str
    first_line: int = 1
    last_line: int = 100_000


class Search(Struct):
    """Find the lines and the paths that hold a text, in any case. It is not a regular expression."""

    text: str


class FindName(Struct):
    """List where a Python name is defined, and where it is used."""

    name: str


class ShowChange(Struct):
    """Show the author's latest change, as a diff."""


class ShowFailure(Struct):
    """Show the failing frames, with their source lines and the values of their variables."""


class RunTests(Struct):
    """Run tests, named by id or by file, on the code as it stands, without your edits."""

    tests: list[str]


class Workspace:
    def __init__(self, finding: Finding, context: Context, shown: dict[str, Excerpt]) -> None:
        self._finding, self._context, self._session, self._shown = finding, context, context.session, dict(shown)
        self._handlers: dict[str, Callable[[Any], str]] = {
            each.__name__.lstrip("_"): each
            for each in (
                self._read_file,
                self._search,
                self._find_name,
                self._show_change,
                self._show_failure,
                self._run_tests,
            )
        }
        self._kinds = {name: get_type_hints(each)["call"] for name, each in self._handlers.items()}
        self.tools = tuple(Tool.of(name, kind) for name, kind in {**self._kinds, PROPOSE: Proposal}.items())

    def look(self, name: str, arguments: dict[str, object]) -> str:
        if name not in self._handlers:
            raise ToolError(f"there is no such tool to call now; the tools are {', '.join(self._handlers)}")
        return self._handlers[name](_checked(arguments, self._kinds[name]))

    def edits(self, proposal: dict[str, object] | str) -> Answer:
        if isinstance(proposal, str):
            return reply.read(proposal, self._shown)
        return reply.read_proposal(_checked(proposal, Proposal), self._shown, self._new_file)

    def _new_file(self, path: str) -> Source:
        project = self._context.project
        is_plain = (
            re.fullmatch(r"(\w[\w.-]*/)*\w[\w.-]*", path) and project.relative((project.root / path).resolve()) == path
        )
        is_ignored = is_plain and project.git_changes and project.git_changes.ignored([path])
        if not is_plain or is_ignored or excerpts.holds_secrets(path) or path.endswith(".pth"):
            raise UnusableReplyError(f"it may not create {path[:200]}")
        if (project.root / path).exists():
            raise UnusableReplyError(f"{path} exists, so `old` must quote the lines to replace")
        return project.version(path)

    def _source(self, path: str) -> Source | None:
        is_allowed = "\0" not in path and len(path) < 1000 and prompt.may_be_shown(self._context.project, path)
        if source := excerpts.sendable(self._session, path) if is_allowed else None:
            self._session.redact.learn(source.text)
        return source

    def _read_file(self, call: ReadFile) -> str:
        if not (source := self._source(call.path.removeprefix("./"))):
            raise ToolError("that is not a file of the project that you may read")
        lines, room = set(), MAX_RESULT_LENGTH
        for line in range(max(call.first_line, 1), min(call.last_line, len(source.lines)) + 1):
            if (room := room - len(source.lines[line - 1])) < 0:
                break
            lines.add(line)
        if not lines:
            raise ToolError(f"the file has {len(source.lines)} lines, and none of those asked for can be shown")
        earlier = self._shown[source.path].lines if source.path in self._shown else frozenset()
        self._shown[source.path] = Excerpt(source, earlier | lines)
        return excerpts.render(Excerpt(source, frozenset(lines))) + f"\nIt has {len(source.lines)} lines."

    def _matches(self, pattern: re.Pattern[str], paths: list[str]) -> Iterator[str]:
        """In the redacted text, or a secret could be guessed letter by letter."""
        for path in paths[:MAX_FILES_SEARCHED]:
            plain = self._context.project.readable(path)
            if plain and pattern.search(plain.text) and (source := self._source(path)):
                lines = enumerate(self._session.redact(source.text).split("\n"), 1)
                yield from (f"{path}:{at}: {text.strip()[:200]}" for at, text in lines if pattern.search(text))

    def _search(self, call: Search) -> str:
        pattern, files = re.compile(re.escape(call.text), re.IGNORECASE), self._context.project.files
        named = islice((path for path in files if pattern.search(path) and self._source(path)), MAX_MATCHES)
        return _as_data([*named, *islice(self._matches(pattern, files), MAX_MATCHES)])

    def _find_name(self, call: FindName) -> str:
        name, files = re.escape(call.name.rpartition(".")[2]), self._context.project.python_files
        defining = re.compile(rf"(?m)\b(def|class) {name}\b|^\s*(self\.)?{name}\s*(:.*)?=(?!=)")
        definitions = list(islice(self._matches(defining, files), MAX_MATCHES))
        uses = (line for line in self._matches(re.compile(rf"\b{name}\b"), files) if line not in definitions)
        return f"Defined:\n{_as_data(definitions)}\nUsed:\n{_as_data(list(islice(uses, MAX_MATCHES)))}"

    def _show_change(self, call: ShowChange) -> str:
        return _as_data(prompt.diff(self._context).splitlines())

    def _show_failure(self, call: ShowFailure) -> str:
        failure = self._finding.failure
        return self._failures({"": failure}) if failure else _as_data([self._session.redact(self._finding.message)])

    def _run_tests(self, call: RunTests) -> str:
        failed = self._context.diagnosis.run_of(self._finding.command)
        known = {*failed.outcomes, *failed.unaffected} if failed and failed.command.repeatable else set()
        tests = {test for test in known if test in call.tests or test.partition("::")[0] in call.tests}
        if not failed or not tests:
            raise ToolError("none of those is the id or the file of a test of this project")
        try:
            run = self._context.runner.run(failed.command, sorted(tests)[:MAX_TESTS])
        except CannotRunError:
            raise ToolError("there is no time left to run tests") from None
        outcomes = [self._session.redact(f"{test}: {outcome}") for test, outcome in run.outcomes.items()]
        return _as_data(outcomes[:MAX_TESTS]) + (f"\n{self._failures(run.failures)}" if run.failures else "")

    def _failures(self, failures: dict[str, Failure]) -> str:
        lines = []
        for test, failure in failures.items():
            lines.append(f"{test} {failure.exception}: {failure.message}".strip())
            for frame in failure.frames:
                lines.append(f"  in {frame.function}, {frame.path if frame.in_project else 'a library'}:{frame.line}")
                if frame.in_project and (source := self._source(frame.path)):
                    lines += [f"    {source.line(frame.line).strip()}", *prompt.values(frame)]
        return _as_data(self._session.redact("\n".join(lines)).splitlines())


def _checked(arguments: dict[str, object], kind: Any) -> Any:
    try:
        return msgspec.convert(arguments, kind, strict=False)
    except msgspec.ValidationError as error:
        raise UnusableReplyError(f"its arguments are wrong: {error}") from None


def _as_data(lines: list[str]) -> str:
    """The lines are redacted already, since half a secret is no longer recognised."""
    return excerpts.fenced("\n".join(lines)[:MAX_RESULT_LENGTH]) if lines else "Nothing was found."
