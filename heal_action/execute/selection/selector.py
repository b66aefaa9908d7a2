"""Chooses a suite's tests before a run, and updates its map afterwards."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from heal_action import __version__
from heal_action.core.records import Command, CommandRun, Span
from heal_action.execute.probe_client import Observation
from heal_action.execute.selection import order, store
from heal_action.execute.selection.contents import TOOL_SETTINGS, Contents, environment_digest
from heal_action.execute.selection.impact import Impact
from heal_action.execute.selection.outline import MODULE, Outline
from heal_action.execute.selection.store import WHOLE_FILE, Map, Part, Test, bits, packed
from heal_action.execute.session import Session
from heal_action.project.files import digest
from heal_action.state import records

FEW_SECONDS = 3
"""Tests that take less are not worth starting pytest-xdist's workers for."""
TRACING_SLOWDOWN = 2
"""About how much longer tests take under a trace function, which records the map before Python 3.12."""
NEGLIGIBLE_SECONDS = 1


class Choice(Struct):
    base: Map
    """The stored map that spares the most tests."""
    files: dict[str, str]
    outlines: dict[str, Outline]
    environment: str
    reason: str
    """Why these tests run."""
    still_valid: frozenset[str] = frozenset()
    """Tests that passed or were skipped with all that they use as it is now."""
    unaffected: frozenset[str] = frozenset()
    """Those of them that passed, and are left out."""
    using: frozenset[str] = frozenset()
    """Tests that themselves used something that changed."""
    needs_run: bool = True


