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
