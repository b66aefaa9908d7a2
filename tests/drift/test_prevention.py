import pytest

DRIFT = "from collections import Set\n"
TYPO = "def f()\n    pass\n"
HOOK = {".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n  - id: heal\n"}
NIGHTLY = {".github/workflows/ci.yml": "on:\n  schedule:\n  - cron: '0 3 * * *'\n"}


@pytest.mark.parametrize(
    ("project", "fault", "expected"),
    [
        ({}, DRIFT, "on a schedule"),
        (NIGHTLY, DRIFT, "-W error"),
        (NIGHTLY | {"pytest.ini": "[pytest]\nfilterwarnings = error\n"}, DRIFT, None),
        ({}, TYPO, "`ruff check`"),
        ({"Makefile": "lint:\n\tflake8\n"}, TYPO, "pre-commit hook"),
        (HOOK, TYPO, None),
        ({}, "import json\n\njson.dumsp(1)\n", "type checker"),
        ({"Makefile": "types:\n\tpyright\n"}, "import json\n\njson.dumsp(1)\n", None),
    ],
)
def test_only_a_check_that_the_project_lacks_is_recommended(repo, project, fault, expected):
    repo.commit(project)
    repo.write({"app.py": fault})

    outcome = repo.heal("fix", "--run", "python app.py", "--skip", "lint")

    assert outcome.fixes, outcome.output
    assert [expected in line for line in outcome.report["recommendations"]] == ([True] if expected else [])
