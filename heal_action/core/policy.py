"""What a run may do. This is the only place that turns a mode and the flags into permissions."""

from typing import Literal

from msgspec import Struct

from heal_action.core.settings import Mode, Settings


class Policy(Struct, frozen=True, kw_only=True):
    may_act: bool
    """Whether it may do what cannot be undone."""
    may_install: bool
    may_download: bool
    """Whether it may get other releases of the project's packages from their index, into temporary folders."""
    may_search: bool
    may_improve: bool
    """Whether it may edit code that already passes."""
    is_resumable: bool
    keeps_guesses: bool
    keeps_partial_repairs: bool
    """Whether edits stay although a problem remains."""
    max_retries: int
    """Of a command that failed because of its environment."""
    time_limit: float | None
    """Seconds for which someone will wait for the tests, or for a model."""
    tests_everything: bool
    reuses_results: bool
    """Whether a check that passed on the same files, tools and environment counts as passed."""
    advice: Literal["none", "quick", "all"]
    shows_all_advice: bool
    """The terminal leaves some out, and that is not worth working out for it alone."""
    runs_script: bool
    """The job is to make one command work: it is not run without need, and once it passes nothing else counts."""
    in_hook: bool
    """Other hooks run beside heal, with tools of their own, and someone is waiting."""
    judges_commit: bool
    """Only what the change itself breaks counts, and not an old or flaky failure."""
    needs_tracked_files: bool
    """A file that the change needs, and that git does not track, is a fault."""
    reviews_change: bool
    """Whether it looks for tests and checks that the change weakens."""

    @classmethod
    def of(cls, settings: Settings) -> "Policy":
        mode = settings.mode
        runs_script, in_commit_hook = mode is Mode.SCRIPT, mode is Mode.COMMIT_HOOK
        for_agent = mode is Mode.AGENT
        only_repairs = runs_script or for_agent or mode is Mode.UPGRADE
        in_hook = in_commit_hook or mode is Mode.PUSH_HOOK
        return cls(
            may_act=not settings.dry_run,
            may_install=mode in (Mode.SCRIPT, Mode.CI) and not settings.no_run,
            may_download=not (in_hook or for_agent) and not settings.no_run and settings.search_time > 0,
            may_search=not in_commit_hook and not settings.no_run and settings.search_time > 0,
            may_improve=not only_repairs,
            is_resumable=mode is Mode.FIX,
            keeps_guesses=settings.apply_suggestions,
            keeps_partial_repairs=mode is not Mode.UPGRADE,
            max_retries=min(settings.max_attempts, 1) if in_hook or settings.dry_run else settings.max_attempts,
            time_limit=settings.hook_time if in_commit_hook or for_agent else None,
            tests_everything=mode in (Mode.PUSH_HOOK, Mode.UPGRADE),
            reuses_results=mode in (Mode.FIX, Mode.COMMIT_HOOK, Mode.AGENT),
            advice="none" if only_repairs else "quick" if in_commit_hook else "all",
            shows_all_advice=bool(
                mode is Mode.CI or settings.verbose or settings.format != "text" or settings.report or settings.summary
            ),
            runs_script=runs_script,
            in_hook=in_hook,
            judges_commit=in_commit_hook or for_agent,
            needs_tracked_files=in_commit_hook,
            reviews_change=for_agent or mode is Mode.CI,
        )
