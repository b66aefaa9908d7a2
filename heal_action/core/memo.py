"""Results that are kept on the object that they describe, so that they go when it does."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

Owner = TypeVar("Owner")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


def memoize(
    function: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Like `cached_property`, for a function in another module: the first argument holds the results.

    That is a `Session` for state that lasts a run, a `Context` for one state of the tree, or a `Source`.
    """

    @wraps(function)
    def lookup(owner: Owner, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        results: dict[Hashable, Any] = vars(owner).setdefault("_memo", {})
        key = function, arguments, *keywords.items()
        if key not in results:
            # Checkers run side by side, and all must get the same object.
            results.setdefault(key, function(owner, *arguments, **keywords))
        result: Result = results[key]
        return result

    return lookup
