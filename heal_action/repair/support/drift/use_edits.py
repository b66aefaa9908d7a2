"""The edit of one use of an outdated name, and joining many of them into one `Repair` with their imports."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from heal_action.analysis.imports import ImportedName
from heal_action.analysis.references import QualifiedUse, uses_of
from heal_action.core.evidence import weakest
from heal_action.diagnose.removals.rules import Rule
from heal_action.edits.name_imports import RequiredImport, import_edits
from heal_action.project.diffs import overlap
from heal_action.project.project import is_test
from heal_action.project.requires_python import oldest_python
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Edit, Evidence, Repair
from heal_action.repair.support.drift import lower_bounds

_REMOVED = Evidence(Basis.DOCUMENTED)


@dataclass(frozen=True, eq=False)
class UseEdit:
    source: Source
    node: ast.expr | ast.stmt
    """Where the old code fails."""
    rules: tuple[Rule, ...]
    edits: tuple[Edit, ...] = ()
    imports: tuple[RequiredImport, ...] = ()
    replaced: QualifiedUse | None = None
    """An import is removed when all its uses have been replaced."""
    removed_import: ImportedName | None = None

    @property
    def evidence(self) -> Evidence:
        return weakest(rule.evidence for rule in self.rules)

    @property
    def rewrites_test_call(self) -> bool:
        """It does more than a rename in a test file, which the judge may refuse."""
        return is_test(self.source.path) and not all(rule.is_rename for rule in self.rules)

    @property
    def old_names(self) -> set[str]:
        return {rule.name for rule in self.rules}


def with_version_caveat(context: Context, rule: Rule) -> Rule:
    """A replacement that an older, supported Python 3 lacks is only a guess."""
    oldest = oldest_python(context.project)
    if oldest and (3, 0) <= oldest < rule.since:
        caveat = "it needs Python {}.{}, and the project supports {}.{}".format(*rule.since, *oldest)
        return rule._replace(caveat=caveat, likely=False)
    return rule


def combine(context: Context, uses: Sequence[UseEdit], reason: str, at_best: Evidence = _REMOVED) -> Repair:
    by_file: dict[Source, list[UseEdit]] = defaultdict(list)
    for use in uses:
        accepted = by_file[use.source]
        # Of two nested uses, the second waits for the next round.
        if not any(overlap(edit, earlier) for other in accepted for earlier in other.edits for edit in use.edits):
            accepted.append(use)
    edits = [edit for source, group in by_file.items() for edit in _file_edits(source, group)]
    rules = list(dict.fromkeys(rule for group in by_file.values() for use in group for rule in use.rules))
    caveats = "; ".join(dict.fromkeys(rule.caveat for rule in rules if rule.caveat))
    reason += "".join(f" {each}" for each in list(dict.fromkeys(rule.reason for rule in rules if rule.reason))[:3])
    bounds, advice = lower_bounds.needed(context, rules)
    edits += bounds
    reason += advice + (f" Note that {caveats}." if caveats else "") + _python_2_note(context, uses)
    evidence = weakest([*(use.evidence for use in uses), at_best])
    return Repair(_summary(rules, len(by_file)), reason, evidence, tuple(dict.fromkeys(edits)))


def _file_edits(source: Source, uses: Sequence[UseEdit]) -> list[Edit]:
    replaced = {use.replaced for use in uses if use.replaced}
    old_imports = {old.binding for old in replaced if old.binding}
    unused = {imported for imported in old_imports if replaced.issuperset(uses_of(source, imported))}
    required = [new for use in uses for new in use.imports]
    removed = {use.removed_import for use in uses if use.removed_import}
    return [*(edit for use in uses for edit in use.edits), *import_edits(source, required, removed, unused)]


def _summary(rules: Sequence[Rule], files: int) -> str:
    first, others = rules[0], len({rule.name for rule in rules}) - 1
    old, new = (re.sub(r"\bbuiltins\.|\bself(?=\.)|, \*rest|\*rest(, )?", "", side) for side in (first.old, first.new))
    summary = f"Replace `{old}` with `{new}`" if new else f"Remove the import of `{old}`"
    if others:
        summary += f", and {others} more removed name{'s' * (others > 1)}"
    return f"{summary}, in {files} files" if files > 1 else summary


def _python_2_note(context: Context, uses: Sequence[UseEdit]) -> str:
    oldest = oldest_python(context.project)
    shipped = [use for use in uses if not is_test(use.source.path)]
    unguarded = [use for use in shipped if not any(new.fallback for new in use.imports)]
    ends_support = oldest and oldest < (3, 0) and any(oldest < rule.since for use in unguarded for rule in use.rules)
    return " The project still declares Python 2, on which the new code differs or fails." if ends_support else ""
