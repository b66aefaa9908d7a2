"""What heal does when an agent starts, edits a file, and is about to stop."""

import os
from contextlib import chdir
from pathlib import Path

from msgspec.structs import replace

from heal_action.agents.protocol import Event, Reply
from heal_action.agents.sessions import Memory, remembered
from heal_action.core.errors import HealError
from heal_action.core.report import ErrorRecord, Report
from heal_action.core.settings import Mode, Scope, Settings
from heal_action.project import settings_file, snapshots
from heal_action.project.files import digest
from heal_action.project.git import Git
from heal_action.project.project import Project
from heal_action.project.source import PYTHON_SUFFIXES, read_start
from heal_action.state.folder import State

STOP_SECONDS = 600
"""The limit that `heal init` gives the hook. The other times fit into it."""
RUN_SECONDS, TEST_SECONDS, SEARCH_SECONDS = 540, 240, 30
MAX_RETURNS = 4


def start(event: Event) -> Reply:
    """It also fires when a session is resumed or compacted, and the first starting point then stays."""
    project = Project(_root(event), Scope())
    with remembered(State.of(project.root, project.git), event.session, STOP_SECONDS) as memory:
        memory.base = memory.base or snapshots.commit(project)
    return {}


def edit(event: Event) -> Reply:
    """A change in progress is not a fault, so only a file that does not compile is mentioned."""
    files = [Path(os.path.abspath(event.folders[0] / name)) for name in event.edited if name.endswith(PYTHON_SUFFIXES)]
    if not (suspects := [file for file in files if file.is_file() and not _compiles(file)]):
        return {}
    from heal_action.engine import run
    from heal_action.output import messages

    root = _root(event)
    paths = tuple(str(file) for file in suspects if file.resolve().is_relative_to(root))
    with remembered(State.of(root, Git.discover(root)), event.session, STOP_SECONDS) as memory:
        earlier, memory.edit = memory.edit, digest(repr([(each, os.stat(each).st_mtime_ns) for each in paths]).encode())
    if not paths or earlier == memory.edit:
        return {}
    # The project's Python may know syntax that heal's own does not.
    settings = replace(_settings(root), no_run=True, no_healing=True, only=("syntax",), skip=())
    errors = run.heal(Scope(paths), settings, root).report.remaining
    lines = [f"{messages.place(each)} does not compile: {each.message}" for each in errors if each.family == "syntax"]
    return event.context("\n".join(["heal:", *lines])) if lines else {}


def stop(event: Event) -> Reply:
    if not event.is_finished:
        return {}
    root = _root(event)
    if not (git := Git.discover(root)):
        raise HealError("Outside a git repository heal cannot tell what the agent changed, so nothing was checked.")
    with chdir(root), remembered(State.of(root, git), event.session, STOP_SECONDS) as memory:
        memory.base = git.commit_id(memory.base or "HEAD") or git.commit_id("HEAD")
        memory.returns *= event.was_sent_back
        scope, settings = Scope(base=memory.base), _settings(root)
        project = Project(root, scope, settings.exclude)
        if not project.changes or snapshots.fingerprint(project) == memory.checked:
            verdict, memory.verdict = (memory.verdict, "") if event.was_sent_back else ("", memory.verdict)
            return event.at_stop("", verdict if project.changes else "")
        from heal_action.engine import min_changes, run
        from heal_action.output import finish

        if min_changes.reason_to_skip(scope, settings, root):
            return {}
        finish.store(result := run.heal(scope, settings, root), settings)
        memory.checked = snapshots.fingerprint(Project(root, scope, settings.exclude))
        return _verdict(event, memory, result.report, git.query("merge-base", memory.base, "HEAD")[:12] or "HEAD")


def _verdict(event: Event, memory: Memory, report: Report, since: str) -> Reply:
    from heal_action.agents import messages
    from heal_action.verify.weakening import SOURCE

    weakened = [each for each in report.advice if each.source == SOURCE and _key(each) not in memory.told]
    has_news = any(_key(error) not in memory.told for error in report.remaining)
    # A problem that was cured, and comes back later, is news again.
    memory.told = {key for key in memory.told if key.startswith(SOURCE)}
    memory.told.update(map(_key, [*weakened, *report.remaining]))
    memory.verdict = "" if report.green else messages.verdict(report, since)
    text = messages.for_agent(report, report.remaining if has_news else (), weakened, since)
    if memory.returns >= MAX_RETURNS:
        text = ""
    memory.returns += bool(text)
    return event.at_stop(text, messages.for_user(report, weakened, since))


def _key(error: ErrorRecord) -> str:
    return f"{error.source} {error.id}"


def _root(event: Event) -> Path:
    """Of the first of the agent's folders that is in a repository."""
    if not (folders := [folder.resolve() for folder in event.folders if folder.is_dir()]):
        raise HealError(f"The agent's folder {event.folders[0]} does not exist, so nothing was checked.")
    git = next(filter(None, map(Git.discover, folders)), None)
    # The agent may have changed to a subfolder since it began.
    return git.top if git else settings_file.find_root(folders[0])


def _settings(root: Path) -> Settings:
    own = settings_file.load(settings_file.locate(root))
    return replace(
        own,
        mode=Mode.AGENT,
        apply_suggestions=False,
        format="json",
        verbose=False,
        hook_time=max(own.hook_time, TEST_SECONDS),
        search_time=min(own.search_time, SEARCH_SECONDS),
        max_time=min(own.max_time, RUN_SECONDS),
    )


def _compiles(file: Path) -> bool:
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            compile(read_start(file), file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
