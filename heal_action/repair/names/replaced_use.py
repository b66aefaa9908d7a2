"""Replaces the uses of a name that the change removed, and did not simply rename."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.changes import shapes
from heal_action.analysis.changes.examples import Example, examples_at
from heal_action.analysis.changes.function_uses import Use
from heal_action.analysis.changes.lost_uses import former_uses, global_references
from heal_action.analysis.changes.records import LostName, ModuleRemoved, NameChange, Replaced
from heal_action.analysis.changes.relocations import Relocation, relocation_of
from heal_action.analysis.module_paths import leaf, stem_of
from heal_action.analysis.references import Form, Reference
from heal_action.analysis.syntax_tree import Function, identifier, is_docstring
from heal_action.core.memo import memoize
from heal_action.edits.rebinding import in_entry_points
from heal_action.project.project import is_test
from heal_action.repair import Confidence, Context, Edit, Finding, Repair, Tier, Trait, repairer
from heal_action.repair.support.names import follow_ups, replacements
from heal_action.repair.support.names.follow_ups import UseEdit
from heal_action.repair.support.names.missing import lost_names_behind, member_uses
from heal_action.repair.support.names.queries import changes, codebase, parsed, quoted
from heal_action.repair.support.names.removed_features import dropped

MAX_EXAMPLES = 30
MIN_MOVED_TOKENS = 6


@repairer("names.replaced-use", tier=Tier.EXAMPLE, mechanical=True, traits=(Trait.FOLLOW_UP,))
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    groups = [[lost] for lost in dict.fromkeys(lost_names_behind(finding, context))]
    # The import of a deleted module can go only when all that is taken from it has been replaced.
    groups = [group] if (group := _of_deleted_module(finding, context)) else groups
    for group in groups:
        if group := [lost for lost in group if (lost.is_global or lost.owner) and not _is_only_renamed(context, lost)]:
            labels = quoted(".".join((*lost.old.qualified, lost.name)) for lost in group)
            reason = f"The change removed {'them' if group[1:] else 'it'} from {group[0].old.source.path}."
            found = [each for lost in group for each in _edits(context, lost)]
            stale = [lost.name for lost in group if lost.is_global]
            yield from follow_ups.gathered(context, finding, f"Finish replacing {labels}", reason, found, stale)


def _of_deleted_module(finding: Finding, context: Context) -> list[NameChange]:
    base, source = codebase(context), parsed(context, finding.path)
    paths = (each.path for each in changes(context).modules if isinstance(each, ModuleRemoved))
    stems = [stem_of(path) for path in paths if leaf(stem_of(path)) == finding.name.rpartition(".")[2]]
    lost = (each for each in changes(context).names() if each.old_stem in stems and each.is_global) if stems else ()
    return [each for each in lost if source and any(global_references(base, base.now, source, each))]


def _is_only_renamed(context: Context, lost: LostName) -> bool:
    """It has a successor, and the author's own edits do no more than name that."""
    if not isinstance(lost, Replaced):
        return False
    examples = _examples(context, lost)
    if lost.confidence is not Confidence.GUESS or examples:
        return all(identifier(each.after) == lost.new_name for each in examples) or lost.is_identical
    return not relocation_of(codebase(context), changes(context), lost)


@memoize
def _examples(context: Context, lost: LostName) -> list[Example]:
    files = ((old, new) for old, new in changes(context).edited_files if lost.name in old.text)
    found = [
        each
        for old, new in files
        for use in former_uses(codebase(context), old, lost)
        for each in examples_at(old, use, new)
    ]
    return sorted(found, key=lambda each: is_test(each.new.path))[:MAX_EXAMPLES]


@memoize
def _edits(context: Context, lost: LostName) -> list[UseEdit]:
    base, found = codebase(context), []
    moved = relocation_of(base, changes(context), lost)
    is_deliberate = _lost_other_uses(context, lost)
    members = member_uses(context, lost, lost.owner) if lost.owner else None
    for source in base.editable([lost.name]):
        references = [] if members else list(global_references(base, base.now, source, lost))
        reads = [Use(source, each.node) for each in references if isinstance(each.node, ast.Name | ast.Attribute)]
        for use in members.uses_in(source) if members else reads:
            edit = _learned(context, lost, use) or (moved and replacements.at_new_home(context, use, moved))
            # In a test these would take away what is tested.
            if not edit and not is_test(source.path) and not isinstance(lost, Replaced):
                edit = replacements.inlined(context, lost, use)
                edit = edit or (None if _lives_on(context, lost) else dropped(lost, use, is_deliberate=is_deliberate))
            found.append(edit)
        found += (_dotted_path(context, each, moved) for each in references if moved and each.form is Form.TARGET)
    return [*filter(None, found), *(_entry_points(context, lost, moved) if moved else ())]


