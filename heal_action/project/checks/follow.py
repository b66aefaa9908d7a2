"""Follows a step through scripts, launchers and task runners, down to the tools that it runs."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from heal_action.project.checks import just, make, nox, shell, tasks, tools, tox
from heal_action.project.checks.files import Files
from heal_action.project.checks.launchers import without_launcher
from heal_action.project.checks.records import DeclaredCheck, LeftOut, TestStep
from heal_action.project.checks.steps import EXPRESSION, MAY_FAIL, NOT_RECOGNISED, TOP, UNKNOWN, Step, split_options
from heal_action.project.checks.versions import version_of
from heal_action.project.config_files import MalformedError

_RUNNERS = {"tox": tox.steps, "nox": nox.steps, "make": make.steps, "just": just.steps}
_RUNNERS["noxfile.py"] = nox.steps  # It calls `nox.main()` when it is run as a script.
_RUNNERS |= dict.fromkeys([*tasks.RUNNERS, "poethepoet"], tasks.steps)
_INSTALL = re.compile(r"(uv )?pip[\d.]* install |(pipx|uv tool|poetry|pdm) install\b|(uv|pdm|rye) sync\b")
_PLUMBING = re.compile(
    r"(echo|printf|set|exit|true|false|:|\[+|test|for|case|mkdir|rm|cp|mv|ls|cat|tee|source|\.|uv (python|venv)) "
)
_MAX_DEPTH = 30
_MAX_STEPS = 20_000


class Follower:
    """Collects checks, with folders relative to the top of the repository."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.checks: list[DeclaredCheck] = []
        self.left_out: list[LeftOut] = []
        self.test_steps: dict[tuple[str, str], TestStep] = {}
        self.has_ci = False
        self._installed: dict[tuple[str, str], list[str]] = {}
        self._seen: set[str] = set()

    def follow(self, steps: Iterable[Step], depth: int = 0) -> None:
        for step in steps:
            # The rows of a matrix mostly differ in variables that choose nothing.
            key = repr(step.but(via=(), env=_deciding(step)))
            if key in self._seen or not (step.script or step.words):
                continue
            self._seen.add(key)
            try:
                if depth > _MAX_DEPTH or len(self._seen) > _MAX_STEPS:
                    self._leave_out(step, "is nested too deeply")
                else:
                    self.follow(self._inner(step), depth + 1)
            except MalformedError as error:
                self._leave_out(step, str(error))

    def _inner(self, step: Step) -> Iterator[Step]:
        if step.script:
            yield from shell.commands(step if re.search(r"\$\{?[@*]", step.script) else step.but(filter=None))
            return
        program = tools.program_of(step.words[0])
        line = " ".join([program, *step.words[1:], ""])
        if program == "uv" and ("--locked" in step.words or step.env.get("UV_LOCKED") in ("1", "true")):
            yield from [step.but(words=("uv", "lock", "--check"))] * bool(re.match(r"uv (sync|run) ", line))
        if re.match(r"poetry (install|sync) ", line) and self.files.text(step.path("poetry.lock")):
            yield step.but(words=("poetry", "check", "--lock"))  # Poetry refuses to install from a stale lock.
        if _INSTALL.match(line):
            listed = re.sub(r"\0(-[rc]|--requirement)\0", lambda found: "\0-r", "\0".join(step.words)).split("\0")
            self._installed.setdefault(_job(step), []).extend(word.replace("@", "==") for word in listed)
        elif launched := without_launcher(step):
            yield launched
        elif recognised := tools.recognise(step.words):
            self._add(step, *recognised)
        elif program in _RUNNERS:
            yield from _RUNNERS[program](self.files, step.but(isolated=False, filter=None))
        elif script := self._django_tests(step) or self._script(step, program):
            yield script
        elif not _PLUMBING.match(line):
            is_heal = re.search(r"(^|/)heal(_action|-action)?$", step.words[0])
            self._leave_out(step, "is heal itself" if is_heal else EXPRESSION if program == UNKNOWN else NOT_RECOGNISED)

    def _django_tests(self, step: Step) -> Step | None:
        """A `runtests.py` that only names the settings and calls Django's `test` is that command."""
        text = self.files.text(step.path(step.words[0])) if re.search(r"tests?\.py$", step.words[0]) else ""
        settings = re.search(r"""DJANGO_SETTINGS_MODULE['"](?:, |] = )['"]([\w.]+)['"]""", text)
        calls = set(re.findall(r"(\w+)\(", text)) - set(re.findall(r"def (\w+)", text)) - {"setdefault", "insert"}
        if not settings or calls != {"execute_from_command_line"} or not re.search(r"""['"]test['"]""", text):
            return None
        env = {"DJANGO_SETTINGS_MODULE": settings[1]} | step.env
        # xmlrunner only adds report files.
        words = re.sub(r"--testrunner[\0=]xmlrunner[^\0]*", "", "\0".join(step.words[1:])).split("\0")
        return step.but(words=("django", "test", *filter(None, words)), env=env)

    def _script(self, step: Step, program: str) -> Step | None:
        is_shell = program in ("bash", "sh", "zsh")
        options, words = split_options(step.words[is_shell:], ["-o", "-eo", "-euo"], stop=True)
        if is_shell and words and any(re.fullmatch(r"-\w*c", option[0]) for option in options):
            return step.but(script=words[0], words=tuple(words[2:]))
        if not words or not (is_shell or "/" in words[0] or words[0].endswith(".sh")):
            return None
        text = self.files.text(path := step.path(words[0]))
        if text and (is_shell or path.endswith(".sh") or re.match(r"#!.*\b(ba|z)?sh\b", text)):
            return step.calls(path, "", text, words=tuple(words[1:]))
        return None

    def _add(self, step: Step, tool: tools.Tool, command: tuple[str, ...], arguments: list[str]) -> None:
        if step.position:
            self.has_ci = True
            if tool.kind == "tests":
                self.test_steps[_job(step)] = step.position

        def placed(text: str) -> str:
            return re.sub(f"{TOP}([^:,]*)", lambda path: posixpath.relpath(f"/{path[1]}", f"/{step.folder}"), text)

        options, paths = split_options([placed(word) for word in arguments], tool.valued.split())
        kept = [each for each in options if not (UNKNOWN in "".join(each) and tools.REPORT_OPTIONS.match(each[0]))]
        words = [word for option in kept for word in option]
        # Outside CI, a formatter's target is the project's word on its style.
        can_fail = step.fails_on_change or (tool.kind == "format" and not step.position)
        only_writes = tool.check_options and not can_fail and set(words).isdisjoint(tool.check_options.split())
        step = step.unless(only_writes, "rewrites files and checks nothing")
        step = step.unless({"--exit-zero", "--fix-only"}.intersection(words) and not step.fails_on_change, MAY_FAIL)
        step = step.unless("--benchmark-only" in words, "only measures speed")
        step = step.unless(UNKNOWN in "".join([*command, *words, *paths, step.folder]), EXPRESSION)
        step = step.unless(not self.files.find(step.folder, "./"), "runs in a folder that the repository lacks")
        if step.reason:
            self._leave_out(step, step.reason, tool.name)
            return
        package = tool.package or command[0]
        check = DeclaredCheck(
            tool.name, tool.kind, tuple(map(placed, command)), step.origin, tuple(words), tuple(paths), step.folder,
            env={name: placed(value) for name, value in step.env.items() if UNKNOWN not in value and name != "PATH"},
            version=version_of(self.files, package, step, self._installed.get(_job(step), ())),
            requirements=tuple(placed(each) for each in step.requirements if UNKNOWN not in each),
            isolated=step.isolated, services=step.services, hook=step.hook, filter=step.filter, via=step.via,
        )  # fmt: skip
        self.checks.append(check)

    def _leave_out(self, step: Step, reason: str, tool: str = "") -> None:
        command = " ".join((step.script or " ".join(step.words)).split()).replace(UNKNOWN, "<?>").replace(TOP, ".")
        self.left_out.append(LeftOut(command, step.reason or reason, step.origin, tool))


def _deciding(step: Step) -> dict[str, str]:
    if tools.program_of("".join(step.words[:1])) in ("tox", "make") or step.script:
        return step.env
    return {name: value for name, value in step.env.items() if name in ("TOXENV", "NOXSESSION")}


def _job(step: Step) -> tuple[str, str]:
    return (step.position.file, step.position.job) if step.position else ("", step.hook)
