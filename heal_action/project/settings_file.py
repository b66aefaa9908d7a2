"""Finds the project's root and reads its settings."""

import re
import shlex
from pathlib import Path
from typing import Any

import msgspec

from heal_action.core.errors import HealError
from heal_action.core.settings import NOT_FROM_FILE, Settings
from heal_action.project.config_files import ROOT_MARKERS, lookup, read_toml


def find_root(start: Path) -> Path:
    """The nearest folder of this repository that holds a project, else its top. Outside git, `start` will do."""
    folders = [start.resolve(), *start.resolve().parents]
    top = next((folder for folder in folders if (folder / ".git").exists()), None)
    for folder in folders[: folders.index(top) + 1] if top else folders:
        if any((folder / marker).is_file() for marker in ROOT_MARKERS):
            return folder
    return top or folders[0]


def locate(root: Path) -> Path:
    return root / "heal.toml" if (root / "heal.toml").is_file() else root / "pyproject.toml"


def load(path: Path) -> Settings:
    """The settings in a `pyproject.toml` or a file of their own; the defaults if there are none."""
    document = read_toml(path)
    nested = lookup(document, ["tool"], dict).get("heal")
    table = nested if nested is not None else {} if path.name == "pyproject.toml" else document
    if not isinstance(table, dict):
        raise HealError(f"{path.name}: `tool.heal` must be a table. Start it with a [tool.heal] line.")
    for key in table.keys() & NOT_FROM_FILE.keys():
        raise HealError(f"{path.name}: `{key}` cannot be set in a file; {NOT_FROM_FILE[key]}.")
    if isinstance(table.get("run"), str):
        table = {**table, "run": [table["run"]]}
    try:
        settings = msgspec.convert(table, Settings) if table else Settings()
    except msgspec.ValidationError as error:
        raise HealError(f"{path.name}: {_explain(str(error))}") from None
    check(settings, path.name)
    root = path.parent.resolve()
    if settings.checks:
        from heal_action.project.checks.assemble import read_setting
        from heal_action.project.checks.files import Files

        read_setting(Files(root), ".", settings.checks)
    for key in ("report", "summary", "knowledge"):
        target = (root / getattr(settings, key)).resolve()
        if not target.is_relative_to(root) or ".git" in target.relative_to(root).parts:
            raise HealError(f"{path.name}: `{key}` must lie in the working tree. Use --{key} for any other place.")
    return settings


def check(settings: Settings, origin: str) -> None:
    """Checks what the types cannot: engines must exist, commands must split, and patterns must compile."""
    if settings.model and not re.fullmatch(r"claude-code(:\S+)?|(anthropic|openai):\S+", settings.model):
        raise HealError(
            f"`{settings.model}` is invalid. --model and HEAL_MODEL take claude-code, anthropic:NAME or openai:NAME."
        )
    commands = [("run", line) for line in settings.run] + [("remedies", remedy.run) for remedy in settings.remedies]
    commands += [("generators", generator.run) for generator in settings.generators if generator.run]
    commands += [("scripts", script.setup) for script in settings.scripts.values() if script.setup]
    for key, line in commands:
        try:
            words = shlex.split(line)
        except ValueError as error:
            raise HealError(f"{origin}: `{key}` cannot be split into words ({error}): {line}") from None
        if not words:
            raise HealError(f"{origin}: `{key}` holds an empty command. Remove it.")
        if operator := next((word for word in words if word in ("&&", "||", "|", ">", ">>", "<")), None):
            raise HealError(
                f"{origin}: `{key}` holds `{operator}`, but commands are never given to a shell. "
                "Give each command separately, or put them in a script."
            )
    patterns = [("redact", regex) for regex in settings.redact]
    patterns += [("patterns", pattern.regex) for pattern in settings.patterns]
    patterns += [("remedies", remedy.pattern) for remedy in settings.remedies]
    patterns += [("scripts", script.success_output) for script in settings.scripts.values()]
    for key, regex in patterns:
        try:
            re.compile(regex)
        except re.error as error:
            raise HealError(f"{origin}: `{key}` holds a bad regular expression ({error}): {regex}") from None


def _explain(problem: str) -> str:
    """msgspec's message in the file's own terms, with the nearest valid word."""
    from difflib import get_close_matches

    message, _, location = problem.partition(" - at `$.")
    keys = re.findall(r"[a-z][a-z-]*", location)
    place = f" in `{'.'.join(keys)}`" if keys else ""
    if wrong := re.search(r"unknown field `(.*)`|Invalid enum value '(.*)'", message):
        word, kind = (wrong[1], "key") if wrong[1] is not None else (wrong[2], "value")
        nearest = get_close_matches(word.lower().replace("_", "-"), _choices(keys), n=1, cutoff=0)
        return f"unknown {kind} `{word}`{place}. The nearest valid {kind} is `{nearest[0]}`."
    message = message.replace("`object`", "a table").replace("`array`", "a list").replace(" | null", "")
    return f"bad value{place}: {message[:1].lower()}{message[1:]}."


def _choices(keys: list[str]) -> list[str]:
    """The keys or values allowed under `keys`."""
    info: Any = msgspec.inspect.type_info(Settings)
    for key in keys:
        info = next(field.type for field in info.fields if field.encode_name == key)
        while inner := getattr(info, "item_type", None) or getattr(info, "value_type", None):
            info = inner
        info = max(getattr(info, "types", [info]), key=lambda each: hasattr(each, "fields"))
    names = [field.encode_name for field in getattr(info, "fields", ())]
    return [name for name in names if name not in NOT_FROM_FILE] or list(getattr(info, "values", ()))
