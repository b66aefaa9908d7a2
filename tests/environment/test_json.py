import json
import re
from pathlib import Path

import pytest

from heal_action.diagnose import environment_faults
from heal_action.edits import json_syntax
from heal_action.project.source import Source
from heal_action.repair.environment import corrupt_json

READ = "import json\nwith open('state.json') as file:\n    print(json.load(file))\n"
GOOD = '{\n  "seen": [1, -2.5e+3, true, null],\n  "name": "a,] \\u00e9\\n"\n}\n'


@pytest.mark.parametrize(
    ("damaged", "repaired"),
    [
        ('{"a": [1, 2,], "b": ",]",\r\n}\r\n', '{"a": [1, 2], "b": ",]"\r\n}\r\n'),
        ('{"a": {}\n "b": 1.50}', '{"a": {},\n "b": 1.50}'),
        ("[1,, 2]", None),
        ("[1 000]", None),
        ("[,]", None),
        ('{"a": 1, // why\n}', None),
    ],
)
def test_commas_are_repaired_only_where_nothing_is_lost(damaged, repaired):
    source = Source("a.json", damaged.encode())
    edits = json_syntax.comma_edits(source)
    assert (source.edited(edits).text if edits else None) == repaired


@pytest.mark.parametrize(
    ("message", "is_this_file"),
    [
        ("Expecting value: line 5 column 1 (char 7)", True),
        ("Illegal trailing comma before end of array: line 1 column 3 (char 2)", True),
        ("Expecting value: line 1 column 1 (char 0)", False),
    ],
)
def test_a_file_is_recognised_by_where_any_python_reports_the_error(message, is_this_file):
    error = json.JSONDecodeError("Expecting value", "[1,\n\n\n\n]", 7)
    assert corrupt_json._is_same_error(error, environment_faults._json_error(message)) == is_this_file


def test_every_cut_is_recognised_and_other_damage_is_not():
    assert all(json_syntax.is_cut_off(GOOD[:end] + "\0\0") for end in range(len(GOOD) - 1))
    assert not any(map(json_syntax.is_cut_off, [GOOD, GOOD * 2, "{'a': 1}", '{"a": 1 // why\n}', "<html>"]))


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("job.py", READ),
        ("job.py", "import json, pathlib\njson.loads(pathlib.Path(__file__).with_name('state.json').read_bytes())\n"),
        ("job.js", "require('./state.json')\n"),
    ],
)
def test_a_trailing_comma_is_repaired(repo, script, code):
    repo.commit({script: code, "state.json": '{"a": 1,\n}\n', "other.json": '{"b": 1,\n}\n'})
    outcome = repo.heal("run", script)
    assert (outcome.status, outcome.fixes) == (0, ["environment.corrupt-json"])
    assert (repo.read("state.json"), repo.read("other.json")) == ('{"a": 1\n}\n', '{"b": 1,\n}\n')


@pytest.mark.parametrize("damaged", [b"", b'{"newer": [1, 2', b"\0" * 20])
def test_a_cut_off_file_is_restored_from_git_and_its_bytes_are_kept(repo, damaged):
    repo.commit({"job.py": READ + "open('state.json', 'a').write(' ')\n", "state.json": GOOD})
    repo.commit({"state.json": "{"})
    repo.write({"state.json": damaged})
    outcome = repo.heal("run", "job.py")
    assert (outcome.status, repo.read("state.json")) == (0, GOOD + " ")
    assert Path(re.search(r"kept as (.*)\.", outcome.output)[1]).read_bytes() == damaged


def test_an_ignored_file_is_restored_from_heals_backups(repo):
    repo.commit({"job.py": READ, ".gitignore": "state.json\n"})
    repo.write({"state.json": ""})
    assert "Neither git nor heal's backups" in repo.heal("run", "job.py").output
    repo.write({"state.json": "[1, 2,]"})
    repo.heal("run", "job.py")
    repo.write({"state.json": "[1,"})
    assert "from the backups of run" in repo.heal("run", "job.py").output
    assert json.loads(repo.read("state.json")) == [1, 2]


def test_an_authors_unfinished_edit_is_not_thrown_away(repo):
    repo.commit({"job.py": READ, "state.json": GOOD})
    repo.write({"state.json": '{"new": 1\n'})
    outcome = repo.heal("fix", "--run", "python job.py")
    assert (outcome.status, repo.read("state.json")) == (1, '{"new": 1\n')
    assert "Finish it" in outcome.output


@pytest.mark.parametrize(
    ("code", "data", "cause"),
    [
        (READ, GOOD.encode("utf-8-sig"), "starts with a byte order mark"),
        (READ, GOOD.encode("utf-16"), "is saved as UTF-16"),
        (READ, b'{"a": 1 // why\n}', "state.json is not valid JSON"),
        (READ, b"{}\n{}\n", "more than one JSON value"),
        ("import time\ntime.sleep(0.05)\nopen('state.json', 'w').close()\n" + READ, b"", "written during this run"),
        ("import json\njson.loads('state.json')\n", b"[1,]", ""),
    ],
)
def test_other_json_errors_are_explained_and_the_file_is_left(repo, code, data, cause):
    repo.commit({"job.py": code, "state.json": GOOD})
    repo.write({"state.json": data})
    outcome = repo.heal("run", "--only", "environment", "job.py")
    assert (outcome.report["attempts"], (repo.root / "state.json").read_bytes()) == (0, data)
    assert cause in outcome.remaining[0]["cause"]
