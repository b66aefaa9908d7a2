"""A kill, a full disk or a refusal at every call with which a run changes the disk."""

import errno
import itertools
import os
import pathlib
import random
import subprocess
import sys

from heal_action.core.errors import StopError
from heal_action.project import files
from heal_action.state.folder import State
from heal_action.state.journal import Journal, recover

INJECTIONS = 1000
NAMES = ("a.py", "b.py")
KILLED = 77


class Faults:
    """Counts the calls that write, and fails the chosen one. A full disk or a refusal may also last."""

    def __init__(self, kind, at, lasts):
        self.kind, self.at, self.lasts, self.calls = kind, at, lasts, 0

    def strike(self, tear=lambda: None):
        self.calls += 1
        if self.calls == self.at or (self.lasts and self.calls > self.at):
            tear()
            if self.kind == "kill":
                os._exit(KILLED)
            raise OSError(self.kind, os.strerror(self.kind))

    def install(self):
        def guarded(real):
            def call(*arguments, **options):
                self.strike()
                return real(*arguments, **options)

            return call

        for name in ("replace", "utime", "chmod", "mkdir", "unlink"):
            setattr(os, name, guarded(getattr(os, name)))
        os.fsync = guarded(os.fsync)
        real_open = pathlib.Path.open

        def opening(path, mode="r", *rest, **options):
            if "r" in mode:
                return real_open(path, mode, *rest, **options)
            self.strike()
            return TornFile(real_open(path, mode, 0), self)

        pathlib.Path.open = opening


class TornFile:
    def __init__(self, file, faults):
        self.file, self.faults = file, faults

    def write(self, data):
        self.faults.strike(lambda: self.file.write(data[: len(data) // 2]))
        return self.file.write(data)

    def __getattr__(self, name):
        return getattr(self.file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()


def a_run(state, root, versions, faults):
    """What the judge does: try, roll back, try again, and keep; on any error take everything back."""
    journal = Journal(state, state.new_run(), root)
    faults.install()
    try:
        for old, new in itertools.pairwise(versions):
            for name in NAMES:
                journal.write(name, old, new)
        journal.keep()
    except (StopError, OSError):
        journal.take_back()
        return 1
    return 0 if faults.calls < faults.at else 2


def test_no_fault_at_any_write_loses_anything(tmp_path):
    """In a small process of its own, which forks several times as fast."""
    done = subprocess.run([sys.executable, __file__, tmp_path], capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    assert int(done.stdout) >= INJECTIONS


def inject_faults(tmp_path):
    files.REPLACE_PAUSES = (0, 0)
    os.fsync = lambda descriptor: None  # No power is cut here, and it is slow.
    chance, injected = random.Random(1), 0
    while injected < INJECTIONS:
        for kind, lasts in [("kill", False), *itertools.product((errno.ENOSPC, errno.EACCES), (False, True))]:
            original, trial, repaired = (chance.randbytes(chance.randrange(1, 200)) for _ in range(3))
            for at in itertools.count(1):
                root, state = tmp_path / str(injected), State(tmp_path / f"{injected}-state")
                injected += 1
                root.mkdir()
                for name in NAMES:
                    (root / name).write_bytes(original)
                with state.lock(1):
                    if not (child := os.fork()):
                        try:
                            os._exit(a_run(state, root, (original, trial, original, repaired), Faults(kind, at, lasts)))
                        finally:
                            os._exit(99)
                    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                    assert status in (0, 1, 2, KILLED)
                    assert {(root / name).read_bytes() for name in NAMES} <= {original, trial, repaired}
                    recover(state)

                contents = {file.read_bytes() for file in root.iterdir()}
                assert sorted(os.listdir(root)) == list(NAMES)
                # Whole or not at all; and a repair that stays can still be undone.
                if contents != {original}:
                    assert contents == {repaired}, (kind, at, lasts)
                    journal = Journal.open(state, state.run_folders()[0])
                    assert (journal.status, journal.take_back()) == ("kept", [])
                    assert {file.read_bytes() for file in root.iterdir()} == {original}
                if status == 0:
                    assert at > 30
                    break
    return injected


if __name__ == "__main__":
    print(inject_faults(pathlib.Path(sys.argv[1])))