def _learned(context: Context, lost: LostName, use: Use) -> UseEdit | None:
    """One example leaves one reading only if the old definition bears it out."""
    examples = _examples(context, lost)
    in_tests = is_test(use.source.path)
    # A test is not deleted, and a test's edit says little of what other code needs.
    usable = [each for each in examples if each.after or not in_tests]
    usable = [each for each in usable if in_tests or not is_test(each.new.path) or _keeps_arguments(each)]
    found = [(each, edit) for each in usable if (edit := replacements.as_in_example(context, lost, use, each))]
    if not found:
        return None
    outcomes = [edit.edits for _, edit in found]
    example, best = max(found, key=lambda pair: (not is_test(pair[0].new.path), outcomes.count(pair[1].edits)))
    agreeing = {each.use for each, edit in found if edit.edits == best.edits and not is_test(each.new.path)}
    others = {each.use for each in examples if not is_test(each.new.path)} - agreeing
    is_borne_out = len(agreeing) > 1 or (bool(agreeing) and _follows_definition(context, lost, example))
    evidence = best.evidence.with_doubt("the author's edits differ", when=others)
    evidence = evidence.with_doubt("one example may not hold for every use", when=not is_borne_out)
    evidence = evidence.with_doubt(
        "what it did is now done elsewhere", when=not example.after and _lives_on(context, lost)
    )
    return best._replace(evidence=evidence.with_doubt("a test may have been about it", when=in_tests))


def _keeps_arguments(example: Example) -> bool:
    before, after = (
        {ast.dump(part) for part in ast.walk(node)} for node in (example.before, example.after or ast.Pass())
    )
    return (
        example.after is not None
        and all(ast.dump(part) in after for part in getattr(example.before, "args", ()))
        and not any(text.startswith("Constant") for text in after - before)
    )


def _follows_definition(context: Context, lost: LostName, example: Example) -> bool:
    """The new code holds no name or value that the old definition and the use did not, or the call just went."""
    if not example.after:
        return True
    old = {text for _, text in (*shapes.definition(*lost.key), *shapes.shape_of(example.before))}
    is_simple = (
        not isinstance(lost.nodes[0], Function) or sum(not is_docstring(each) for each in lost.nodes[0].body) == 1
    )
    return is_simple and all(text in old for kind, text in shapes.shape_of(example.after) if kind != "node")


def _lost_other_uses(context: Context, lost: LostName) -> bool:
    """Whether the change also took the name out of another file, such as its tests, or deleted its whole module."""
    base, word = codebase(context), re.compile(rf"\b{re.escape(lost.name)}\b")
    paths = ((old, new) for old, new in base.moves.items() if old != lost.old.source.path)
    versions = (
        [symbols.read(path) if path else None for symbols, path in ((base.before, old), (base.now, new))]
        for old, new in paths
    )
    counts = ([len(word.findall(source.text)) if source else 0 for source in pair] for pair in versions)
    return not lost.new or any(before > now for before, now in counts)


def _lives_on(context: Context, lost: LostName) -> bool:
    """Whether the change wrote some of the function's statements somewhere else."""
    body = [each for each in getattr(lost.nodes[0], "body", ()) if len(shapes.shape_of(each)) >= MIN_MOVED_TOKENS]
    lines = [lost.old.source.line(each.lineno).strip() for each in body]
    base = codebase(context)
    versions = ((base.earlier(source), source) for source in changes(context).files)
    return any(
        new.text.count(line) > (old.text.count(line) - (old is lost.old.source) if old else 0)
        for old, new in versions
        for line in lines
    )


def _dotted_path(context: Context, reference: Reference, moved: Relocation) -> UseEdit | None:
    source, text = reference.source, str(getattr(reference.node, "value", ""))
    module = codebase(context).now.layout.name(source.path, stem_of(moved.home.source.path))
    start, end = source.text.rindex(text, 0, source.end(reference.node)), reference.start + len(reference.name)
    path = f"{module}{source.text[reference.start - 1]}{'.'.join(moved.path)}"
    return UseEdit(source, reference.line, [Edit(source.path, start, end, path)], moved.evidence) if module else None


def _entry_points(context: Context, lost: LostName, moved: Relocation) -> Iterator[UseEdit]:
    layout, project = codebase(context).now.layout, context.project
    old, new = (layout.name("", stem) for stem in (lost.stem, stem_of(moved.home.source.path)))
    for edit in (
        () if moved.gains_receiver else in_entry_points(project, f"{old}:{lost.name}", f"{new}:{'.'.join(moved.path)}")
    ):
        source = project.source(edit.path)
        yield UseEdit(source, source.position(edit.start)[0], [edit], moved.evidence)
