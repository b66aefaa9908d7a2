"""Runs every repairer's table of examples through the whole product. examples/README.md describes the keys."""

import dataclasses
import os
import sys
import time
import tomllib
from importlib import import_module
from pathlib import Path

import catalogue
import pytest
from model.scripted import ScriptedServer

from heal_action.core.records import Explanation
from heal_action.repair import discover

TABLES = {
    f"{path.parent.name}.{path.stem}": tomllib.loads(path.read_text(encoding="utf-8"))["example"]
    for path in sorted((Path(__file__).parent / "examples").glob("*/*.toml"))
}
EXAMPLES = [
    pytest.param(table, example, id=f"{table}: {example['name']}") for table in TABLES for example in TABLES[table]
]
RUN_KEYS = {"command", "flags", "change", "ignored"}
SETUP_KEYS = {"name", "shown", "python", "no_python", "base", "env", "programs", "replies", "earlier", "theirs"}
SETUP_KEYS |= {"releases", "installed"}
RESULT_KEYS = {"fixed", "suggested", "action", "explained", "says", "omits", "error_type", "status"}


def encoded(files):
    return {name: None if text is False else text.encode() for name, text in files.items()}


def decoded(files):
    return {name: data.decode() for name, data in files.items() if data is not None}


@pytest.fixture
def environment(example, isolated_environment, monkeypatch, tmp_path, programs):
    if sys.version_info < tuple(map(int, example.get("python", "3").split("."))):
        pytest.skip(f"needs Python {example['python']}")
    for name, script in example.get("programs", {}).items():
        program = tmp_path / "bin" / name
        program.parent.mkdir(exist_ok=True)
        program.write_text(script if script.startswith("#!") else f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    if example.get("no_python"):
        monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    for name, value in example.get("env", {}).items():
        monkeypatch.setenv(name, value)
    if "replies" not in example:
        yield
        return
    with ScriptedServer() as server:
        server.answers = example["replies"]
        monkeypatch.setenv("HEAL_MODEL", "openai:scripted")
        monkeypatch.setenv("HEAL_MODEL_URL", server.url)
        yield


@pytest.fixture
def releases(example, environment, request):
    if "installed" in example:
        packages = request.getfixturevalue("packages" if "releases" in example else "real_packages")
        for release, code in example.get("releases", {}).items():
            packages.publish(*release.split("=="), code)
        packages.uv("pip", "install", *example["installed"])


@pytest.fixture
def module(table):
    return import_module(f"heal_action.repair.{table}")


@pytest.fixture
def explanations(module, monkeypatch):
    """Those that this table's repairer gives, since the report does not say which repairer explained."""
    seen, repairer = [], module.propose

    def propose(finding, context):
        for proposal in repairer.propose(finding, context):
            if isinstance(proposal, Explanation):
                seen.append(f"{proposal.cause} {proposal.advice} {proposal.evidence}")
            yield proposal

    monkeypatch.setattr(module, "propose", dataclasses.replace(repairer, propose=propose))
    return seen


def write_files(repo, run):
    repo.write(encoded(run.get("change", {})))
    repo.write(encoded(run.get("ignored", {})))
    for name, text in run.get("ignored", {}).items():
        with (repo.root / ".git" / "info" / "exclude").open("a") as patterns:
            patterns.write(f"/{name}\n")
        if text is not False:
            os.utime(repo.root / name, (time.time() - 3600,) * 2)


def merge(repo, files):
    repo.commit()
    repo.git("checkout", "-qb", "theirs", "HEAD^")
    repo.commit(encoded(files))
    repo.git("checkout", "-q", "-")
    repo.git("merge", "-q", "--no-commit", "theirs")


def heal(repo, run):
    command, *arguments = run.get("command", ["fix"])
    return repo.heal(command, *run.get("flags", ()), *arguments)


@pytest.mark.parametrize(("table", "example"), EXAMPLES)
def test_example(repo, example, releases, module, explanations):
    assert example.keys() <= RUN_KEYS | SETUP_KEYS | RESULT_KEYS
    repo.commit(encoded(example.get("base", {})))
    for run in example.get("earlier", ()):
        write_files(repo, run)
        heal(repo, run)
        repo.commit()
    write_files(repo, example)
    if "theirs" in example:
        merge(repo, example["theirs"])
    broken = repo.snapshot()

    outcome = heal(repo, example)

    for text in example.get("says", ()):
        assert text in outcome.output
    for text in example.get("omits", ()):
        assert text not in outcome.output
    if text := example.get("explained"):
        assert text in outcome.output
        assert any(text in explanation for explanation in explanations), outcome.output
    if "error_type" in example:
        assert [error["error_type"] for error in outcome.report["errors_classified"]] == [example["error_type"]]
    if "suggested" in example:
        assert repo.snapshot() == broken, outcome.output
        assert outcome.report["suggestions"], outcome.output
        outcome = repo.heal("apply")
    edits = example.get("fixed") or example.get("suggested") or {}
    assert decoded(repo.snapshot()) == decoded(broken | encoded(edits)), outcome.output
    repairs = bool(edits) or "action" in example
    allowed = [example["status"]] if "status" in example else [0] if repairs else [0, 1]
    assert outcome.status in allowed, outcome.output
    fixes = outcome.report["fixes_applied"] if outcome.report else []
    summaries = [fix["summary"] for fix in fixes if fix["repairer"] == module.propose.name]
    assert any(example.get("action", "") in summary for summary in summaries) == repairs, outcome.output


def test_every_repairer_has_a_table_with_a_near_miss():
    modules = [repairer.propose.__module__.removeprefix("heal_action.repair.") for repairer in discover(bool)]
    incomplete = [name for name in modules if set(map(catalogue.is_near_miss, TABLES.get(name, ()))) != {True, False}]
    assert not incomplete, "Each needs an example where it repairs or explains, and a near miss."


def test_the_catalogue_is_current():
    assert catalogue.PAGE.read_text(encoding="utf-8") == catalogue.render(), "Run `python tests/catalogue.py`."
