import pytest


@pytest.mark.parametrize("content", [b"x = '\xff'\n", "x = 1\n".encode("utf-16")], ids=["latin-1", "utf-16"])
def test_a_file_that_the_change_made_undecodable_fails_the_run(repo, content):
    repo.commit({"a.py": "x = 1\n"})
    repo.write({"a.py": content})
    outcome = repo.heal("fix", "--no-run")
    assert (outcome.status, [error["error_type"] for error in outcome.remaining]) == (1, ["unreadable"])
    assert outcome.report["notes"] == []


def test_one_that_was_undecodable_before_is_only_noted(repo):
    repo.commit({"a.py": b"x = '\xff'\n"})
    repo.write({"a.py": b"x = '\xff'\ny = 1\n"})
    outcome = repo.heal("fix", "--no-run")
    assert outcome.status == 0
    assert "a.py is not valid utf-8" in outcome.output
    assert outcome.report["verdict"] == "not checked"
