"""Changes in Python and common libraries that heal recognises by their message, but does not repair."""

import re

from heal_action.core.records import Explanation, Finding

_CHANGES = {
    r"'yield' keyword is allowed in fixtures, but not in tests|yield tests were removed": Explanation(
        "pytest no longer runs tests that yield other tests.", "Rewrite it with `pytest.mark.parametrize`.", final=True
    ),
    r"must be derived from Warning, not <class 'NoneType'>": Explanation(
        "pytest 8 removed `pytest.warns(None)`, which was used both to expect warnings and to forbid them.",
        'To forbid them, use `warnings.catch_warnings()` with `warnings.simplefilter("error")`.',
        final=True,
    ),
    r"[Uu]nexpected keyword arguments passed to pytest.raises: message": Explanation(
        "pytest removed the `message` of `pytest.raises`.", "Remove it. To check the error's text, use `match`."
    ),
    r"Fixture .* called directly": Explanation(
        "pytest no longer lets a fixture be called.", "Request it as a parameter, or move its body to a function."
    ),
    r"Marks? .*applied to fixtures": Explanation(
        "pytest 9 rejects marks on fixtures, which never had an effect.", "Move the mark to the tests, or remove it."
    ),
    r"Argument\(s\) \{'(path|startdir)'\} are declared in the hookimpl": Explanation(
        "pytest 9 removed the `py.path` arguments of its hooks.",
        "Take the `pathlib` argument instead: `collection_path`, `file_path`, `module_path` or `start_path`.",
    ),
    r"module 'pytest' has no attribute 'config'": Explanation(
        "pytest removed the global `pytest.config`.", "Use the `pytestconfig` fixture or `request.config`.", final=True
    ),
    r"change to \[tool:pytest]": Explanation(
        "pytest no longer reads the section `[pytest]` of setup.cfg.", "Rename it to `[tool:pytest]`.", final=True
    ),
    r"^mutable default .* for field": Explanation(
        "A dataclass refuses a mutable default, which since Python 3.11 means any that cannot be hashed.",
        "Write it as `dataclasses.field(default_factory=...)`, so that each instance gets a value of its own.",
    ),
    r"^generator raised StopIteration$": Explanation(
        "Since Python 3.7, a `StopIteration` inside a generator is an error; it used to end the generator.",
        "End it with `return`. If the error comes out of `next`, catch it there and return.",
    ),
    r"global flags not at the start": Explanation(
        "Since Python 3.11, inline flags such as `(?i)` must open a regular expression.",
        "Move them to the start of the finished pattern, or scope them as in `(?i:...)`.",
    ),
    r"There is no current event loop in thread 'MainThread'": Explanation(
        "Since Python 3.14, `asyncio.get_event_loop()` no longer creates a loop.",
        "Start the coroutine with `asyncio.run`.",
    ),
    r"^'(DataFrame|Series)' object has no attribute 'append'": Explanation(
        "pandas 2 removed `append`.",
        "Use the result of `pandas.concat([a, b])`. To add a row, pass `pandas.DataFrame([row])`.",
        final=True,
    ),
    r"Python integer -?\d+ out of bounds for": Explanation(
        "NumPy 2 no longer wraps or widens a Python integer that does not fit an array's type.",
        "Convert the array to a wider type first, or wrap the value on purpose.",
    ),
}


def explanations(finding: Finding) -> list[Explanation]:
    return [explanation for pattern, explanation in _CHANGES.items() if re.search(pattern, finding.message)]
