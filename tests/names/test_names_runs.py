"""What the tables of examples cannot say: real test runs, scopes, and code that must not be run."""

import sys

TAX = "def gross(net):\n    return round(net * 1.2)\n"


def test_a_failed_import_of_a_package_leaves_no_needless_repair(repo):
    test = "import shop\n\n\ndef test_it():\n    assert shop.gross(10) == 12\n"
    init = "from .tax import *\nfrom .about import VERSION\n"
    files = {"shop/tax.py": TAX, "shop/about.py": "VERSION = 1\n", "tests/test_a.py": test, "tests/test_b.py": test}
    repo.commit({**files, "shop/__init__.py": init.replace("\n", "\ntax.gross(1)\n", 1)})
    repo.git("mv", "shop/about.py", "shop/meta.py")

    outcome = repo.heal("fix", "--run", "python -m pytest")

    assert (outcome.status, outcome.fixes) == (0, ["names.moved-module"]), outcome.output


def test_one_rename_is_one_repair_however_many_users_it_has(repo):
    users = {f"user{number}.py": "import tax\n\n" + "tax.gross(1)\n" * 5 for number in range(25)}
    repo.commit({"tax.py": TAX, **users})
    repo.write({"tax.py": TAX.replace("gross", "taxed")})

    outcome = repo.heal("fix", "--no-run")

    assert (outcome.status, outcome.fixes) == (0, ["names.renamed"]), outcome.output
    assert all("gross" not in repo.read(path) for path in users)


def test_with_no_run_the_project_is_never_imported(repo):
    repo.commit({"tax.py": f"open('imported', 'w')\n\n\n{TAX}", "a.py": "import tax\n"})
    repo.write({"b.py": "print(tax.gross(1), gross(2), os.sep, gorss)\n"})

    repo.heal("fix", "--no-run", "--python", sys.executable)

    assert "import tax" in repo.read("b.py")
    assert not (repo.root / "imported").exists()


def test_a_user_that_was_broken_before_is_not_this_change_s_fault(repo):
    repo.commit({"tax.py": TAX, "a.py": "from tax import net\n"})
    repo.write({"a.py": "from tax import net\n\nLIMIT = 1\n", "tax.py": f"{TAX}\n\nRATE = 1\n"})

    assert repo.heal("fix", "--no-run").status == 0


def test_a_rename_outside_the_scope_is_not_reported(repo):
    repo.commit({"tax.py": TAX, "a.py": "from tax import gross\n", "b.py": ""})
    repo.write({"tax.py": TAX.replace("gross", "taxed"), "b.py": "LIMIT = 1\n"})

    assert repo.heal("fix", "--no-run", "b.py").status == 0
    assert repo.read("a.py") == "from tax import gross\n"


def test_a_repair_is_not_applied_if_the_test_then_fails_on_its_value(repo):
    test = "from rank import best\n\n\ndef test_it():\n    assert best([1, 2]) == 2\n"
    code = "def best(scores):\n    scores = scores.revesre()\n    return scores[0]\n"
    repo.write({"rank.py": code, "test_rank.py": test})

    outcome = repo.heal("fix", "--skip", "logic")

    assert (outcome.status, repo.read("rank.py")) == (1, code), outcome.output
    assert "TypeError remains after it" in outcome.output


def test_a_name_that_the_author_removed_is_no_misspelling(repo):
    user = "class User:\n    def load(self, row):\n        self.address = row[0]\n%s\n\nprint(User().adress)\n"
    repo.commit({"a.py": user % "        self.adress = row[1]\n"})
    repo.write({"a.py": user % ""})

    outcome = repo.heal("fix", "--run", "python a.py", "--skip", "logic")

    assert (outcome.status, outcome.fixes) == (1, []), outcome.output


def test_no_other_name_is_suggested_for_one_that_was_removed(repo):
    test = "import app\n\n\ndef test_it():\n    assert app.limit()\n"
    app = "import conf\n\n\ndef limit():\n    return conf.ROWS\n"
    repo.commit({"conf.py": "HOSTS = ['a']\nROWS = 5\n", "app.py": app, "test_app.py": test})
    repo.write({"conf.py": "HOSTS = ['a']\n"})

    outcome = repo.heal("fix")

    assert "conf.HOSTS" not in outcome.output and outcome.status == 1, outcome.output


def test_an_optional_import_that_fails_is_repaired_at_its_cause(repo):
    test = "import shop\n\n\ndef test_it():\n    assert shop.web.RATE\n"
    init = "try:\n    from . import web\nexcept ImportError:\n    pass\n"
    files = {"shop/core.py": "RATE = 2\n", "shop/web.py": "from .core import RATE\n"}
    repo.commit({"shop/__init__.py": init, "test_a.py": test, **files})
    repo.write({"shop/core.py": "LEVY = 2\n"})

    assert repo.heal("fix", "--skip", "logic").fixes == []
