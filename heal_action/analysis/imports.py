"""One name that an import statement binds."""

import ast
from typing import NamedTuple

ImportStatement = ast.Import | ast.ImportFrom


class Import(NamedTuple):
    """`import module` or `from module import name`. A relative module keeps its dots."""

    module: str
    name: str | None = None
    alias: str | None = None

    @classmethod
    def of(cls, statement: ImportStatement, alias: ast.alias) -> "Import":
        if isinstance(statement, ast.Import):
            return cls(alias.name, None, alias.asname)
        return cls(origin(statement), alias.name, alias.asname)

    @property
    def bound(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def clause(self) -> str:
        return (self.name or self.module) + (f" as {self.alias}" if self.alias else "")

    def __str__(self) -> str:
        return f"from {self.module} import {self.clause}" if self.name else f"import {self.clause}"


def origin(statement: ast.ImportFrom) -> str:
    return "." * statement.level + (statement.module or "")
