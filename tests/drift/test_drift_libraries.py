"""Changes in installed libraries, where nothing shows an upgrade. The small libraries are made up."""

import pytest

RUN = ("fix", "--all", "--run", "python app.py")


@pytest.fixture
def install(repo, tmp_path, monkeypatch):
    site = type(repo)(tmp_path / "site-packages")
    monkeypatch.setenv("PYTHONPATH", str(site.root))
    return site.write


@pytest.mark.parametrize(
    ("library", "broken", "repaired"),
    [
        pytest.param(
            {"oven.py": "bake = id\ndef __getattr__(n):\n    raise AttributeError(f'{n} is gone. Use bake.')\n"},
            "import oven\noven.cook(1)\n",
            "import oven\noven.bake(1)\n",
            id="the message names a function",
        ),
        pytest.param(
            {"oven.py": "def bake(heat=0, **old):\n    assert not old, \"'temp' was renamed to 'heat'.\"\n"},
            "import oven\noven.bake(temp=1)\nlater = lambda: oven.bake(temp=2), dict(temp=3)\n",
            "import oven\noven.bake(heat=1)\nlater = lambda: oven.bake(heat=2), dict(temp=3)\n",
            id="the message names a keyword",
        ),
        pytest.param(
            {"oven/__init__.py": "", "oven/tools.py": "def whisk():\n    pass\n"},
            "from oven import whisk\nwhisk()\n",
            "from oven.tools import whisk\nwhisk()\n",
            id="the name moved within its package",
        ),
        pytest.param(
            {"oven/__init__.py": "", "oven/a.py": "def whisk(): pass\n", "oven/b.py": "def whisk(): pass\n"},
            "from oven import whisk\nwhisk()\n",
            None,
            id="two things have the name",
        ),
    ],
)
def test_library(repo, install, library, broken, repaired):
    install(library)
    repo.commit({"app.py": broken})

    outcome = repo.heal(*RUN, "--only", "drift")

    assert repo.read("app.py") == (repaired or broken), outcome.output
    assert outcome.status == (0 if repaired else 1)


def test_numpy_and_pandas(repo, real_packages):
    real_packages.uv("pip", "install", "numpy==2.1.3", "pandas==3.0.0")
    code = """
        import numpy as np
        import pandas
        import pandas.util.testing as tm
        from numpy import NaN

        print(np.float(1), np.NINF ** 2, np.product([]), NaN, np.array([1], dtype=float, copy=False))
        table = pandas.DataFrame().fillna(method='pad', limit=1)
        tm.assert_frame_equal(table, table)
        table.append(table)
        """
    repo.commit({"app.py": code})

    outcome = repo.heal(*RUN, "--apply-suggestions", "--skip", "logic")

    assert repo.read("app.py").splitlines()[2:] == [
        "from pandas import testing as tm",
        "",
        "print(float(1), (-np.inf) ** 2, np.prod([]), np.nan, np.asarray([1], dtype=float))",
        "table = pandas.DataFrame().ffill(limit=1)",
        "tm.assert_frame_equal(table, table)",
        "table.append(table)",
    ], outcome.output
    assert "pandas.concat" in outcome.remaining[0]["advice"]


def test_a_replacement_that_may_behave_differently_is_only_suggested(repo):
    repo.commit({"app.py": "import cgi\nprint(cgi.escape('<', True))\n"})

    outcome = repo.heal(*RUN)

    assert (outcome.status, outcome.fixes) == (1, [])
    assert "single quotes" in outcome.report["suggestions"][0]["reason"]


def test_a_replacement_that_a_supported_python_lacks_is_only_suggested(repo):
    repo.commit({"pyproject.toml": '[project]\nrequires-python = ">=3.3"\n'})
    repo.write({"tests/test_a.py": "import re\nre._pattern_type\n"})

    outcome = repo.heal("fix", "--no-run")

    assert outcome.fixes == []
    assert "needs Python 3.7" in outcome.report["suggestions"][0]["reason"]


def test_a_project_wide_repair_skips_files_that_may_not_be_edited(repo):
    old = "from collections import Set\n"
    repo.commit({"app.py": old, "other.py": old, "api.py": f"# @generated\n{old}", "vendor/lib.py": old})
    repo.commit({"heal.toml": 'forbidden-paths = ["vendor"]\n'})

    assert repo.heal(*RUN).status == 0
    assert repo.git("diff", "--name-only").split() == ["app.py", "other.py"]
