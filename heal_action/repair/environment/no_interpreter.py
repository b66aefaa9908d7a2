"""Explains an import error, and prevents edits, when the project's own Python was not found."""

from collections.abc import Iterator

from heal_action.repair import Context, Explanation, Finding, Stage, Tier, repairer


@repairer("environment.no-interpreter", Stage.ENVIRONMENT, tier=Tier.MESSAGE)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    is_import_error = finding.failure and finding.failure.exception in ("ImportError", "ModuleNotFoundError")
    if is_import_error and not context.session.interpreter.found:
        yield Explanation(
            "The project's Python was not found, so this ran without its packages. The import may well be right.",
            "Create `.venv`, activate the project's environment, or pass --python.",
            final=True,
            error_type="no_interpreter",
        )
