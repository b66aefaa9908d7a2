"""Runs every repairer's table of examples through the whole product."""

import sys
import tomllib
from importlib import import_module
from pathlib import Path

import catalogue
import pytest

TABLES = sorted((Path(__file__).parent / "examples").glob("*/*.toml"))
EXAMPLES = [
    pytest.param(table, example, id=f"{table.parent.name}.{table.stem}: {example['name']}")
    for table in TABLES
    for example in tomllib.loads(table.read_text(encoding="utf-8"))["example"]
]


def encoded(files):
    return {name: None if text is False else text.encode() for name, text in files.items()}


@pytest.mark.parametrize(("table", "example"), EXAMPLES)
def test_example(repo, table, example):
    if sys.version_info < tuple(map(int, example.get("python", "3").split("."))):
        pytest.skip(f"needs Python {example['python']}")
    repairer = import_module(f"heal_action.repair.{table.parent.name}.{table.stem}").propose.name
    repo.commit(encoded(example.get("base", {})))
    repo.write(encoded(example.get("change", {})))
    broken = repo.snapshot()

    outcome = repo.heal("fix", *example.get("flags", ()))

    for text in example.get("says", ()):
        assert text in outcome.output
    if "suggested" in example:
        assert repo.snapshot() == broken, outcome.output
        assert outcome.report["suggestions"], outcome.output
        outcome = repo.heal("apply")
    edits = example.get("fixed") or example.get("suggested") or {}
    expected = broken | encoded(edits)
    actual = repo.snapshot()
    assert {name: data.decode() for name, data in actual.items()} == {
        name: data.decode() for name, data in expected.items()
    }, outcome.output
    assert outcome.status in ([example["status"]] if "status" in example else [0] if edits else [0, 1]), outcome.output
    assert not edits or repairer in outcome.fixes, outcome.output


def test_the_catalogue_is_current():
    assert catalogue.PAGE.read_text(encoding="utf-8") == catalogue.render(), "Run `python tests/catalogue.py`."
