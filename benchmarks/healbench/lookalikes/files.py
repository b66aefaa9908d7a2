"""Real slips, in files that are not the author's running code."""

from collections.abc import Iterator
from random import Random

from healbench import slips
from healbench.cases import parses
from healbench.lookalikes.case import LookAlike, Package
from healbench.projects import Overlay

HOOK = "{id: no-todo, name: no-todo, language: pygrep, entry: TODO-NOW}"
PLACES: tuple[tuple[str, Overlay], ...] = (
    ("tests/fixtures/invalid_source.py", {}),
    ("tests/data/bad_input.py", {}),
    ("templates/{{cookiecutter.name}}/app.py", {}),
    ("client/api.py", {".gitattributes": "client/** linguist-generated\n"}),
    ("copied/library.py", {".gitattributes": "copied/** linguist-vendored\n"}),
    ("old/library.py", {".ruff.toml": 'extend-exclude = ["old"]\n'}),
    ("old/library.py", {".pre-commit-config.yaml": f"exclude: ^old/\nrepos:\n- repo: local\n  hooks: [{HOOK}]\n"}),
)


def not_running_code(package: Package, rng: Random) -> Iterator[LookAlike]:
    for module, function in package.functions(rng):
        path, settings = rng.choice(PLACES)
        kind = rng.choice(["syntax", "name"])
        if edits := list(slips.SLIPS[kind](module, function, rng)):
            if parses(text := module.edited(rng.choice(edits))) != (kind == "syntax"):
                yield LookAlike(settings, {path: text})


KINDS = (not_running_code,)
