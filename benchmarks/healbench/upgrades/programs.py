"""Small programs from `cases/`. What one gives with the old release is what it must give after the migration."""

import json
import tempfile
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from healbench.replay.clone import Clone
from healbench.upgrades import trial
from healbench.upgrades.trial import WRONG, Result

RUNNER = "pytest==8.4.2"
SECONDS = 300
_RESULTS = """
import json, warnings
warnings.simplefilter("ignore")
found = {}
for name in ("tested", "untested"):
    try:
        import app
        found[name] = repr(getattr(app, name, lambda: None)())
    except Exception:
        found[name] = None
print(json.dumps(found))
"""


@dataclass(frozen=True)
class Program:
    name: str
    old: str
    new: str
    code: str
    """It defines `tested()`, which a test calls, and may define `untested()`."""
    python: str = "3.11"

    def attempt(self, heal: str) -> Result:
        library = self.new.partition("==")[0]
        old, new = (trial.environment(self.python, [RUNNER, *pins.split()]) for pins in (self.old, self.new))
        with tempfile.TemporaryDirectory(prefix="upgrade-") as folder:
            clone = Clone(Path(folder), new, "", SECONDS)
            clone.git("init", "--quiet")
            (clone.root / ".gitignore").write_text("__pycache__\n.pytest_cache\n")
            (clone.root / "app.py").write_text(self.code)
            expected = _results(replace(clone, python=old))
            if None in expected.values() or _results(clone)["tested"] == expected["tested"]:
                return Result(library, "invalid", output=f"{expected} became {_results(clone)}")
            test = f"import app\n\n\ndef test_app():\n    assert repr(app.tested()) == {expected['tested']!r}\n"
            (clone.root / "test_app.py").write_text(test)
            trial.raise_pins(clone, self.old, self.new)
            run, report = trial.repair(clone, heal)
            outcome = _judged(clone, expected, report["verdict"], "applied")
            if outcome in ("explained", "in part") and report["suggestions"]:
                clone.run([heal, "apply"])
                suggested = _judged(clone, expected, "", "suggested")
                outcome = "wrong suggestion" if suggested == WRONG else suggested
            return Result(library, outcome, trial.is_named(run.output, self.old, self.new), run.output)


def _results(clone: Clone) -> dict[str, str | None]:
    return json.loads(clone.run([str(clone.python), "-B", "-c", _RESULTS]).output.splitlines()[-1])


def _judged(clone: Clone, expected: dict[str, str | None], verdict: str, success: str) -> str:
    """An edit is wrong if it changes a result. So is the verdict "healthy" while a use still fails."""
    results, is_edited = _results(clone), bool(clone.unstaged_files())
    if results == expected:
        return success
    differs = any(result not in (None, expected[name]) for name, result in results.items())
    if verdict == "healthy" or (is_edited and differs):
        return WRONG
    return "in part" if is_edited else "explained"


def load() -> list[Program]:
    """A file has tables `[[upgrade]]`, each with `old`, `new` and its `cases` by name."""
    found = []
    for path in sorted(Path(__file__).with_name("cases").glob("*.toml")):
        for table in tomllib.loads(path.read_text(encoding="utf-8"))["upgrade"]:
            head, cases = table.pop("head", ""), table.pop("cases")
            found += [Program(f"{path.stem}/{name}", code=f"{head}\n\n{code}", **table) for name, code in cases.items()]
    return found
