"""The checks that a project declares, as one plan. Nothing here runs a program.

`plan_of(project)` gives the plan, and `records.py` describes it. The other modules are loaded only to read a plan anew.
"""

from heal_action.project.checks.plan import plan_of
from heal_action.project.checks.records import PRE_COMMIT, DeclaredCheck, Hook, LeftOut, Origin, Plan, TestStep

__all__ = ["PRE_COMMIT", "DeclaredCheck", "Hook", "LeftOut", "Origin", "Plan", "TestStep", "plan_of"]
