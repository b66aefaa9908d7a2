"""Records what each test uses: functions, files and other processes.

A use is `PATH:LINE`, with a function's first line, 0 for running the module, or nothing for the whole file. What may
outlive a test, such as the result of an import or of a cached function, is also recorded as shared by all tests. What a
function keeps on an object counts for each later test that calls one of the functions that read it.
"""

from __future__ import annotations

import os
import re
import sys
import time
from _thread import get_ident
from types import CodeType, FrameType
from typing import Any

from . import calls, channel
from .accesses import SPAWNS

ANYTHING = "*:"
"""Used by a test that cannot be followed, such as one that starts a process."""
MAX_REARMS = 8
MAX_CALLS_HEARD = 100

_READS = {"open", "sqlite3.connect", "os.listdir", "os.scandir"}
_EVENTS = frozenset({"exec", "import", *SPAWNS, *_READS})
_SYSTEM_QUERY = re.compile(r"(\S*/)?(uname|ldconfig|lscpu|sysctl|fc-list|file|gcc|ld|objdump|ver)\b")
_LOADERS = re.compile(r"zipimport|[/\\](linecache\.py|_pytest[/\\]|unittest[/\\]loader|coverage[/\\])")
_NOT_SOURCES = re.compile(r"(^|/)(\.git|__pycache__|site-packages|\.hypothesis|[^/]*\.(egg|dist)-info)(/|$)")
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_INSTALLED = tuple(
    {os.path.join(prefix, "lib", "python") for prefix in (sys.prefix, sys.base_prefix)} | {_STANDARD_LIBRARY}
)
_TOP = os.path.join(channel.request["usage"]["top"], "")
_CACHING: dict[str, dict[int, list[int]]] = {
    path: dict(functions) for path, functions in channel.request["usage"]["caching"].items()
}
# Bound now, because tests replace these.
_abspath, _realpath, _fsdecode, _getframe = os.path.abspath, os.path.realpath, os.fsdecode, sys._getframe
_clock = time.monotonic


