"""Loads what a repair will need while the tests still run, once it is known that something is broken."""

from contextlib import suppress
from importlib import import_module

from heal_action.execute.runner import Runner
from heal_action.execute.session import Session

_ALWAYS = ("engine.repairing", "verify.guards", "diagnose.upgrades.suspects", "diagnose.attribution.excuses")
_FOR_SEARCH = ("search.fault_search", "search.explanation")


def preload(session: Session, runner: Runner) -> None:
    with suppress(Exception):  # Whatever needs the failing part will report it.
        for name in _ALWAYS:
            import_module(f"heal_action.{name}")
        if session.settings.no_healing:
            return
        from heal_action.analysis import english
        from heal_action.repair import discover

        session.standby.expects_more = True
        for command in runner.commands:
            runner.start_early(command)
        discover(session.settings.wants)
        for name in _FOR_SEARCH if session.policy.may_search else ():
            import_module(f"heal_action.{name}")
        import_module("psutil")
        session.interpreter.packages()
        english.prose()