class Selector:
    def __init__(self, session: Session, command: Command, variables: Mapping[str, str]) -> None:
        self._session, self._variables = session, variables
        # Without the paths of this machine.
        words = [word for word in command.argv[1:] if not word.startswith("cache_dir=")]
        name = digest(ascii((__version__, session.project.prefix, words, command.cwd, command.env)).encode())[:16]
        self._path = session.state.cache / store.FOLDER / f"{name}.map"
        self._suite = records.load(self._path, store.Suite)
        self._contents = Contents(session.project, self._path.with_suffix(".files"))
        self._first: frozenset[str] | None = None
        self._is_recording = True
        self._own: set[str] = set()
        """The project's files, as the last choice found them."""
        self.passed_earlier: set[str] = set()

    def choose(self, watch: Sequence[Span]) -> Choice:
        """The tests that use the lines of `watch` run in any case."""
        session, maps = self._session, self._suite.maps
        files = self._contents.snapshot(path for each in maps for path, _ in each.parts)
        self._own = {".env", *session.project.files}
        self._own.update([path for path in files.keys() - self._own if path.endswith(TOOL_SETTINGS)])
        outlines = self._contents.outlines(files)
        environment = environment_digest(session.interpreter, self._variables, outlines.values())
        choices = [self._by_map(Choice(each, files, outlines, environment, ""), watch) for each in maps]
        first_time = Choice(Map(), files, outlines, environment, "there is no map of them yet")
        choice = max(choices, key=lambda choice: len(choice.unaffected), default=first_time)
        failed = {name for name, test in maps[0].tests.items() if test.state == "failed"} if maps else set()
        self.passed_earlier = {name for name, test in choice.base.tests.items() if test.state == "passed"}
        choice.still_valid -= failed | self._suite.always
        choice.unaffected &= choice.still_valid
        if session.project.scope.everything or session.policy.tests_everything or session.settings.no_cache:
            choice.unaffected, choice.reason, choice.needs_run = frozenset(), "", True
        self._is_recording = self._pays_to_record(choice)
        if choice.unaffected and not self._is_recording:
            choice.unaffected, choice.still_valid = frozenset(), frozenset()
            choice.reason = "the change can affect most of them"
        # A repair is judged by every test that ran before it.
        self._first = choice.unaffected if self._first is None else self._first
        choice.unaffected &= self._first
        choice.needs_run |= any(
            name not in (choice.still_valid if test.state == "skipped" else choice.unaffected)
            for name, test in choice.base.tests.items()
        )
        return choice

    def _by_map(self, choice: Choice, watch: Sequence[Span]) -> Choice:
        old, files = choice.base, dict(choice.files)
        # Another map's tests may have read files outside the project that this one's did not.
        for path in (files.keys() - self._own - old.files.keys()).difference(path for path, _ in old.parts):
            del files[path]
        impact = Impact(old, files, choice.outlines, self._contents.earlier_outline)
        watched = {(span.path, each.name_at(span.first)) for span in watch if (each := choice.outlines.get(span.path))}
        changed = old.mask(impact.parts - {store.ANYTHING})
        choice.using = frozenset(name for name, test in old.tests.items() if bits(test.uses) & changed)
        choice.reason = "the environment changed" if old.environment != choice.environment else impact.everything
        if choice.reason:
            return choice
        affecting = old.mask(impact.parts | watched | _neighbours(old, impact.parts))
        done = {name: test for name, test in old.tests.items() if test.state in ("passed", "skipped")}
        choice.still_valid = frozenset(name for name, test in done.items() if not bits(test.uses) & affecting)
        choice.unaffected = frozenset(name for name in choice.still_valid if done[name].state == "passed")
        choice.reason = "the change can affect them all"
        # Any other file may hold new tests, which only the runner can tell.
        is_prose = all(path.endswith((".md", ".rst")) and path in old.files for path in impact.changed)
        has_doctests = any(not test.file.endswith(".py") for test in old.tests.values())
        choice.needs_run = bool(watch or not old.tests or (impact.changed and (has_doctests or not is_prose)))
        return choice

    def request(self, choice: Choice, importing: Callable[[], Collection[str]], *, learns: bool) -> dict[str, object]:
        """For the probe."""
        session, tests = self._session, choice.base.tests
        project = session.project
        due = {name: test for name, test in tests.items() if name not in choice.unaffected}
        is_quick = all(test.uses for test in due.values()) and sum(test.seconds for test in due.values()) < FEW_SECONDS
        request: dict[str, object] = {"unaffected": list(choice.unaffected), "serial": is_quick and due != tests}
        if limit := session.policy.time_limit:
            # A quick run ends in time in any order, so it need not wait for the import graph.
            is_short = (
                not any(map(_is_untimed, due.values())) and sum(each.seconds for each in due.values()) < FEW_SECONDS
            )
            importers = () if tests and is_short else importing()
            request["ranks"] = order.ranks(due, choice.using & due.keys(), set(project.touched), importers, limit)
        if learns and self._is_recording:
            python = session.interpreter
            request["usage"] = {
                "top": os.path.realpath(project.git.top if project.git else project.root),
                "linked": [os.path.join(folder, "") for folder in python.import_path if folder.is_absolute()],
                "caching": {path: list(outline.caching) for path, outline in choice.outlines.items()},
            }
        return request

    def _pays_to_record(self, choice: Choice) -> bool:
        """With a trace function, recording most of the tests costs more than running them all without a map."""
        tests = choice.base.tests
        if self._session.interpreter.version >= (3, 12) or any(map(_is_untimed, tests.values())):
            return True
        whole = sum(test.seconds for test in tests.values())
        needed = whole - sum(tests[name].seconds for name in choice.unaffected)
        limit = self._session.policy.time_limit
        needs_a_map = bool(limit and whole / TRACING_SLOWDOWN > limit)
        return needs_a_map or needed < max(whole / TRACING_SLOWDOWN, NEGLIGIBLE_SECONDS)

    def learn(self, choice: Choice, seen: Observation, run: CommandRun) -> None:
        if not seen.collected:
            return
        self._audit(choice, run)
        base = choice.base
        starts_anew = run.outcomes.keys() >= seen.collected.keys()
        table = _Table([] if starts_anew else base.parts, choice.outlines)
        carries_over = not starts_anew and bool(choice.still_valid)
        shared = table.mask(seen.used.get("", ())) | (bits(base.shared) if carries_over else 0)
        tests = {}
        for name, file in seen.collected.items():
            old, outcome = base.tests.get(name, Test(file)), run.outcomes.get(name)
            if name in seen.used and outcome:
                uses = table.mask([f"{file}:", *seen.used[name]])
                tests[name] = Test(file, outcome, seen.seconds.get(name, 0), packed(uses))
            elif name in seen.unfinished or outcome:
                state: store.State = "failed" if outcome == "failed" else "interrupted"
                tests[name] = Test(file, state, old.seconds, b"" if starts_anew else old.uses)
            else:
                is_kept = name in choice.still_valid or old.state in ("failed", "interrupted")
                tests[name] = old if is_kept else replace(old, state="waiting")
        # Such as a file that could not be collected.
        tests |= {name: Test(name, "failed") for name in seen.failures if name not in tests}
        if self._session.redact(listing := "\n".join(tests)) != listing:
            # An id that holds a secret is not stored, so its test always runs.
            safe = ((self._session.redact(name), name, test) for name, test in tests.items())
            tests = {shown: test if shown == name else Test(test.file) for shown, name, test in safe}
        if not (run.ok or run.failures):
            tests[""] = Test("", "failed")
        used = {path for path, _ in table.parts}
        now = self._contents.digests(used)
        # No content is known for a file that was edited while the tests used it.
        edited = {path: "?" for path in used & self._own if choice.files.get(path) != now.get(path)}
        files = {path: choice.files[path] for path in (choice.files.keys() & self._own) - used}
        self._suite.add(Map(choice.environment, files | now | edited, table.parts, packed(shared), tests))
        records.save(self._path, self._suite)

    def save_outlines(self, choice: Choice) -> None:
        """It does not wait for the results, so it can be done while the tests run."""
        self._contents.save([choice.files, *(each.files for each in self._suite.maps)])

    @property
    def has_unknown_inputs(self) -> bool:
        """A test has failed although nothing that it is known to use had changed."""
        return bool(self._suite.always)

    def users(self, paths: Collection[str]) -> dict[str, set[str]] | None:
        """By the newest map. A file that is used outside the tests has no users of its own."""
        if not self._suite.maps or not self._is_recording:
            return None
        latest = self._suite.maps[0]
        used = {path for path, _ in latest.parts if path in paths}
        masks = {path: latest.mask(part for part in latest.parts if part[0] == path) for path in used}
        return {path: {name for name, test in latest.tests.items() if bits(test.uses) & masks[path]} for path in used}

    def _audit(self, choice: Choice, run: CommandRun) -> None:
        """A full run shows whether the map would have missed a failure."""
        if not choice.reason and (missed := sorted(run.tests("failed") & choice.still_valid)):
            self._suite.always.update(missed)
            others = f" and {len(missed) - 1} more" * (len(missed) > 1)
            self._session.log.note(
                "execute",
                f"{missed[0]}{others} failed with no change to what it is known to use, so test selection would have "
                "missed it. From now on it always runs.",
            )


