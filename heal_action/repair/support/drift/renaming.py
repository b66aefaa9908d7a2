"""Applies rules to the imports and uses of dotted names in one file."""

import ast
import builtins
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from heal_action.analysis.imports import Import, ImportedName
from heal_action.analysis.references import QualifiedUse, is_only_meaning, prefixes, qualified_uses, uses_of
from heal_action.analysis.scopes import scopes_of
from heal_action.diagnose.removals import lookups, python
from heal_action.diagnose.removals.rules import Rule
from heal_action.edits import templates
from heal_action.edits.name_imports import NameWriter, RequiredImport
from heal_action.project.project import is_test
from heal_action.project.requires_python import oldest_python
from heal_action.project.source import Source
from heal_action.repair import Context
from heal_action.repair.support.drift import getargspec
from heal_action.repair.support.drift.locations import may_run
from heal_action.repair.support.drift.use_edits import UseEdit, with_version_caveat

Rules = Mapping[str, Sequence[Rule]]


class Renamer:
    def __init__(self, context: Context, source: Source, rules: Rules) -> None:
        self._context, self._source, self._rules = context, source, rules

    def use_edits(self) -> Iterator[UseEdit]:
        """An import that fails is repaired together with all its uses, or not at all."""
        failing = list(filter(self._fails, scopes_of(self._source).imports))
        other_uses = (use for use in qualified_uses(self._source) if use.binding not in failing)
        found = (*map(self._edit_import, failing), *map(self._edit_use, other_uses))
        return (use for use in found if use and may_run(self._context, self._source, use.node))

    def _fails(self, imported: ImportedName) -> bool:
        if self._rules_for(imported.loaded):
            return True
        is_affected = any(self._rules_for(use.name) for use in uses_of(self._source, imported))
        is_affected |= imported.loaded in python.ADVICE and imported.loaded in self._rules
        return is_affected and lookups.is_missing(self._context.session, imported.loaded)

    def _rules_for(self, name: str) -> Sequence[Rule]:
        return next((self._rules[prefix] for prefix in prefixes(name) if self._rules.get(prefix)), ())

    def _edit_import(self, imported: ImportedName) -> UseEdit | None:
        uses = uses_of(self._source, imported)
        rename = next((rule for rule in self._rules_for(imported.loaded) if rule.is_rename), None)
        rename = rename or self._module_rename(imported, uses)
        is_private = self._is_private(imported)
        if rename and (imported.is_from or imported.alias.asname or not is_private or not uses):
            new = rename.new + imported.loaded.removeprefix(rename.old)
            keeps_its_name = new.rpartition(".")[2] == imported.local or bool(imported.alias.asname)
            if keeps_its_name or not is_private or not uses or self._wants_fallback(rename):
                return self._import_under_old_name(imported, rename, new)
        parts = list(filter(None, map(self._edit_use, uses)))
        if not is_private or len(parts) < len(uses):
            return None
        return UseEdit(
            self._source,
            imported.statement,
            tuple(rule for part in parts for rule in part.rules) or (Rule(imported.loaded, ""),),
            tuple(edit for part in parts for edit in part.edits),
            tuple(new for part in parts for new in part.imports),
            removed_import=imported,
        )

    def _module_rename(self, imported: ImportedName, uses: Sequence[QualifiedUse]) -> Rule | None:
        """A module whose used names all went to one other module has, for this file, been renamed to it."""
        modules = set()
        for use in uses:
            name = use.links[min(1, len(use.links) - 1)][0]
            rule = next(iter(self._rules_for(name)), None)
            module, _, last = (rule.new if rule and rule.is_rename and not rule.caveat else "").rpartition(".")
            modules.add(module if name == f"{imported.loaded}.{last}" else "")
        is_renamed = imported.alias.asname and len(modules) == 1 and all(modules)
        return Rule(imported.loaded, modules.pop()) if is_renamed else None

    def _is_private(self, imported: ImportedName) -> bool:
        """Whether every use of the name that it binds is in this file, and means this import."""
        return is_only_meaning(self._source, imported) and not self._is_exported(imported)

    def _is_exported(self, imported: ImportedName) -> bool:
        source, name, origin = self._source, imported.local, imported.loaded.rpartition(".")[0]
        if scopes_of(source).home(imported.statement) is not source.tree:
            return False
        stem = re.escape(source.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2])
        use = re.compile(rf"\b{stem}\.{name}\b|from\s+(?:\S*\b{stem}|\.+)\s+import\s*(?:\*|(?:\([^)]*|.*)\b{name}\b)")
        is_listed = "__all__" in source.text and re.search(rf"""['"]{name}['"]""", source.text)
        # A library's module may be named like this file.
        texts = (other.text.replace(f"from {origin} ", "") for other in self._context.project.mentioning(name))
        return bool(is_listed) or any(map(use.search, texts))

    def _import_under_old_name(self, imported: ImportedName, rule: Rule, new: str) -> UseEdit | None:
        source = self._source
        if "." in imported.alias.name and not imported.alias.asname:
            return None
        module, _, name = (f"builtins.{new}" if new in vars(builtins) else new).rpartition(".")
        alias = None if name == imported.local else imported.local
        wanted = Import(module, name, alias) if module else Import(name, None, alias)
        edits = []
        if rule is python.GETARGSPEC:
            parts = [getargspec.result_edits(source, use.root) for use in uses_of(source, imported)]
            edits = [edit for part in parts for edit in part or ()]
            if None in parts or not self._is_private(imported):
                rule = rule._replace(caveat=getargspec.CAVEAT, likely=True)
        fallback = Import.of(*imported) if self._wants_fallback(rule) else None
        rule = rule if fallback else with_version_caveat(self._context, rule)
        required = RequiredImport(wanted, imported.statement, fallback)
        return UseEdit(source, imported.statement, (rule,), tuple(edits), (required,), removed_import=imported)

    def _wants_fallback(self, rule: Rule) -> bool:
        """Whether the old import must stay, in an `except ImportError`, for an older Python."""
        oldest = oldest_python(self._context.project)
        is_plain = rule.is_rename and "." in rule.new and rule.name != python.GETARGSPEC.name
        return bool(oldest and oldest < rule.since) and is_plain and not is_test(self._source.path)

    def _edit_use(self, use: QualifiedUse) -> UseEdit | None:
        for name, node in reversed(use.links):
            # After `import a.b as c`, a rule for `a` applies though the code never writes that name.
            for rule in self._rules_for(name) if node is use.root else self._rules.get(name, ()):
                if rule.name != name and rule.is_rename:
                    rule = rule._replace(old=name, new=rule.new + name.removeprefix(rule.old))
                if rule.name == name and (edited := self._apply(rule, use, node)):
                    return edited
        return None

    def _apply(self, rule: Rule, use: QualifiedUse, node: ast.expr) -> UseEdit | None:
        source = self._source
        if not (matched := templates.match(source, rule.old, node)):
            return None
        writer = NameWriter(source, node, partial(lookups.module_of, self._context.session), use.binding)
        (old_module, _, old), (module, _, new) = rule.old.rpartition("."), rule.new.rpartition(".")
        if use.binding and old_module and self._wants_fallback(rule) and writer.can_import(Import(module, new)):
            fallback = Import(old_module, old, None if old == new else new)
            required = RequiredImport(Import(module, new), use.binding.statement, fallback)
            return UseEdit(source, node, (rule,), (source.replace(node, new),), (required,), use)
        if (edits := templates.rewrite(source, *matched, rule.new, writer.write)) is None:
            return None
        if rule is python.GETARGSPEC:
            result_edits = getargspec.result_edits(source, node)
            rule = rule._replace(caveat=getargspec.CAVEAT, likely=True) if result_edits is None else rule
            edits += tuple(result_edits or ())
        return UseEdit(source, node, (with_version_caveat(self._context, rule),), edits, tuple(writer.imports), use)
