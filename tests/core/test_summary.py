import re

from heal_action.core.report import Change, CommandRecord, ErrorRecord, Metric, Proof, RepairRecord, Report, RunRecord
from heal_action.output import summary


def fix(number, family="refactor", title="Use a literal"):
    diff = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a = dict()\n+a = {}\n"
    changes = (Change(f"m{number}.py", 7, ("a = dict()",), ("a = {}",)),)
    proof = Proof("tests", "All pass.", ("test_a.py::test_a",) * (family != "refactor"))
    return RepairRecord(str(number), "x.y", family, title, "It is shorter.", "sure", proof, "", changes, diff)


def report(**fields):
    return Report(run_id="run-1", correlation_id="run-1", started_at="2030-01-02T03:04:05Z", **fields)


def unfolded(text):
    return re.sub(r"<details>.*</details>", "", text, flags=re.DOTALL)


def test_a_repair_has_its_place_reason_impact_and_proof():
    text = summary.render(report(healed=True, fixes_applied=(fix(1, "names", "Import `os`"),)))
    assert text.startswith("## heal: Healed")
    for part in (
        "**Import `os`** `m1.py:7`",
        "Reason: It is shorter.",
        "makes `test_a.py::test_a` pass",
        "Proof (tests)",
    ):
        assert part in unfolded(text)
    assert "2030-01-02 03:04:05 UTC, run `run-1`" in text


def test_a_large_run_is_short_until_unfolded_and_fits_a_pull_request():
    text = summary.render(report(fixes_applied=(*map(fix, range(900)), fix(900, "names", "Import `os`"))))
    assert len(text) <= summary.MAX_LENGTH
    assert "more, in `self_heal_report.json`" in text
    visible = text.partition("Each change")[0]
    assert "1 repair and 900 refactorings in 901 files" in visible
    assert "**Import `os`**" in visible
    assert "| Use a literal | 900 | 900 files |" in visible
    assert visible.count("\n") < 40


def test_noise_is_called_noise():
    commands = (CommandRecord("pytest", RunRecord(False, 2.0, 2**25, 1, 1), RunRecord(True, 9.0, 2**25, 2)),)
    metrics = (Metric("Complexity", "", 12, 9), Metric("Coverage", "%", 80, 80.2, significant=False))
    text = summary.render(report(fixes_applied=(fix(1),), commands=commands, metrics=metrics))
    assert "Test time" not in text
    assert "| Complexity | 12 | 9 | −3 |" in text
    assert "| Coverage | 80.0% | 80.2% | no measurable change |" in text


def test_remaining_problems_come_first_and_users_text_stays_text():
    nasty = "</details> @team <img src=x> | #12"
    errors = (ErrorRecord("ValueError", nasty, cause=nasty),)
    fixes = tuple(fix(number, title=nasty) for number in range(5))
    text = summary.render(
        report(final_status="failed_unfixable", errors_classified=errors, fixes_applied=fixes, advice=errors)
    )
    assert text.index("### Remaining problems") < text.index("### Changes")
    assert not re.search(r"@team|(?<!\\)<img|#12", re.sub(r"`[^`\n]+`", "", text))


def test_the_summary_file_keeps_earlier_entries_below(repo):
    repo.commit({"NOTES.md": b"Written by hand \xe9\n"})
    runs = [repo.heal("fix", "--no-run", "--summary", "NOTES.md").report["run_id"].encode() for _ in range(2)]
    data = (repo.root / "NOTES.md").read_bytes()
    assert data.index(runs[1]) < data.index(runs[0]) < data.index(b"Written by hand \xe9\n")


def test_a_healthy_commit_leaves_the_summary_file_alone(repo):
    repo.commit({"heal.toml": "summary = 'NOTES.md'\n"})
    assert repo.heal("fix", "--no-run", "--hook", "commit").status == 0
    assert not (repo.root / "NOTES.md").exists()