def _is_untimed(test: Test) -> bool:
    return test.state == "waiting" and not test.seconds


def _neighbours(old: Map, parts: set[Part]) -> set[Part]:
    """A function that only one test ran may run once in a process. Then all users of its file may depend on it."""
    once = twice = 0
    for test in old.tests.values():
        twice |= once & bits(test.uses)
        once |= bits(test.uses)
    single, test_files = once & ~twice, {test.file for test in old.tests.values()}
    paths = {
        path
        for bit, (path, name) in enumerate(old.parts)
        if (path, name) in parts and name not in (WHOLE_FILE, MODULE) and path not in test_files and single >> bit & 1
    }
    return {part for part in old.parts if part[0] in paths}


class _Table:
    """Turns the probe's uses into bits, and adds the parts that are new."""

    def __init__(self, parts: Sequence[Part], outlines: Mapping[str, Outline]) -> None:
        self._outlines = outlines
        self._positions = {part: at for at, part in enumerate(parts)}
        self._by_use: dict[str, int] = {}

    @property
    def parts(self) -> list[Part]:
        return list(self._positions)

    def mask(self, uses: Collection[str]) -> int:
        mask = 0
        for use in uses:
            if use not in self._by_use:
                path, _, line = use.rpartition(":")
                part = path, self._outlines[path].name_at(int(line)) if line else WHOLE_FILE
                self._by_use[use] = 1 << self._positions.setdefault(part, len(self._positions))
            mask |= self._by_use[use]
        return mask
