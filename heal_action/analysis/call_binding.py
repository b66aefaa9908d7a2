"""Matches the arguments of a call to the parameters of a signature, as Python would."""

import ast
from collections.abc import Iterable

from msgspec import Struct

from heal_action.analysis.syntax_tree import Function, positional_parameters


class Signature(Struct, frozen=True):
    """The parameters that a caller can supply, so without `self`."""

    positional: tuple[str, ...] = ()
    keyword_only: tuple[str, ...] = ()
    required: frozenset[str] = frozenset()
    positional_only: int = 0
    """How many of `positional` cannot be named."""
    has_varargs: bool = False
    has_kwargs: bool = False
    receiver: str = ""
    """The parameter that Python supplies, if a keyword could clash with it."""
    lacks_self: bool = False
    """It is a method with no parameter for its receiver, so every call has one argument too many."""

    @classmethod
    def of_function(cls, function: Function | ast.Lambda, bound: bool = False) -> "Signature":
        """If `bound`, the first parameter is supplied by Python."""
        args = function.args
        positional = [parameter.arg for parameter in positional_parameters(function)]
        keyword_only = dict(zip((parameter.arg for parameter in args.kwonlyargs), args.kw_defaults, strict=True))
        required = positional[bound : len(positional) - len(args.defaults)]
        return cls(
            tuple(positional[bound:]),
            tuple(keyword_only),
            frozenset([*required, *(name for name, default in keyword_only.items() if not default)]),
            max(len(args.posonlyargs) - bound, 0),
            has_varargs=bool(args.vararg),
            has_kwargs=bool(args.kwarg),
            receiver=positional[0] if bound and positional and not args.posonlyargs else "",
            lacks_self=bound and not positional and not args.vararg,
        )

    @classmethod
    def of_names(cls, names: Iterable[str]) -> "Signature":
        """From `Value.parameters`, such as `a, *args, b, **kwargs`. Defaults are not known, so none is required."""
        listed = list(names)
        star = next((at for at, name in enumerate(listed) if name.startswith("*")), len(listed))
        return cls(
            tuple(listed[:star]),
            tuple(name for name in listed[star:] if not name.startswith("*")),
            has_varargs=any(name.count("*") == 1 and name != "*" for name in listed),
            has_kwargs=any(name.startswith("**") for name in listed),
        )

    @classmethod
    def of_pattern(cls, pattern: ast.Call) -> "Signature":
        """From a call such as `f(a, 0, key=b, *rest)`: all of it is required, and `*rest` takes any other argument.

        An argument that is not a plain name becomes a parameter named after its position: "1" here.
        """
        fixed = [node for node in pattern.args if not isinstance(node, ast.Starred)]
        positional = tuple(node.id if isinstance(node, ast.Name) else str(at) for at, node in enumerate(fixed))
        keywords = tuple(keyword.arg for keyword in pattern.keywords if keyword.arg)
        is_open = len(fixed) < len(pattern.args)
        return cls(positional, keywords, frozenset(positional + keywords), has_varargs=is_open, has_kwargs=is_open)

    @property
    def names(self) -> tuple[str, ...]:
        return self.positional + self.keyword_only

    @property
    def keywords(self) -> tuple[str, ...]:
        """The parameters that a call can name."""
        return self.names[self.positional_only :]


class BoundCall(Struct, frozen=True):
    arguments: dict[str, ast.expr]
    """By parameter. Positional arguments after a `*x` are not among them."""
    extra: tuple[ast.expr | ast.keyword, ...] = ()
    """The arguments that no named parameter takes, `*x` and `**x` included."""
    unpacks: bool = False
    """The call has `*x` or `**x`, so `missing` and `surplus` are not known and are left empty."""
    missing: tuple[str, ...] = ()
    surplus: int = 0
    """How many positional arguments are too many."""
    unknown: tuple[str, ...] = ()
    """Keywords that name no parameter."""
    repeated: tuple[str, ...] = ()
    """Parameters that are given both by position and by name."""

    @property
    def fits(self) -> bool:
        """False only if the call is certain to raise `TypeError`."""
        return not (self.missing or self.surplus or self.unknown or self.repeated)


def bind(signature: Signature, call: ast.Call) -> BoundCall:
    plain = next((at for at, node in enumerate(call.args) if isinstance(node, ast.Starred)), len(call.args))
    arguments = dict(zip(signature.positional, call.args[:plain], strict=False))
    extra: list[ast.expr | ast.keyword] = list(call.args[len(arguments) :])
    surplus = 0 if signature.has_varargs else len(extra) + signature.lacks_self
    unknown, repeated = [], []
    for keyword in call.keywords:
        if keyword.arg in signature.keywords and keyword.arg not in arguments:
            arguments[keyword.arg] = keyword.value
            continue
        extra.append(keyword)
        if keyword.arg and keyword.arg in (*signature.keywords, signature.receiver):
            repeated.append(keyword.arg)
        elif keyword.arg and not signature.has_kwargs:
            unknown.append(keyword.arg)
    if plain < len(call.args) or not all(keyword.arg for keyword in call.keywords):
        return BoundCall(arguments, tuple(extra), True, unknown=tuple(unknown), repeated=tuple(repeated))
    missing = tuple(name for name in signature.names if name in signature.required and name not in arguments)
    return BoundCall(arguments, tuple(extra), False, missing, surplus, tuple(unknown), tuple(repeated))
