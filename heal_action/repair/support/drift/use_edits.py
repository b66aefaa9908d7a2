"""A mend is the repair of one use. Many are joined into one `Repair`, with the imports that they need."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from heal_action.core.records import Confidence, Edit, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.removals.usage import Binding, Usage, Use
from heal_action.project import globs
from heal_action.project.diffs import overlap
from heal_action.project.generated import is_generated
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.repair.support.drift.importing import Need, import_edits
from heal_action.repair.support.drift.oldest_python import oldest_python

_RANK = (Confidence.SURE, Confidence.LIKELY, Confidence.GUESS)


@dataclass(frozen=True, eq=False)
class Mend:
    usage: Usage
    node: ast.expr | ast.stmt
    """Where the old code fails."""
    rules: tuple[Rule, ...]
    edits: tuple[Edit, ...] = ()
    needs: tuple[Need, ...] = ()
    replaced: tuple[Use, ...] = ()
    """An import goes when all its uses have."""
    dropped: tuple[Binding, ...] = ()

    @property
    def confidence(self) -> Confidence:
        return weakest(rule.confidence for rule in self.rules)

    @property
    def reshapes_a_test(self) -> bool:
        return is_test(self.usage.source.path) and not all(rule.is_move for rule in self.rules)

    @property
    def names(self) -> set[str]:
        return {rule.name for rule in self.rules}


def weakest(confidences: Iterable[Confidence]) -> Confidence:
    return max(confidences, key=_RANK.index, default=Confidence.SURE)


def as_good_as(mends: Iterable[Mend], confidence: Confidence) -> list[Mend]:
    return [mend for mend in mends if _RANK.index(mend.confidence) <= _RANK.index(confidence)]


def editable(context: Context, words: Iterable[str]) -> Iterator[Source]:
    """The files that hold one of the words, less those that the judge would refuse: one would sink a whole sweep."""
    project, settings = context.project, context.settings
    mention = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b")
    for path in project.python_files:
        forbidden = project.excludes(path) or globs.matches(path, settings.forbidden_paths) or path.endswith(".pyi")
        if forbidden or (settings.allowed_paths and not globs.matches(path, settings.allowed_paths)):
            continue
        source, file = project.readable(path), project.root / path
        if not source or not mention.search(source.text) or is_generated(source, settings):
            continue
        if source.tree and not file.is_symlink() and os.access(file, os.W_OK):
            yield source


def supported(context: Context, rule: Rule) -> Rule:
    """A replacement that an older, supported Python 3 lacks is only a guess."""
    oldest = oldest_python(context.project)
    if oldest and (3, 0) <= oldest < rule.since:
        caveat = "it needs Python {}.{}, and the project supports {}.{}".format(*rule.since, *oldest)
        return rule._replace(caveat=caveat, likely=False)
    return rule


def repair(context: Context, mends: Sequence[Mend], evidence: str, at_best: Confidence = Confidence.SURE) -> Repair:
    by_file: dict[Usage, list[Mend]] = defaultdict(list)
    for mend in mends:
        others = by_file[mend.usage]
        # Of two nested uses, the second waits for the next round.
        if not any(overlap(edit, rival) for other in others for rival in other.edits for edit in mend.edits):
            others.append(mend)
    edits = [edit for usage, group in by_file.items() for edit in _file_edits(usage, group)]
    rules = list(dict.fromkeys(rule for group in by_file.values() for mend in group for rule in mend.rules))
    caveats = "; ".join(dict.fromkeys(rule.caveat for rule in rules if rule.caveat))
    reason = evidence + f" Note that {caveats}." * bool(caveats) + _about_python_2(context, mends)
    confidence = weakest([at_best, *(mend.confidence for mend in mends)])
    return Repair(_summary(rules, len(by_file)), reason, confidence, tuple(dict.fromkeys(edits)))


def _file_edits(usage: Usage, mends: Sequence[Mend]) -> list[Edit]:
    replaced = {use for mend in mends for use in mend.replaced}
    needs = [need for mend in mends for need in mend.needs]
    spent = {use.binding for use in replaced if use.binding and replaced.issuperset(usage.uses_of(use.binding))}
    dropped = {binding for mend in mends for binding in mend.dropped}
    return [*(edit for mend in mends for edit in mend.edits), *import_edits(usage, needs, dropped, spent)]


def _summary(rules: Sequence[Rule], files: int) -> str:
    def shown(text: str) -> str:
        return re.sub(r"\bbuiltins\.|\bself(?=\.)|, \*rest|\*rest(, )?", "", text)

    first, others = rules[0], len({rule.name for rule in rules}) - 1
    summary = f"Replace `{shown(first.old)}` with `{shown(first.new)}`" if first.new else f"Drop `{first.old}`"
    more = f", and {others} more removed name{'s' * (others > 1)}" * bool(others)
    return summary + more + f", in {files} files" * (files > 1)


def _about_python_2(context: Context, mends: Sequence[Mend]) -> str:
    oldest = oldest_python(context.project)
    shipped = [mend for mend in mends if not is_test(mend.usage.source.path)]
    unguarded = [mend for mend in shipped if not any(need.fallback for need in mend.needs)]
    ends_support = oldest and oldest < (3, 0) and any(oldest < rule.since for mend in unguarded for rule in mend.rules)
    return " The project still declares Python 2, on which the new code differs or fails." if ends_support else ""
