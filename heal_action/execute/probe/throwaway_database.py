"""Runs Django's or Alembic's command line with each database replaced by an empty SQLite one.

Arguments: a folder that is thrown away afterwards, the copy of the project, `manage.py` or a module, and its own.
"""

import os
import runpy
import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def _redirect_django(folder: Path, project: Path) -> None:
    settings_class = import_module("django.conf").Settings
    load = settings_class.__init__

    def load_and_redirect(self: Any, module: str) -> None:
        load(self, module)
        self.DATABASES = {
            alias: {"ENGINE": "django.db.backends.sqlite3", "NAME": str(folder / f"{number}.sqlite3")}
            for number, alias in enumerate(self.DATABASES or ["default"])
        }

    def refuse_other_migrations(event: str, arguments: Any) -> None:
        # makemigrations also writes for an installed app whose own migrations are behind.
        is_write = event == "os.mkdir" or (event == "open" and "w" in str(arguments[1]))
        if is_write and isinstance(arguments[0], (str, Path)):
            path = Path(arguments[0]).resolve()
            if "migrations" in path.parts and "__pycache__" not in path.parts and project not in path.parents:
                sys.exit(f"Error: it would write {path}, which is outside the project.")

    settings_class.__init__ = load_and_redirect
    sys.addaudithook(refuse_other_migrations)


def _redirect_sqlalchemy(folder: Path) -> None:
    modules: list[Any] = [import_module(f"sqlalchemy{name}") for name in ("", ".engine", ".engine.create")]
    create = modules[0].create_engine

    def create_engine(url: object, **options: Any) -> Any:
        if options.get("_is_async"):
            return create(f"sqlite+aiosqlite:///{folder / 'alembic.sqlite3'}", _is_async=True)
        return create(f"sqlite:///{folder / 'alembic.sqlite3'}")

    for module in modules:
        module.create_engine = create_engine


def main() -> None:
    folder, project, program = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    sys.argv = sys.argv[3:]
    is_script = program.endswith(".py")
    sys.path[0] = os.path.dirname(os.path.abspath(program)) if is_script else os.getcwd()
    if program == "alembic":
        _redirect_sqlalchemy(folder)
    else:
        _redirect_django(folder, project)
    if is_script:
        runpy.run_path(program, run_name="__main__")
    else:
        runpy.run_module(program, run_name="__main__")


if __name__ == "__main__":
    main()
