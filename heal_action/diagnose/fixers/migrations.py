"""How far a generated migration can be trusted."""

import re
from collections.abc import Mapping

from heal_action.diagnose.fixers import Cure

_ADDITIONS = {"CreateModel", "AddField", "AddIndex"}
_RENAMES = ({"RemoveField", "AddField"}, {"DeleteModel", "CreateModel"})


def review_django(writes: Mapping[str, bytes | None]) -> Cure:
    text = b"\n".join(filter(None, writes.values())).decode(errors="replace")
    parts = re.split(r"(?m)^ {8}(?!migrations\.swappable_dependency)[\w.]+\.(\w+)\(", text)
    operations = list(zip(parts[1::2], parts[2::2], strict=True))
    names = {name for name, _ in operations}
    if any(pair <= names for pair in _RENAMES):
        return Cure(doubt="It removes one thing and adds another. If that is a rename, Django must be told so.")
    if others := sorted(names - _ADDITIONS):
        return Cure(dict(writes), f"It does more than add ({', '.join(others)}), so it may lose or reject data.")
    if any(
        name == "AddField" and re.search("unique=True|primary_key=True|OneToOne", body) for name, body in operations
    ):
        return Cure(dict(writes), "It adds a unique field, which existing rows may not satisfy.")
    return Cure(dict(writes), "" if names else "heal could not read its operations.")


def review_alembic(writes: Mapping[str, bytes | None]) -> Cure:
    return Cure(dict(writes), "Alembic drafted it against an empty SQLite database, and cannot see renames. Review it.")
