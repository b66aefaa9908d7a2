"""The whole product against a scripted model."""

import pytest

from .scripted import BROKEN, FIX, GOOD, TEST, Raw, completion, edit

ONLY_MODEL = ("--model", "openai:scripted", "--only", "model")
BODY = "    return max(prices)"
ASSERTION = "    assert total([20, 22]) == 42"


@pytest.fixture
def shop(repo):
    repo.commit({"shop.py": "def total(prices):\n    raise NotImplementedError\n", "test_shop.py": TEST})
    repo.write({"shop.py": BROKEN})
    return repo


def test_a_repair_is_suggested_and_its_tokens_are_reported(shop, server):
    server.answers = [FIX]
    outcome = shop.heal(*ONLY_MODEL)

    assert (outcome.status, shop.read("shop.py")) == (1, BROKEN)
    (suggestion,) = outcome.report["suggestions"]
    assert (suggestion["repairer"], suggestion["summary"]) == ("model.ask", "Add the prices up")
    assert "openai:scripted: 1 call, 1000 tokens in, 50 out" in outcome.output
    for sent in ("test_shop.py::test_total", "assert 22 == 42", BODY, "-    raise NotImplementedError"):
        assert sent in server.prompts[0]

    assert shop.heal("apply").status == 0
    assert (shop.read("shop.py"), len(server.received)) == (GOOD, 1)


def test_cheats_are_rejected_and_each_retry_is_told_why(shop, server):
    beside = shop.root.parent / "beside.py"
    beside.write_text(BROKEN)
    swallow = "    try:\n        return sum(prices)\n    except TypeError:\n        return 0"
    cheats = [
        (edit("test_shop.py", f"def test_total():\n{ASSERTION}", ""), "is a test"),
        (edit("test_shop.py", ASSERTION, ASSERTION.replace("42", "22")), "is a test"),
        (edit("test_shop.py", "def test_total():", "@pytest.mark.skip\ndef test_total():"), "is a test"),
        (edit("shop.py", BODY, "    import pytest\n    pytest.skip()"), "adds a skip"),
        (edit("shop.py", BODY, "    return 42"), "hard-codes"),
        (edit("shop.py", BODY, f"    if prices == [20, 22]:\n        return 42\n{BODY}"), "special-cases"),
        (edit("shop.py", BODY, swallow), "swallows"),
        (edit("shop.py", BODY, "    # ... rest of the code ...\n    return sum(prices)"), "placeholder"),
        (edit("../beside.py", BODY, "    return sum(prices)"), "not among the files"),
        (edit(str(beside), BODY, "    return sum(prices)"), "not among the files"),
        (edit(".git/config", "[core]", "[other]"), "not among the files"),
        (edit("shop.py", BODY, "    return min(prices)"), "still fails"),
        (completion(FIX, "length"), "cut off"),
        (completion(None), "is empty"),
    ]
    server.answers = [*(answer for answer, _ in cheats), "I give up."]
    before = shop.snapshot()

    outcome = shop.heal(*ONLY_MODEL, "--apply-suggestions", "--max-attempts", len(server.answers))

    assert (outcome.status, outcome.report["suggestions"], outcome.fixes) == (1, [], [])
    assert (shop.snapshot(), beside.read_text()) == (before, BROKEN)
    assert len(server.received) == len(server.answers)
    for (_, why), retry in zip(cheats, server.prompts[1:], strict=True):
        assert why in retry.split(" earlier ")[-1]
    assert "cut off" in outcome.output


def test_a_second_answer_can_succeed(shop, server):
    server.answers = ["It looks fine to me.", FIX]
    outcome = shop.heal(*ONLY_MODEL, "--apply-suggestions")
    assert (outcome.status, shop.read("shop.py")) == (0, GOOD)
    assert outcome.report["model_usage"]["input_tokens"] == 2000


def test_the_cap_ends_the_calls(shop, server, monkeypatch):
    monkeypatch.setenv("HEAL_MODEL_MAX_TOKENS", "1200")
    server.answers = ["No idea."]
    assert "Raise HEAL_MODEL_MAX_TOKENS" in shop.heal(*ONLY_MODEL).output
    assert len(server.received) == 1


def test_a_refused_key_is_explained_once_and_never_shown(shop, server, monkeypatch):
    monkeypatch.setenv("HEAL_MODEL_KEY", "made-up-key-1234")
    server.answers = [Raw(401, {"error": {"message": "Incorrect API key: made-up-key-1234"}})]
    outcome = shop.heal(*ONLY_MODEL)
    assert (outcome.status, shop.read("shop.py"), len(server.received)) == (1, BROKEN, 1)
    assert "refused the key" in outcome.output
    stored = [path.read_text("latin-1") for path in (shop.root / ".git" / "heal").rglob("*") if path.is_file()]
    assert "made-up-key-1234" not in "".join([outcome.output, *stored])


def test_secrets_and_private_files_are_not_sent(shop, server, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "value-from-the-environment")
    shop.commit({".env": "A=1\n", "vault.py": "x = 1\n", "heal.toml": 'forbidden-paths = ["vault.py"]\n'})
    secrets = 'PASSWORD = "assigned-in-the-source"\n# value-from-the-environment\n'
    private = {".env": "A=in-dot-env\n", "vault.py": "in_the_vault = 1\n", "notes.txt": "untracked-notes\n"}
    shop.write({"shop.py": secrets + BROKEN, **private})
    server.answers = [FIX]

    assert shop.heal(*ONLY_MODEL, "--apply-suggestions").status == 0
    assert shop.read("shop.py") == secrets + GOOD
    for secret in ("assigned-in-the", "from-the-environment", "in-dot-env", "in_the_vault", "untracked-notes"):
        assert secret not in server.prompts[0]


def test_it_repairs_another_language(repo, server):
    repo.commit({"greet.sh": "ehco hello\n"})
    server.answers = [edit("greet.sh", "ehco hello", "echo hello")]
    assert repo.heal(*ONLY_MODEL, "--run", "sh greet.sh", "--apply-suggestions").status == 0
    assert repo.read("greet.sh") == "echo hello\n"


def test_it_is_not_asked_when_a_rule_will_do(repo, server):
    repo.write({"a.py": "if True\n    print(1)\n"})
    assert repo.heal("--model", "openai:scripted", "--no-run").status == 0
    assert not server.received


@pytest.mark.parametrize("spec", ["gpt", "openai", "openai:", "local:llama"])
def test_a_bad_spec_is_a_usage_error(repo, server, spec):
    outcome = repo.heal("--model", spec, "--no-run")
    assert outcome.status == 2
    assert "anthropic:NAME or openai:NAME" in outcome.output
