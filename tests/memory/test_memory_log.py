import os
import time
from concurrent.futures import ThreadPoolExecutor

from heal_action.core.report import Proof, RepairRecord
from heal_action.state import healing_log
from heal_action.state.repair_history import RepairHistory

from .past import report, run_id


def logged(state):
    return [entry.run_id for entry in healing_log.entries(state) if entry.report]


def test_a_torn_or_foreign_line_costs_only_itself(state):
    healing_log.record_run(state, report(1))
    with state.log.open("ab") as file:
        file.write(b'[]\n\xff\0\n{"version":2,"event":"undo","run_id":"x"}\n{"version":1,"event":"run","run_id":"to')
    healing_log.record_run(state, report(2))
    assert [entry.run_id for entry in healing_log.entries(state)] == [run_id(1), run_id(2)]


def test_writers_at_once_lose_nothing_even_across_a_rotation(state, monkeypatch):
    monkeypatch.setattr(healing_log, "MOST_BYTES", 1_500_000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda day: healing_log.record_run(state, report(day, notes=("x" * 100_000,))), range(1, 25)))
    assert sorted(logged(state)) == [run_id(day) for day in range(1, 25)]
    assert state.log.stat().st_size < 1_500_000


def test_rotation_forgets_old_runs_but_not_what_was_undone(state, monkeypatch):
    first = report(1, ("NameError", "a.py", "names.typo"))
    healing_log.record_run(state, first)
    healing_log.record_undo(state, first.run_id)
    monkeypatch.setattr(healing_log, "MOST_BYTES", 1)
    for day in range(2, 6):
        healing_log.record_run(state, report(day))
    assert logged(state) == [run_id(4), run_id(5)]
    assert first.fixes_applied[0].id in RepairHistory(state, "").undone


def test_dry_and_undone_runs_are_no_successes(state):
    for day, repairer in enumerate(("kept", "dry", "undone"), 1):
        healing_log.record_run(state, report(day, ("NameError", "a.py", repairer), dry_run=repairer == "dry"))
    healing_log.record_undo(state, run_id(3))
    assert RepairHistory(state, "").successes == {"kept": 1}


def test_an_undo_does_not_ban_an_action(state):
    install = RepairRecord("install", "environment.install", "environment", "Install it", "", "sure", Proof("tests"))
    healing_log.record_run(state, report(1, fixes_applied=(install,)))
    healing_log.record_undo(state, run_id(1))
    assert not RepairHistory(state, "").was_undone("install", {}, ())


def test_old_run_folders_go_once_a_day_but_never_a_pending_one(state):
    def folder(days_old):
        name = time.strftime("%Y%m%d-%H%M%S-000abcd", time.gmtime(time.time() - days_old * healing_log.DAY))
        (state.runs / name / "logs").mkdir(parents=True)
        return state.runs / name

    recent, _, pending = folder(29), folder(31), folder(32)
    (state.pending / pending.name).touch()
    healing_log.record_run(state, report(1))
    assert state.run_folders() == [recent, pending]

    late = folder(33)
    healing_log.record_run(state, report(2))
    assert late.exists()
    os.utime(state.folder / "pruned", (0, 0))
    healing_log.record_run(state, report(3))
    assert state.run_folders() == [recent, pending]