class Recorder:
    def __init__(self) -> None:
        self._shared: set[str] = set()
        self._sent: set[str] = set()
        self._kept: dict[tuple[str, int], tuple[set[str], set[str]]] = {}
        """For each function that keeps a result on an object: its readers, and all that was used to make the result."""
        self._used = self._shared
        self._test_file = ""
        self._since = 0.0
        self._paths: dict[str, str] = {}
        self._watched: dict[str, str] = {}
        self._modules: set[str] = set()
        self._threads: set[int] = set()
        """Those that may be inside an import or a caching function."""
        self._rearms: dict[str, int] = {}
        self._heard: dict[str, int] = {}
        tool = calls.claim_tool()
        self._calls: calls.Monitor | calls.Tracer = (
            calls.Tracer(self._on_call, _is_traced) if tool is None else calls.Monitor(tool, self._on_call)
        )
        on_event = self._on_event

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS:
                try:
                    on_event(event, arguments)
                except Exception:  # Tests replace all sorts of things, and must not fail for it.
                    self._used.add(ANYTHING)

        sys.addaudithook(audit)

    def switch(self, used: set[str] | None, test_file: str | None = None) -> set[str]:
        """From now on uses go to `used`, or are shared. Returns where they went until now."""
        before, self._since = self._used, self._since or _clock()
        children = getattr(sys.modules.get("multiprocessing.process"), "_children", None)
        if not self._calls.rearm() or children:
            before.add(ANYTHING)
        self._used = self._shared if used is None else used
        self._test_file = self._test_file if test_file is None else test_file
        self._heard.clear()
        self._follow_multiprocessing()
        return before

    def send(self, test: str, used: set[str]) -> None:
        """The time since the last call counts as this test's."""
        if len(sys.modules) != len(self._modules):
            self._add_unwatched_modules()
        self._shared |= self._with_kept(self._shared)
        if len(self._shared) > len(self._sent):
            new = self._shared - self._sent
            self._sent |= new
            channel.send("used", "", "\0".join(new), 0)
        since, self._since = self._since, _clock()
        channel.send("used", test, "\0".join(self._with_kept(used)), self._since - since)

    def _with_kept(self, used: set[str]) -> set[str]:
        used, size = set(used), 0
        while len(used) > size:
            size = len(used)
            used.update(*(uses for readers, uses in list(self._kept.values()) if not readers.isdisjoint(used)))
        return used

    def _add(self, use: str, *, shared: bool = False) -> None:
        self._used.add(use)
        if shared:
            self._shared.add(use)
        elif self._threads:
            for uses in self._outlasting():
                uses.add(use)

    def _on_call(self, code: CodeType) -> bool:
        path, line = self._watched.get(code.co_filename), code.co_firstlineno
        if not path:
            return False
        is_module = code.co_name == "<module>"
        use = f"{path}:{0 if is_module else line}"
        if not is_module and line not in _CACHING.get(path, ()):
            if use not in self._used or (self._threads and use not in self._shared):
                self._add(use)
            return False
        self._threads.add(get_ident())
        self._add(use, shared=is_module or not _CACHING[path][line])
        self._rearms[use] = self._rearms.get(use, 0) + 1
        # What it calls may have reported already.
        if self._rearms[use] <= MAX_REARMS and not self._calls.rearm():
            self._used.add(ANYTHING)
        self._heard[use] = self._heard.get(use, 0) + 1
        return self._heard[use] < MAX_CALLS_HEARD

    def _outlasting(self) -> list[set[str]]:
        """The uses of each import and caching function that is running."""
        found = []
        frame: FrameType | None = _getframe() if get_ident() in self._threads else None
        while frame:
            code = frame.f_code
            if path := self._watched.get(code.co_filename):
                is_import = code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__"
                lines = None if code.co_name == "<module>" else _CACHING[path].get(code.co_firstlineno)
                if is_import or lines == []:
                    return [self._shared]
                if lines:
                    if (key := (path, code.co_firstlineno)) not in self._kept:
                        self._kept[key] = {f"{path}:{line}" for line in lines}, set()
                    found.append(self._kept[key][1])
            frame = frame.f_back
        if not found:
            self._threads.discard(get_ident())
        return found

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            name = getattr(arguments[0], "co_filename", "")
            if name.endswith(".py") and (path := self._path(name)) in _CACHING:
                self._watched[name] = path
                self._calls.watch(arguments[0])
        elif event == "import":
            if arguments[0].startswith("multiprocessing.popen_"):
                self._add(ANYTHING)
        elif event in SPAWNS:
            program = _fsdecode(arguments[0]) if arguments and isinstance(arguments[0], (str, bytes)) else ""
            asks_version = self._used is self._shared and os.path.basename(program) == "git"
            if not (asks_version or _SYSTEM_QUERY.match(program)):
                self._add(ANYTHING)
        elif not isinstance(arguments[0], int) and not (event == "open" and arguments[2] & os.O_WRONLY):
            self._on_read(self._path(_fsdecode(arguments[0] or ".")), is_file=event == "open")

    def _on_read(self, path: str, *, is_file: bool) -> None:
        frame: FrameType | None = _getframe(3) if path else None
        is_data = is_file and not path.endswith(".py")  # `pkgutil.get_data` reads it through the import system.
        while frame and not _LOADERS.search(name := frame.f_code.co_filename):
            if "importlib._bootstrap" in name and not is_data:
                return
            if "site-packages" in name or not name.startswith((_STANDARD_LIBRARY, "<frozen")):
                # Any code but the test's own may keep what it read.
                is_own = self._path(name) == self._test_file or self._follows_templates(name)
                self._add(f"{path}:", shared=not is_own)
                return
            frame = frame.f_back

    def _path(self, name: str) -> str:
        """As heal names it; empty if it is no source of the repository."""
        name = _abspath(name)
        if name not in self._paths:
            real = "" if name.startswith(_INSTALLED) else _realpath(name)
            path = channel.relative(real) if os.path.join(real, "").startswith(_TOP) else ""
            self._paths[name] = "" if _NOT_SOURCES.search(path) else path
        return self._paths[name]

    def _add_unwatched_modules(self) -> None:
        """Extensions, ignored files and the code of neighbouring projects count as a whole."""
        modules, watched = dict(sys.modules), set(self._watched.values())
        for name in modules.keys() - self._modules:
            try:
                file = object.__getattribute__(modules[name], "__dict__").get("__file__")  # Wakes no lazy module.
            except AttributeError:
                continue
            if isinstance(file, str) and not file.startswith(_INSTALLED) and "site-packages" not in file:
                is_linked = file.startswith(tuple(channel.request["usage"]["linked"]))
                path = self._path(file) or (channel.relative(file) if is_linked else "")
                if path and path not in watched:
                    self._shared.add(f"{path}:")
        self._modules = set(modules)

    def _follow_multiprocessing(self) -> None:
        """It starts processes without an audit event."""
        process = getattr(sys.modules.get("multiprocessing.process"), "BaseProcess", None)
        if process and not hasattr(process.start, "heal"):
            original = process.start

            def start(instance: Any) -> Any:
                self._add(ANYTHING)
                return original(instance)

            vars(start)["heal"] = True
            process.start = start

    def _follows_templates(self, reader: str) -> bool:
        """Django reads a template once, so each later use is taken from its cache of templates."""
        if not reader.replace(os.sep, "/").endswith("django/template/loaders/filesystem.py"):
            return False
        loader = getattr(sys.modules.get("django.template.loaders.cached"), "Loader", None)
        if loader and not hasattr(loader.get_template, "heal"):
            original = loader.get_template

            def get_template(instance: Any, *arguments: Any, **named: Any) -> Any:
                template = original(instance, *arguments, **named)
                if path := self._path(str(template.origin.name)):
                    self._add(f"{path}:")
                return template

            vars(get_template)["heal"] = True
            loader.get_template = get_template
        return True


def _is_traced() -> bool:
    """Whether something else has the trace function, or may take it."""
    may_measure = channel.request["coverage"] and ("pytest_cov" in sys.modules or "coverage" in sys.modules)
    return bool(channel.request["watch"] or may_measure or sys.gettrace())


recorder = Recorder()
