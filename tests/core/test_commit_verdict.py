"""The commit hook judges the commit and nothing else, and one cause is one problem."""

import pytest

SHOP = "def total(prices):\n    return sum(prices)\n\n\ndef label(name):\n    return name.title()\n"
WRONG = SHOP.replace("sum(", "len(")
TEST = "from shop import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
WISH = "from shop import total\n\n\ndef test_discount():\n    assert total([100, 100]) == 190\n"
SEVERAL = "import shop\n" + "".join(f"\n\ndef test_{n}():\n    assert shop.total([{n}]) == {n}\n" for n in range(2, 9))


def hook(repo, files):
    repo.write(files)
    repo.git("add", *files)
    return repo.heal("fix", "--hook", "commit")


def places(outcome):
    return [(error["path"], error["line"], len(error["tests"])) for error in outcome.remaining]


def test_an_old_failure_is_mentioned_and_a_new_one_beside_it_blocks(repo):
    repo.commit({"shop.py": SHOP, "test_shop.py": TEST, "test_discount.py": WISH})

    sound = hook(repo, {"shop.py": "# In cents.\n" + SHOP})
    broken = hook(repo, {"shop.py": WRONG})

    assert (sound.status, "test_discount failed before this change too" in sound.output) == (0, True)
    assert (broken.status, [error["tests"] for error in broken.remaining]) == (1, [["test_shop.py::test_total"]])


def test_a_new_test_that_fails_is_not_old(repo):
    repo.commit({"shop.py": SHOP, "test_shop.py": TEST})
    assert hook(repo, {"test_discount.py": WISH}).status == 1


def test_outside_the_hook_an_old_failure_fails_the_run_with_the_line_to_copy(repo):
    repo.commit({"shop.py": SHOP, "test_discount.py": WISH})
    repo.write({"shop.py": "# In cents.\n" + SHOP})

    outcome = repo.heal("--search-time", "0")

    assert (outcome.status, "An old failure" in outcome.output) == (1, True)
    (line,) = (line.strip() for line in outcome.output.splitlines() if "known-failing =" in line)
    repo.write({"heal.toml": line + "\n"})
    assert repo.heal().status == 0


def test_a_test_that_fails_and_then_passes_blocks_nothing(repo, tmp_path):
    mark = tmp_path / "ran"
    test = f"import os\n\n\ndef test_luck():\n    first = not os.path.exists({str(mark)!r})\n"
    test += f"    open({str(mark)!r}, 'w').close()\n    assert not first\n"
    repo.commit({"shop.py": SHOP, "test_shop.py": TEST, "test_luck.py": test})

    outcome = hook(repo, {"shop.py": "# In cents.\n" + SHOP})

    assert (outcome.status, "test_luck failed, then passed" in outcome.output) == (0, True)


@pytest.mark.parametrize("flags", [("--hook", "commit"), ()], ids=["hook", "by hand"])
def test_a_test_that_fails_only_in_the_selection_blocks_nothing(repo, flags):
    first = "import shop\n\n\ndef test_opens():\n    shop.is_open = True\n"
    second = "import shop\n" + "".join(
        f"\n\ndef test_sells_{n}():\n    assert shop.total([1]) and shop.is_open\n" for n in (1, 2)
    )
    repo.commit({"shop.py": SHOP, "test_a.py": first, "test_b.py": second})
    assert repo.heal("--all").status == 0
    repo.write({"shop.py": SHOP.replace("sum(prices)", "sum(prices, 0)")})
    repo.git("add", "-A")

    outcome = repo.heal("fix", *flags)

    assert (outcome.status, outcome.report["suggestions"]) == (0, [])
    assert "a dependence on order" in outcome.output


@pytest.mark.parametrize(("ignored", "command"), [("", "git add rates.txt"), ("*.txt\n", "git add -f rates.txt")])
def test_a_data_file_that_the_commit_leaves_out_is_named(repo, ignored, command):
    repo.commit({"shop.py": SHOP, "test_shop.py": TEST, ".gitignore": ignored})
    repo.write({"rates.txt": "1\n", "notes.txt": "Buy milk.\n"})

    outcome = hook(repo, {"shop.py": SHOP.replace("sum(prices)", 'sum(prices) * int(open("rates.txt").read())')})

    assert (outcome.status, command in outcome.output, "notes.txt" in outcome.output) == (1, True, False)


def test_a_local_file_that_the_project_always_needed_blocks_nothing(repo):
    shop = "import local_settings\n\n\n" + SHOP
    repo.commit({"shop.py": shop, "test_shop.py": TEST, ".gitignore": "local_settings.py\n"})
    repo.write({"local_settings.py": "DEBUG = True\n"})
    assert hook(repo, {"shop.py": shop + "\n\nDEBUG = local_settings.DEBUG\n"}).status == 0


@pytest.mark.parametrize("flags", [("--hook", "commit"), ()], ids=["hook", "with a suggestion"])
def test_one_wrong_line_is_one_problem_at_that_line(repo, flags):
    repo.commit({"shop.py": SHOP, "test_shop.py": SEVERAL})
    repo.write({"shop.py": WRONG.replace("title()", "capitalize()")})
    repo.git("add", "-A")

    outcome = repo.heal("fix", *flags)

    assert places(outcome) == [("shop.py", 2, 7)]
    assert "1 problem remains" in outcome.output


def test_two_wrong_lines_are_two_problems(repo):
    labels = "import shop\n\n\ndef test_label():\n    assert shop.label('a b') == 'A B'\n"
    repo.commit({"shop.py": SHOP, "test_shop.py": SEVERAL, "test_labels.py": labels})
    outcome = hook(repo, {"shop.py": WRONG.replace("title()", "capitalize()")})
    assert sorted(places(outcome)) == [("shop.py", 2, 7), ("shop.py", 6, 1)]


def test_after_a_merge_bare_heal_checks_the_merge_and_leaves_the_other_sides_style(repo):
    repo.commit({"shop.py": SHOP, "ruff.toml": "lint.select = ['F401']\n"})
    repo.git("checkout", "-qb", "theirs")
    repo.commit({"test_shop.py": "import os\n" + TEST})
    repo.git("checkout", "-q", "main")
    repo.commit({"shop.py": WRONG})
    repo.git("merge", "-q", "--no-edit", "theirs")

    outcome = repo.heal("--search-time", "0")

    assert (outcome.status, [error["tests"] for error in outcome.remaining]) == (1, [["test_shop.py::test_total"]])
    assert repo.git("status", "--porcelain") == ""
