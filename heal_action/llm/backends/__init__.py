"""A module for each way to reach a model. Each offers `complete(name, request) -> Reply`.

They read their endpoints and keys from the environment alone, so that a repository cannot redirect them.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

import msgspec

from heal_action.core.errors import ToolError

MAX_REPLY_TOKENS = 32_000
"""A model's thinking counts against this too."""
SMALL_REPLY_TOKENS = 8192
"""For a model that allows no more."""
_MODULES = {"claude-code": "claude_code", "anthropic": "anthropic", "openai": "openai"}


class ModelError(ToolError):
    """The model cannot be asked, and asking again in this run would not help."""


class NoToolsError(ModelError):
    """The model or its server does not take tools."""


class Tool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]

    @classmethod
    def of(cls, name: str, arguments: type) -> "Tool":
        """From a `Struct`, whose docstring says what the tool does."""
        (_,), parts = msgspec.json.schema_components([arguments], ref_template="{name}")
        schema = _inlined(parts[arguments.__name__], parts)
        return cls(name, " ".join(schema.pop("description").split()), schema)


def _inlined(schema: Any, parts: dict[str, Any]) -> Any:
    """Small servers do not follow references."""
    if not isinstance(schema, dict):
        return schema
    inner = parts[schema["$ref"]] if "$ref" in schema else schema
    return {key: _inlined(value, parts) for key, value in inner.items() if key != "title"}


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    """As JSON."""


class Turn(NamedTuple):
    reply: "Reply"
    results: tuple[str, ...]
    """One for each of its calls, or else one answer to its text."""


class Request(NamedTuple):
    rules: str
    text: str
    seconds: float
    dollars: float
    """What is left to spend, for a back end that knows its prices."""
    tools: Sequence[Tool] = ()
    turns: Sequence[Turn] = ()
    """What has followed `text`."""


class Reply(NamedTuple):
    text: str
    truncated: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    refused: bool = False
    calls: tuple[ToolCall, ...] = ()
    blocks: object = None
    """With calls: the reply as it came, for a server that wants it back unchanged."""


def complete(spec: str, request: Request) -> Reply:
    """Raises `ModelError`."""
    kind, _, name = spec.partition(":")
    if kind not in _MODULES or not (name or kind == "claude-code"):
        raise ModelError(f"`{spec}` is not a model. Use claude-code, anthropic:NAME or openai:NAME.")
    reply: Reply = import_module(f"{__name__}.{_MODULES[kind]}").complete(name, request)
    return reply


def tokens(usage: object, *fields: str) -> int:
    """The sum of some counts in a reply's `usage`, where servers may leave any of them out."""
    counts = (usage.get(field) for field in fields) if isinstance(usage, dict) else ()
    return sum(count for count in counts if isinstance(count, int) and count > 0)
