"""An accident is reverted, and a deliberate change never is: not even under --apply-suggestions."""

import pytest
from test_mutation_operators import suite, version

OTHER_WORK = {"extra.py": "def describe(n):\n    return str(n)\n"}


def heal(repo, code, *checks, others=OTHER_WORK, new_checks=()):
    """«old→new» marks the author's change."""
    repo.commit({"app.py": version(code, 1), "test_app.py": suite(*checks)})
    repo.write({"app.py": version(code, 2), "test_app.py": suite(*checks, *new_checks), **others})
    return repo.heal("fix", "--only", "logic", "--apply-suggestions", "--run", "python -m unittest")


TARIFF = "def price(grams):\n    if grams «<=→<» 100:\n        return 85\n    return 150"
ACCIDENTS = {
    "an operator": (TARIFF, "price(100) == 85"),
    "a lost statement": ("def tidy(text):\n«    text = text.strip()\n→»    return text.upper()", "tidy(' a') == 'A'"),
    "a moved statement": (
        "def drain(box):\n«    size = len(box)\n→»    box.clear()\n«→    size = len(box)\n»    return size",
        "drain([1]) == 1",
    ),
    "a line twice": (
        "def grow(items):\n    items.append(0)\n«→    items.append(0)\n»    return items",
        "grow([]) == [0]",
    ),
    "a debugging exit": ("def double(n):\n«→    return None\n»    return n * 2", "double(2) == 4"),
    "a rewrite": (
        "def initials(name):\n«    return ''.join(part[0] for part in name.split())→    return name[:2].upper()»",
        "initials('Ada King') == 'AK'",
    ),
}


@pytest.mark.parametrize("name", ACCIDENTS)
def test_reverts_the_fault_and_keeps_the_rest(repo, name):
    code, check = ACCIDENTS[name]
    outcome = heal(repo, code, check)
    assert repo.read("app.py") == version(code, 1), outcome.output
    assert outcome.fixes == ["logic.culprit"]


def test_reverts_a_token_and_keeps_the_rest_of_its_line(repo):
    code = "def cost(n, «→tax=0, »fee=3):\n    return n «+→-» fee«→ + tax»"
    outcome = heal(repo, code, "cost(5) == 8", others={})
    assert repo.read("app.py").endswith("return n + fee + tax\n"), outcome.output


def test_what_is_put_back_uses_the_new_names(repo):
    code = "def tidy(text):\n    «out→result» = text\n«    out = out.strip()\n→»    return «out→result».upper()"
    outcome = heal(repo, code, "tidy(' a') == 'A'", others={})
    assert "    result = result.strip()\n    return result.upper()" in repo.read("app.py"), outcome.output


def test_a_mistake_in_a_rewrite_is_repaired_and_the_rewrite_stays(repo):
    code = """
    def span(values):
    «    ordered = sorted(values)
        return ordered[-1] - ordered[0]→    return max(values) + min(values)»
    """
    outcome = heal(repo, code, "span([2, 9, 4]) == 7")
    assert "return max(values) - min(values)" in repo.read("app.py"), outcome.output


def test_an_old_caller_is_brought_in_line_rather_than_the_change_reverted(repo):
    code = """
    def tags(post):
        return post.get("tags", «[]→None»)

    def count(post):
        return len(tags(post))
    """
    outcome = heal(repo, code, "count({}) == 0")
    assert 'post.get("tags", None)' in repo.read("app.py"), outcome.output
    assert "tags(post) or []" in repo.read("app.py")


def test_a_new_test_supports_a_mutant_in_new_behaviour(repo):
    code = '''
    def order(items«→, backwards=False»):
    «→    """Can go backwards now."""
        if backwards or len(items) > 2:
            return sorted(items, reverse=True)
    »    return sorted(items)
    '''
    outcome = heal(repo, code, "order([3, 1, 2]) == [1, 2, 3]", new_checks=["order([1, 2, 3], True) == [3, 2, 1]"])
    assert outcome.status == 0, outcome.output


