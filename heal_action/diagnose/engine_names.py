"""The keys of the `engines` setting. Most come from the checkers, which the settings file's reader cannot see."""

from heal_action.core.errors import HealError
from heal_action.core.settings import Settings
from heal_action.diagnose.checkers import discover

_NOT_CHECKERS = {
    *("security", "complexity", "performance", "patterns", "duplicates", "imports", "coverage"),
    *("warnings", "drift"),
}


def names() -> list[str]:
    """The compiler is not among them, since it cannot be turned off."""
    return sorted(_NOT_CHECKERS | {check.name for check in discover()} - {"compiler"})


def validate(settings: Settings) -> None:
    for name in settings.engines:
        if name not in names():
            from difflib import get_close_matches

            nearest = get_close_matches(name.lower(), names(), n=1, cutoff=0)[0]
            raise HealError(
                f"The settings have an unknown key `{name}` in `engines`. The nearest valid key is `{nearest}`."
            )
