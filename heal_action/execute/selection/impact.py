"""Which parts of the project may behave differently than when a map was made."""

import posixpath
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from heal_action.core.lazy_regex import lazy_regex
from heal_action.execute.selection.contents import TOOL_SETTINGS
from heal_action.execute.selection.outline import MODULE, Outline, Statement, mentions
from heal_action.execute.selection.store import ANYTHING, WHOLE_FILE, Map, Part, bits
from heal_action.project.project import is_test

_TEST_MODULE = lazy_regex(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_CONFIGURATION = lazy_regex(r"(^|/)(conftest\.py|pyproject\.toml:tool|\.env|\.?pytest\.toml|[^/]*\.(cfg|ini))$")
_FOR_PEOPLE_OR_TOOLS = lazy_regex(
    r"\.(mdx?|rst)$|^(docs?|\.github|\.devcontainer|\.vscode|\.claude|\.codex|\.cursor|\.gemini)/|(^|/)(LICEN[SC]E|AUTHORS|CHANGE|NOTICE)[^/]*$"
    r"|(^|/)(\.git[a-z]+|\.[\w-]+(ignore|rc)|\.editorconfig|\.mailmap|CODEOWNERS|MANIFEST\.in|heal\.toml)$"
    r"|(^|/)(\.pre-commit-config|\.readthedocs|\.gitlab-ci|\.?codecov|mkdocs|(docker-)?compose[\w.-]*)\.ya?ml$"
    r"|(^|/)([\w-]+\.)?Dockerfile[^/]*$|(^|/)(requirements([^/]*|/[^/]*)\.(txt|in)|package(-lock)?\.json)$"
    r"|(^|/)(pyproject\.toml|(uv|poetry|pdm|Pipfile)\.lock)$"
)
"""What is installed counts, and not the list of it."""
_READ_BY_PYTHON = lazy_regex(r"\.(html|s?css|m?[jt]sx?|vue|svg|sh|pyi)$")
"""If a test depended on what these hold, the probe would have seen it open them or start a process."""


class Impact:
    def __init__(
        self,
        old: Map,
        files: Mapping[str, str],
        outlines: Mapping[str, Outline],
        earlier_outline: Callable[[str], Outline | None],
    ) -> None:
        self._outlines = outlines
        self._known: dict[str, set[str]] = {}
        for path, name in old.parts:
            self._known.setdefault(path, set()).add(name)
        self._test_files = {test.file for test in old.tests.values()}
        self.changed = sorted({path for path, _ in old.files.items() ^ files.items()})
        self.parts: set[Part] = {ANYTHING}
        self._test_parts: set[Part] = set()
        self.everything = ""
        """Why no test can be left out; empty if some can."""
        for path in self.changed:
            self.parts.add((path, WHOLE_FILE))
            before, after = old.files.get(path), files.get(path)
            if _CONFIGURATION.search(path):
                self._all(f"{path.removesuffix(TOOL_SETTINGS)} changed")
            if not path.endswith(".py"):
                self._data(path, is_edit=bool(before and after))
            elif not ((before and after) or self._is_test_module(path) or self._is_apart(path)):
                self._all(f"{path} {'is new' if after else 'is gone'}")
            else:
                self._code(path, earlier_outline(before) if before else Outline(), exists=bool(after))
        # Running a module is always shared. What that does is judged by its statements.
        shared = bits(old.shared)
        for bit, (path, name) in enumerate(old.parts):
            if (path, name) in self.parts and name != MODULE and shared >> bit & 1:
                what = f"{name} in {path}" if name else "the list of files at the top" if path == "." else path
                self._all("their set-up cannot be followed" if path == "*" else f"any test may depend on {what}")
        self.parts |= self._test_parts

    def _all(self, reason: str) -> None:
        self.everything = self.everything or reason

    def _is_test_module(self, path: str) -> bool:
        return bool(_TEST_MODULE.search(path)) or (path in self._test_files and is_test(path))

    def _is_apart(self, path: str) -> bool:
        """Whether no test loaded anything from its top folder, and no loaded code names that folder or the file."""
        folder = path.partition("/")[0]
        loaded = [each for each in self._known if each.endswith(".py")]
        words = "".join(self._outlines[each].words for each in loaded if each in self._outlines)
        is_used = any(each.partition("/")[0] == folder for each in loaded) or _names_any(words, (folder, _stem(path)))
        return folder != path and not (is_used or is_test(path))

    def _data(self, path: str, *, is_edit: bool) -> None:
        is_inert = not is_test(path) and (
            _FOR_PEOPLE_OR_TOOLS.search(path) or (is_edit and _READ_BY_PYTHON.search(path))
        )
        if not is_inert and not (is_edit and path in self._known):
            self._all(f"nothing shows which tests depend on {path}")

    def _code(self, path: str, old: Outline | None, *, exists: bool) -> None:
        new = self._outlines.get(path) if exists else Outline()
        if path not in self._known and not self._is_test_module(path):
            return  # No test loaded it.
        if old is None or new is None:
            self._all(f"{path} changed")
            return
        bodies = {(body.name, body.digest) for body in old.bodies} ^ {(body.name, body.digest) for body in new.bodies}
        self.parts.update((path, name) for name, _ in bodies)
        if old.statements == new.statements:
            return
        self.parts.add((path, MODULE))
        before, after = Counter(old.statements), Counter(new.statements)
        differing = [*(before - after), *(after - before)]
        if self._is_test_module(path):
            if any(statement.role == "effect" for statement in differing):
                self._all(f"what {path} does on import changed")
            self._whole_test_module(path)
        elif _order(old, differing) != _order(new, differing) or not all(
            self._is_found_by_name(path, statement, old, new) for statement in differing
        ):
            self._all(f"{path} changed outside its functions")
        else:
            for statement in differing:
                self._users(path, statement)

    def _is_found_by_name(self, path: str, statement: Statement, old: Outline, new: Outline) -> bool:
        """Whether only code that names it can notice this statement come, go or change."""
        if statement.role == "import":
            return self._is_plain_import(statement, old, new)
        if statement.role not in ("function", "method"):
            return statement.role == "text"
        in_old, in_new = (any(each.name == statement.name for each in side.statements) for side in (old, new))
        name = statement.name.rpartition(".")[2]
        if (in_old and in_new) or not (in_new or name.startswith("__")):
            return True  # Whoever called it before has run it.
        # A new function that nothing names is there for a framework to find.
        bodies = (body for each in self._outlines.values() for body in each.bodies if body.name != statement.name)
        is_named = any(mentions(body.words, name) for body in bodies)
        return statement.role == "function" and not name.startswith("__") and is_named

    def _is_plain_import(self, statement: Statement, old: Outline, new: Outline) -> bool:
        """One that is there for its name, and neither starts nor stops the loading of a module of the project."""
        module, _, member = statement.digest.partition(":")
        own = old if statement in old.statements else new
        if module == "__future__" or not any(mentions(body.words, statement.name) for body in own.bodies):
            return False
        if module.partition(".")[0] in sys.stdlib_module_names:
            return True
        stems = {_stem(path) for path in self._outlines}
        other = new if own is old else old
        kept = any(each.role == "import" and each.digest.partition(":")[0] == module for each in other.statements)
        target = member if member in stems else "" if kept else module.rpartition(".")[2]
        if target not in stems:
            return bool(member)
        return own is new and all(path in self._known for path in self._outlines if _stem(path) == target)

    def _users(self, owner: str, changed: Statement) -> None:
        """The code that names it without having run it, as a mock or `inspect` does."""
        name, is_local = changed.name.rpartition(".")[2], changed.role in ("import", "text")
        for path, outline in self._outlines.items():
            if path not in self._known:
                continue
            words = outline.words
            if is_local and path != owner and not mentions(words, _stem(owner)):
                continue
            imports = [each for each in outline.statements if each.role == "import"]
            names = {name, *(each.name for each in imports if each.digest.endswith(f":{name}"))}
            has_its_own = any(each.name == name and not mentions(each.words, _stem(owner)) for each in imports)
            is_patched = _names_any(words, ("patch", "setattr"))
            if is_local and path != owner and has_its_own and not is_patched:
                continue
            self.parts.update((path, body.name) for body in outline.bodies if _names_any(body.words, names))
            for statement in outline.statements:
                if statement.role in ("binding", "effect") and _names_any(statement.words, names):
                    if self._is_test_module(path):
                        self._whole_test_module(path)
                    else:
                        self._all(f"{path} uses {name} on import")

    def _whole_test_module(self, path: str) -> None:
        """Its tests, those that use its functions, and the same for the modules that import it."""
        if (path, WHOLE_FILE) in self._test_parts:
            return
        self._test_parts.update((path, name) for name in {WHOLE_FILE, *self._known.get(path, ())})
        stem = _stem(path)
        for other, outline in self._outlines.items():
            imports = (each for each in outline.statements if each.role in ("import", "effect"))
            inner = (body for body in outline.bodies if mentions(body.words, "import"))
            self._test_parts.update((other, body.name) for body in inner if mentions(body.words, stem))
            if other in self._known and any(mentions(each.words, stem) for each in imports):
                if self._is_test_module(other):
                    self._whole_test_module(other)
                else:
                    self._all(f"{other} imports {path}")


def _names_any(words: str, names: Iterable[str]) -> bool:
    return any(mentions(words, name) for name in names)


def _order(outline: Outline, differing: list[Statement]) -> list[Statement]:
    return [each for each in outline.statements if each.role not in ("function", "method") and each not in differing]


def _stem(path: str) -> str:
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))
