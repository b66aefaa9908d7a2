"""A copy of the repository, for the project's commands that write as they check.

Whatever they do there, to files or to the index, the real tree stays as it is, even if heal is killed.
"""

import os
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from heal_action.core.errors import ToolError
from heal_action.execute import process
from heal_action.execute.session import Session
from heal_action.project.git import REPOSITORY_VARIABLES, Git
from heal_action.project.source import MAX_FILE_BYTES

Writes = dict[str, bytes | None]
"""New contents by the project's paths; None for a deleted file."""
_OTHER_REPOSITORY = dict.fromkeys(REPOSITORY_VARIABLES)
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}


@contextmanager
def copy_of(session: Session) -> Iterator["Scratch"]:
    """Of the tree as it stands, repairs included."""
    with TemporaryDirectory(prefix="heal-", ignore_cleanup_errors=True) as folder:
        try:
            yield Scratch(session, Path(folder).resolve())
        except OSError as error:
            raise ToolError(f"The project could not be copied to {folder}: {error}") from None


class Scratch:
    def __init__(self, session: Session, folder: Path) -> None:
        self._session, project = session, session.project
        self._original = project.git.top if project.git else project.root
        self.top = folder / self._original.name
        self.root = self.top / project.prefix
        self._git = Git(self.top)
        if project.git:
            clone = ("clone", "--quiet", "--shared", "--no-checkout", "--template=", str(self._original), str(self.top))
            Git(folder).run("-c", "protocol.file.allow=always", *clone, env=_OTHER_REPOSITORY)
            names = project.git.names(*_UNTRACKED, "--cached")
            ignored = project.git.names(*_UNTRACKED, "--ignored", "--directory")
        else:
            Git(folder).run("init", "--quiet", str(self.top), env=_OTHER_REPOSITORY)
            names, ignored = project.list_files(), []
        environments = tuple(name.removesuffix("pyvenv.cfg") for name in names if name.endswith("/pyvenv.cfg"))
        own = [name for name in dict.fromkeys(names) if not name.startswith(environments) and not is_cache(name)]
        copied = [name for name in own if self._copy(name)]
        self._stamps = {name: self._stamp(name) for name in copied}
        self._unwatched = {*ignored, *environments, *(name for name in own if name not in self._stamps)}
        for name in (*ignored, *environments):
            self._provide(name.rstrip("/"))
        listing = b"".join(os.fsencode(name) + b"\0" for name in copied)
        self._git.run("update-index", "--add", "-z", "--stdin", stdin=listing, env=_OTHER_REPOSITORY)

    def _copy(self, name: str) -> bool:
        """False for a submodule, and for a file that has been deleted."""
        source, target = self._original / name, self.top / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink() or source.is_file():
            shutil.copy2(source, target, follow_symlinks=False)
            return True
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)
        return False

    def _provide(self, name: str) -> None:
        """What git ignores and a command may need: installed packages, and small files such as local settings."""
        source = self._original / name
        with suppress(OSError):
            if source.name == "node_modules" or (source / "pyvenv.cfg").exists():
                (self.top / name).symlink_to(source, target_is_directory=True)
            elif source.is_file() and source.stat().st_size <= MAX_FILE_BYTES:
                shutil.copy2(source, self.top / name)

    def _stamp(self, name: str) -> tuple[int, int, int] | None:
        with suppress(OSError):
            status = os.lstat(self.top / name)
            return (status.st_size, status.st_mtime_ns, status.st_ctime_ns) if stat.S_ISREG(status.st_mode) else None
        return None

    def run(self, name: str, argv: Sequence[str], folder: str, variables: Mapping[str, str]) -> tuple[int, str]:
        """Its exit status and its redacted output. `name` is the engine whose time limit applies."""
        session = self._session
        engine = session.settings.engines.get(name)
        seconds = (engine and engine.timeout) or session.policy.time_limit or session.budget.remaining / 2
        limits = process.Limits(min(seconds, session.budget.remaining))
        session.results.depends_on(programs=argv[:1])
        done = process.run(argv, self.root / folder, self.variables(variables), limits)
        if done.killed:
            session.budget.check()
            raise ToolError(f"It was stopped at its time limit. Raise `engines.{name}.timeout`.")
        output = session.redact(done.output.replace(str(self.top), str(self._original)))
        session.log.write("execute", name, f"{' '.join(argv[:20])} exited with {done.status}\n{output[-5000:]}")
        return done.status, output

    def variables(self, extra: Mapping[str, str]) -> dict[str, str]:
        interpreter = self._session.interpreter
        variables = {**interpreter.environment, **extra, "NO_COLOR": "1"}
        variables |= {"UV_NO_SYNC": "1", "UV_PYTHON_DOWNLOADS": "never"}
        if "VIRTUAL_ENV" in variables:
            variables["UV_PROJECT_ENVIRONMENT"] = variables["VIRTUAL_ENV"]
        # An editable install would import the original, and a generator would then write beside it.
        inside = (path for path in interpreter.import_path if path.is_relative_to(self._original))
        copies = (self.top / path.relative_to(self._original) for path in inside)
        own = [str(path) for path in copies if path.is_dir() and path.resolve().is_relative_to(self.top)]
        if path := os.pathsep.join(filter(None, [*own, variables.get("PYTHONPATH")])):
            variables["PYTHONPATH"] = path
        return variables

    def writes(self) -> Writes:
        """What now differs from the real tree, within the project."""
        listed = os.fsdecode(self._git.run(*_UNTRACKED, "--cached", env=_OTHER_REPOSITORY)).split("\0")[:-1]
        folders = tuple(f"{name.rstrip('/')}/" for name in self._unwatched)
        changes = self._session.project.git_changes
        prefix, found = self._session.project.prefix, {}
        for name in sorted({*listed, *self._stamps}):
            is_watched = name in self._stamps or not (f"{name}/".startswith(folders) or is_cache(name))
            if is_watched and name.startswith(prefix) and self._stamp(name) != self._stamps.get(name):
                new = _content(self.top / name)
                new = new and new.replace(os.fsencode(self.top), os.fsencode(self._original))
                if new != _content(self._original / name):
                    found[name.removeprefix(prefix)] = new
        ignored = changes.ignored(found) if changes else set()
        return {path: content for path, content in found.items() if path not in ignored}


def is_cache(name: str) -> bool:
    return not _CACHES.isdisjoint(name.split("/"))


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None
