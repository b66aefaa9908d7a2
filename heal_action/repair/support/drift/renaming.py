"""Mends a file's uses of dotted names, given the rules for them."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from heal_action.analysis.imports import Import
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals import live, python
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.removals.usage import Binding, Usage, Use, prefixes
from heal_action.project.project import is_test
from heal_action.repair.support.drift import reshaping, templates
from heal_action.repair.support.drift.importing import Need, Speller
from heal_action.repair.support.drift.oldest_python import oldest_python
from heal_action.repair.support.drift.use_edits import Mend, supported

_UNSEEN_READERS = (
    "its result has seven fields, and calls `keywords` `varkw`, which matters if code elsewhere reads them"
)


class Renamer:
    def __init__(self, context: Context, usage: Usage, rules: Mapping[str, Sequence[Rule]]) -> None:
        self._context, self._usage, self._rules = context, usage, rules

    def mends(self) -> Iterator[Mend]:
        """An import that fails is mended together with all its uses, or not at all."""
        usage = self._usage
        failing = [each for each in usage.bindings if self._fails(each)]
        yield from filter(None, map(self._import, failing))
        yield from filter(None, (self._use(use) for use in usage.uses if use.binding not in failing))

    def _fails(self, binding: Binding) -> bool:
        if self._rules_for(binding.loaded):
            return True
        is_wanted = any(self._rules_for(use.name) for use in self._usage.uses_of(binding))
        is_wanted |= binding.loaded in python.ADVICE and binding.loaded in self._rules
        return is_wanted and live.is_gone(self._context.session, binding.loaded)

    def _rules_for(self, name: str) -> Sequence[Rule]:
        return next((self._rules[each] for each in prefixes(name) if self._rules.get(each)), ())

    def _import(self, binding: Binding) -> Mend | None:
        usage, uses = self._usage, self._usage.uses_of(binding)
        move = next((rule for rule in self._rules_for(binding.loaded) if rule.is_move), None)
        move = move or self._common_move(binding, uses)
        is_private = usage.is_sole(binding) and not self._is_exported(binding)
        if move and (binding.is_from or binding.alias.asname or not is_private or not uses):
            new = move.new + binding.loaded.removeprefix(move.old)
            keeps_its_name = new.rpartition(".")[2] == binding.local or bool(binding.alias.asname)
            if keeps_its_name or not is_private or not uses or self._wants_fallback(move):
                return self._aliased(binding, move, new)
        parts = [self._use(use) for use in uses]
        if not is_private or None in parts:
            return None
        mends = [part for part in parts if part]
        return Mend(
            usage,
            binding.statement,
            tuple(rule for mend in mends for rule in mend.rules) or (Rule(binding.loaded, ""),),
            tuple(edit for mend in mends for edit in mend.edits),
            tuple(need for mend in mends for need in mend.needs),
            dropped=(binding,),
        )

    def _common_move(self, binding: Binding, uses: Sequence[Use]) -> Rule | None:
        """A module whose used names all went to one other module has, for this file, moved there."""
        homes = set()
        for use in uses:
            name = use.links[min(1, len(use.links) - 1)][0]
            rule = next(iter(self._rules_for(name)), None)
            home, _, last = rule.new.rpartition(".") if rule and rule.is_move and not rule.caveat else ("", "", "")
            homes.add(home if name == f"{binding.loaded}.{last}" else "")
        return Rule(binding.loaded, homes.pop()) if binding.alias.asname and len(homes) == 1 and all(homes) else None

    def _is_exported(self, binding: Binding) -> bool:
        usage, name = self._usage, binding.local
        if usage.scope(binding.statement) is not usage.tree:
            return False
        stem = re.escape(usage.source.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2])
        taken = re.compile(rf"\b{stem}\.{name}\b|from\s+(?:\S*\b{stem}|\.+)\s+import\s*(?:\*|(?:\([^)]*|.*)\b{name}\b)")
        is_listed = "__all__" in usage.source.text and re.search(rf"""['"]{name}['"]""", usage.source.text)
        return bool(is_listed) or any(taken.search(each.text) for each in self._context.project.mentioning(name))

    def _aliased(self, binding: Binding, rule: Rule, new: str) -> Mend | None:
        """The import changes, and the name that it binds stays."""
        usage = self._usage
        if "." in binding.alias.name and not binding.alias.asname:
            return None
        is_module = rule.new.partition(".")[0] not in vars(__import__("builtins")) and "." not in new
        module, _, name = (new if "." in new or is_module else f"builtins.{new}").rpartition(".")
        wanted = Import(module, name) if module else Import(name)
        wanted = wanted._replace(alias=None if name == binding.local else binding.local)
        edits = []
        if rule is python.ARGUMENT_SPEC:
            readers = [reshaping.argument_spec_edits(usage, use.root) for use in usage.uses_of(binding)]
            edits = [edit for each in readers for edit in each or ()]
            if None in readers or not usage.is_sole(binding) or self._is_exported(binding):
                rule = rule._replace(caveat=_UNSEEN_READERS, likely=True)
        fallback = Import.of(*binding) if self._wants_fallback(rule) else None
        rule = rule if fallback else supported(self._context, rule)
        need = Need(wanted, binding.statement, fallback)
        return Mend(usage, binding.statement, (rule,), tuple(edits), (need,), dropped=(binding,))

    def _wants_fallback(self, rule: Rule) -> bool:
        oldest = oldest_python(self._context.project)
        is_plain = rule.is_move and "." in rule.new and rule.name != python.ARGUMENT_SPEC.name
        return bool(oldest and oldest < rule.since) and is_plain and not is_test(self._usage.source.path)

    def _use(self, use: Use) -> Mend | None:
        for name, node in reversed(use.links):
            # Below `import a.b as c`, the name of the rule may be shorter than any that the code spells.
            for rule in self._rules_for(name) if node is use.root else self._rules.get(name, ()):
                if rule.name != name:
                    rule = rule._replace(old=name, new=rule.new + name.removeprefix(rule.old)) if rule.is_move else rule
                if rule.name == name and (mend := self._by_rule(use, node, rule)):
                    return mend
        return None

    def _by_rule(self, use: Use, node: ast.expr, rule: Rule) -> Mend | None:
        usage = self._usage
        if rule is python.COROUTINE:
            converted = reshaping.coroutine_edits(usage, node)
            return (
                Mend(usage, node, (supported(self._context, rule),), tuple(converted), (), (use,))
                if converted
                else None
            )
        if not (matched := templates.match(usage, rule.old, node)):
            return None
        speller = Speller(self._context.session, usage, node, use.binding)
        if use.binding and (mend := self._with_fallback(use, use.binding, node, rule, speller)):
            return mend
        if (edits := templates.rewrite(usage, *matched, rule.new, speller)) is None:
            return None
        if rule is python.ARGUMENT_SPEC:
            readers = reshaping.argument_spec_edits(usage, node)
            rule = rule._replace(caveat=_UNSEEN_READERS, likely=True) if readers is None else rule
            edits += tuple(readers or ())
        return Mend(usage, node, (supported(self._context, rule),), edits, tuple(speller.needs), (use,))

    def _with_fallback(self, use: Use, binding: Binding, node: ast.expr, rule: Rule, speller: Speller) -> Mend | None:
        (old_module, _, old), (module, _, name) = rule.old.rpartition("."), rule.new.rpartition(".")
        wanted = Import(module, name)
        if not (old_module and self._wants_fallback(rule) and speller.is_free(wanted)):
            return None
        need = Need(wanted, binding.statement, Import(old_module, old, None if old == name else name))
        return Mend(self._usage, node, (rule,), (self._usage.source.replace(node, name),), (need,), (use,))
