"""Which commands are known to use nothing that another project's tests might: no port, database, process or file."""

from functools import cached_property

from msgspec import Struct

from heal_action.core.records import Command, CommandRun
from heal_action.execute.cache.accesses import Accesses
from heal_action.project.files import digest
from heal_action.project.project import Project
from heal_action.state import records


class _Stored(Struct):
    commands: set[str] = set()


class Isolation:
    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._path = project.cache / "isolated-commands-1" if project.cache else None
        self.is_wanted = project.is_member or bool(project.other_projects)

    @cached_property
    def _stored(self) -> _Stored:
        return records.load(self._path, _Stored) if self._path else _Stored()

    def holds_for(self, command: Command) -> bool:
        return _name(command) in self._stored.commands

    def learn(self, run: CommandRun, accesses: Accesses) -> None:
        """Any run can show that tests share something. Only one in which all of them passed shows that they do not."""
        known, name = self._stored.commands, _name(run.command)
        ran_all = run.ok and not (run.partial or run.cut or run.unaffected)
        is_isolated = accesses.stays_within(self._root) and (ran_all or name in known)
        if self._path and self.is_wanted and is_isolated != (name in known):
            known ^= {name}
            records.save(self._path, self._stored)


def _name(command: Command) -> str:
    return digest(ascii(command).encode())[:16]
