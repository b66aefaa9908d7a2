"""The earlier name of `codebase_of`, which `search/mutations/other_call_sites.py` still imports."""

from heal_action.analysis.codebase import codebase_of

states_of = codebase_of
