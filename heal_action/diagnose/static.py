"""Runs the static checks side by side, and keeps only what the change introduced."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial

from msgspec.structs import replace

from heal_action.core.errors import UnreadableError
from heal_action.core.kinds import Kind
from heal_action.core.records import Finding, Severity
from heal_action.core.threads import side_by_side
from heal_action.diagnose import baseline, checkers, engines, provided_names
from heal_action.diagnose.checkers import Check, compiler
from heal_action.execute.cache import checks as cached
from heal_action.execute.session import Session
from heal_action.project import not_source
from heal_action.project.checks import plan_of
from heal_action.project.source import Source

_STARTED_FIRST = ("compiler", "mypy", "ruff")
"""Their programs run on most commits, and can work while the other checkers are imported."""
MIN_THREADS = 3
"""Most of a check's time is spent waiting for its program."""


class StaticAnalysis:
    def __init__(self, session: Session) -> None:
        self._session = session
        engines.validate(session.settings)
        self._cache: dict[tuple[Check, object], list[Finding]] = {}
        """By check, and by the version of a file or of all the files that it was given."""
        self._edited_others: tuple[Source | None, ...] = ()
        """Templates and packaging files, which a check of the whole project may read."""
        self._equivalents: dict[str, Callable[[str], Collection[str]]] = {}
        self._unreadable: dict[str, Finding | None] = {}

    def findings(self, edited: Collection[str] = (), jobs: int = 0) -> list[Finding]:
        """For the files in scope, and any that repairs have `edited`."""
        session, project = self._session, self._session.project
        self._edited_others = tuple(project.readable(path) for path in edited if not path.endswith(".py"))
        sources = [source for path in dict.fromkeys([*project.checked, *edited]) if (source := self._read(path))]
        paths = sorted({*project.touched, *edited}), sorted(source.path for source in sources)
        names = sorted(checkers.module_names(), key=lambda name: name not in _STARTED_FIRST)
        runs = {name: partial(self._run_if_wanted, name, sources, edited) for name in names}
        calls = [partial(cached.findings, session, f"check {name}", paths, run) for name, run in runs.items()]
        results = side_by_side(calls, jobs or session.settings.jobs or max(session.jobs, MIN_THREADS))
        found = [finding for _, each in sorted(zip(names, results, strict=True)) for finding in each]
        found += filter(None, self._unreadable.values())
        broken = {finding.path for finding in found if finding.source == "compiler"}
        found = [finding for finding in found if finding.source == "compiler" or finding.path not in broken]
        return self._without_repeats([finding for finding in found if not self._is_provided(finding)])

    def _left_out(self, check: Check, edited: Collection[str]) -> list[Source]:
        """The files that heal leaves alone, but that the project declares this check for."""
        project = self._session.project
        paths = [path for path in project.touched if check.tool and path.endswith(".py") and path not in edited]
        paths = [path for path in paths if project.why_excluded(path) in not_source.OPEN_TO_DECLARED_CHECKS]
        declared = [each for each in plan_of(project).checks if each.tool.startswith(check.name)] if paths else []
        sources = (project.readable(path) for path in paths if any(each.covers(path) for each in declared))
        return [source for source in sources if source and source.tree]

    def _is_provided(self, finding: Finding) -> bool:
        is_undefined = finding.kind is Kind.UNDEFINED_NAME and finding.source == "ruff"
        return is_undefined and provided_names.is_provided(self._session, finding.name)

    def _without_repeats(self, findings: list[Finding]) -> list[Finding]:
        """A fault that several checkers report is listed once."""
        equivalents, by_rule = self._equivalents, defaultdict(list)
        for finding in findings:
            by_rule[finding.path, finding.line, finding.code].append(finding)

        def is_repeat(finding: Finding) -> bool:
            return finding.source in equivalents and any(
                other.source != finding.source and other.blocking >= finding.blocking
                for code in equivalents[finding.source](finding.code)
                for other in by_rule[finding.path, finding.line, code]
            )

        return [finding for finding in findings if not is_repeat(finding)]

    def _read(self, path: str) -> Source | None:
        try:
            source = self._session.project.source(path)
        except UnreadableError as error:
            if path not in self._unreadable:
                self._unreadable[path] = compiler.undecodable(self._session, path, error)
            if not self._unreadable[path]:
                self._session.not_checked("static checks", str(error))
            return None
        return source if source.is_python else None

    def _run_if_wanted(self, module_name: str, sources: list[Source], edited: Collection[str]) -> list[Finding]:
        """Every repair must compile, so the compiler runs whatever the settings say."""
        check, settings = checkers.load(module_name), self._session.settings
        if check.name != "compiler" and not (settings.uses(check.name) and any(map(settings.wants, check.families))):
            return []
        if check.equivalent_codes:
            self._equivalents[check.name] = check.equivalent_codes
        return self._run_check(check, sources + self._left_out(check, edited))

    def _run_check(self, check: Check, sources: list[Source]) -> list[Finding]:
        def work() -> list[Finding]:
            # Deleting a file can break the types of another.
            has_work = sources or not (check.per_file or check.subtracts_baseline)
            if check.tool and not (has_work and check.tool.should_run(self._session)):
                return []
            found = self._cached(check, sources)
            return self._without_baseline(check, found) if check.subtracts_baseline else found

        # Nothing can be proved without the compiler.
        found = (
            work() if check.name == "compiler" else engines.contained(self._session, check.name, work, is_check=True)
        )
        wanted = self._session.settings.wants
        return [
            finding if wanted(finding.family) else replace(finding, severity=Severity.LOW)
            for finding in found
            if wanted(finding.family) or check.name == "compiler"
        ]

    def _cached(self, check: Check, sources: Sequence[Source]) -> list[Finding]:
        if not check.per_file:
            key = (check, (*sources, *self._edited_others))
            if key not in self._cache:
                self._cache[key] = list(check.run(self._session, sources))
            return self._cache[key]
        if fresh := [source for source in sources if (check, source) not in self._cache]:
            by_path = baseline.by_path(check.run(self._session, fresh))
            self._cache.update(((check, source), by_path[source.path]) for source in fresh)
        return [finding for source in sources for finding in self._cache[check, source]]

    def _without_baseline(self, check: Check, found: list[Finding]) -> list[Finding]:
        project = self._session.project
        if check.name == "compiler" and project.scope.everything:
            return found
        versions = {path: source for path in baseline.by_path(found) if (source := project.baseline_source(path))}
        untouched = all(source is project.source(path) for path, source in versions.items())
        paths = {each.path for each in found if each.path in versions and _may_be_in(versions[each.path], each)}
        alike = [source for path, source in versions.items() if path in paths or not check.per_file]
        old = found if untouched and check.per_file else self._cached(check, alike) if alike else []
        return baseline.subtract(project, found, old, versions)


def _may_be_in(source: Source, finding: Finding) -> bool:
    return finding.kind is not Kind.UNDEFINED_NAME or finding.name in source.text