DELIBERATE = {
    "the only hunk": (TARIFF, "price(100) == 85", {}),
    "a docstring": (
        TARIFF.replace("):\n", '):\n«→    """The letter rate stops short of 100 g."""\n»', 1),
        "price(100) == 85",
        OTHER_WORK,
    ),
    "a comment": (TARIFF.replace("100:", "100:«→  # as of spring»"), "price(100) == 85", OTHER_WORK),
    "a changelog": (TARIFF, "price(100) == 85", {**OTHER_WORK, "CHANGES.md": "- Exactly 100 g now costs more.\n"}),
    "a new value": ("def fee(n):\n    return n + «2→3»", "fee(1) == 3", OTHER_WORK),
    "a new constant": ("FEE = «2→3»\n\ndef fee(n):\n    return n + FEE", "fee(1) == 3", OTHER_WORK),
    "a new message": ("def greet():\n    return «'Hello'→'Hi'»", "greet() == 'Hello'", OTHER_WORK),
    "a new term": ("def fee(n):\n    return n * 2«→ + 1»", "fee(1) == 2", OTHER_WORK),
    "a new step": ("def key(name):\n«→    name = name.lower()\n»    return name", "key('A') == 'A'", OTHER_WORK),
    "a new branch": (
        "def cost(n):\n«→    if n >= 10:\n        return n - 2\n»    return n",
        "cost(10) == 10",
        OTHER_WORK,
    ),
    "a new refusal": (
        "def share(n):\n«→    if n <= 0:\n        raise ValueError(n)\n»    return n / 2",
        "share(0) == 0",
        OTHER_WORK,
    ),
    "a new helper": (
        "«→def shipping(n):\n    return 5 if n < 50 else 0\n\n»def total(n):\n    return n«→ + shipping(n)»",
        "total(10) == 10",
        OTHER_WORK,
    ),
    "new behaviour in a rewrite": (
        "def total(n):\n«    return n * 2→    due = n * 2\n    if due > 10:\n        due -= 3\n    return due»",
        "total(6) == 12",
        OTHER_WORK,
    ),
    "a new return type": ("def names():\n    return «['a']→{'a': 1}»", "names()[0] == 'a'", {}),
    "a removed feature": (
        "def cost(n):\n«    n = n - 1\n→»    return n",
        "cost(5) == 4",
        {},
    ),
}


@pytest.mark.parametrize("name", DELIBERATE)
def test_leaves_a_deliberate_change_alone(repo, name):
    code, check, others = DELIBERATE[name]
    outcome = heal(repo, code, check, others=others)
    assert repo.read("app.py") == version(code, 2), outcome.output
    assert outcome.status == 1
    assert "makes the tests fail" in outcome.output


def test_never_puts_a_placeholder_back(repo):
    code = "def parse(text):\n    «raise NotImplementedError→return int(text)»"
    check = "self.assertRaises(NotImplementedError, parse, '1') is None"
    outcome = heal(repo, code, check)
    assert repo.read("app.py") == version(code, 2), outcome.output


def broken_main(repo, message="Tidy up"):
    code = "def tidy(text):\n«    text = text.strip()\n→»    return text.upper()"
    repo.commit({"src/app.py": version(code, 1), "test_app.py": suite("tidy(' a') == 'A'")})
    repo.commit({"a.txt": "1"})
    repo.commit({"src/app.py": version(code, 2), **OTHER_WORK}, message)
    culprit = repo.git("rev-parse", "--short", "HEAD").strip()
    repo.commit({"src/app.py": "LATER = 1\n\n\n" + version(code, 2)})
    for number in range(3):
        repo.commit({"a.txt": str(number)})
    return culprit, "LATER = 1\n\n\n" + version(code, 1)


def test_bisects_a_broken_main_without_touching_git(repo, monkeypatch):
    culprit, repaired = broken_main(repo)
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "src"))  # As an editable install does.
    state = [(repo.root / ".git" / name).read_bytes() for name in ("HEAD", "index", "logs/HEAD")]
    outcome = repo.heal("fix", "--all", "--only", "logic", "--apply-suggestions", "--run", "python -m unittest")
    assert repo.read("src/app.py") == repaired, outcome.output
    assert f"first fail at commit {culprit} (Tidy up)" in outcome.output
    assert state == [(repo.root / ".git" / name).read_bytes() for name in ("HEAD", "index", "logs/HEAD")]


def test_the_message_of_the_breaking_commit_can_show_intent(repo, monkeypatch):
    broken_main(repo, "Stop stripping the text")
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "src"))
    outcome = repo.heal("fix", "--all", "--only", "logic", "--apply-suggestions", "--run", "python -m unittest")
    assert not repo.git("status", "--porcelain")
    assert "the commit message says `Stop stripping the text`" in outcome.output


def test_a_copy_that_imports_the_original_blames_no_commit(repo):
    broken_main(repo)
    pinned = f"import sys\n\nsys.path.insert(0, {str(repo.root / 'src')!r})\n"
    repo.commit({"test_app.py": pinned + repo.read("test_app.py")})
    outcome = repo.heal("fix", "--all", "--only", "logic", "--run", "python -m unittest")
    assert "still imports the original src/app.py" in outcome.output
    assert "first fail at commit" not in outcome.output
