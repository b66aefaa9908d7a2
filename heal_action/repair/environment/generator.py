"""A generated file is never edited: its generator is run again, or named as the place to fix."""

from collections.abc import Iterator
from functools import partial

from heal_action.analysis.import_graph import module_names
from heal_action.core.records import Fixer, Trait
from heal_action.core.settings import Generator
from heal_action.execute import tools
from heal_action.execute.command_line import split
from heal_action.project import globs
from heal_action.project.generated import generator_of, header, is_generated
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Kind, Repair, Stage, Tier, repairer


@repairer("environment.generator", Stage.ENVIRONMENT, tier=Tier.MESSAGE, mechanical=True, traits=(Trait.GENERATOR,))
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    settings = context.settings
    source = context.project.readable(finding.path) if finding.path else None
    explanation = _explanation(finding, context) if source and is_generated(source, settings) else None
    # It may do more than write files, so a dry run leaves it alone.
    for generator in settings.generators if context.policy.may_act and not settings.no_run else ():
        if generator.run and (reason := _why_rerun(generator, finding, context)):
            fixer = Fixer(partial(tools.run_line, context.session, generator.run), generator.outputs)
            yield Repair(f"Run `{generator.run}`", reason, Evidence(Basis.PROJECT_TOOL), fixer=fixer)
    if explanation:
        yield explanation


def _why_rerun(generator: Generator, finding: Finding, context: Context) -> str:
    """Empty if nothing ties the finding to this generator."""
    if finding.path and globs.matches(finding.path, generator.outputs):
        return f"It writes {finding.path}, which may be out of date."
    if not finding.failure and not finding.is_bad_name:
        return ""
    if path := next((path for path in _outputs(generator, context) if _involves(finding, path)), None):
        return f"The failure involves {path}, which it writes."
    inputs = [*filter(None, [generator.template]), *split(generator.run)[1:]]
    changed = [path for change in context.project.changes for path in change.paths]
    stale = next((path for path in changed if globs.matches(path, inputs)), None)
    if stale and not any(globs.matches(path, generator.outputs) for path in changed):
        return f"{stale} has changed, and what is generated from it has not."
    return ""


def _involves(finding: Finding, path: str) -> bool:
    failure, names = finding.failure, module_names(path)
    facts = failure.facts if failure else finding.facts
    is_named = any(name.rpartition(".")[2] in facts.words or f"{facts.name}.".startswith(f"{name}.") for name in names)
    if is_named or f"/{facts.path}".endswith(f"/{path}"):
        return True
    is_owner = failure and failure.owner and failure.owner.module in names
    return bool(is_owner or (failure and any(frame.path == path for frame in failure.frames)))


def _outputs(generator: Generator, context: Context) -> list[str]:
    """git may ignore them, and they may be missing."""
    listed = [path for path in context.project.files if globs.matches(path, generator.outputs)]
    named = [path for path in generator.outputs if "*" not in path and context.project.relative(path) == path]
    return list(dict.fromkeys([*listed, *named]))


def _explanation(finding: Finding, context: Context) -> Explanation:
    generator = generator_of(finding.path, context.settings)
    # A failure at run time may be a caller's doing, and then other repairers have work.
    is_final = finding.is_syntax_error or finding.is_style or finding.kind is Kind.UNDEFINED_NAME
    if generator:
        rerun = f", then run `{generator.run}`" if generator.run else ", then generate it again"
        advice = f"Correct {generator.template or 'its generator'}{rerun}."
        return Explanation(f"{finding.path} is generated, so an edit there would be lost.", advice, is_final)
    cause = f"{finding.path} is generated (“{header(context.project.source(finding.path))}”), so an edit would be lost."
    advice = "Correct its generator or template, and run it. heal can run it if the `generators` setting names it."
    return Explanation(cause, advice, is_final)
