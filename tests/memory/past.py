"""Reports of runs that never happened, to fill a log with."""

from heal_action.core.report import Change, ErrorRecord, Proof, RepairRecord, Report


def run_id(day):
    return f"202601{day:02d}-120000-000abcd"


def report(day, *faults, **fields):
    """Each fault is its type, its file, and the repairer that repaired it or None."""
    errors = tuple(
        ErrorRecord(kind, fields.get("message", ""), bool(by), bool(by), kind + path, family="logic", path=path)
        for kind, path, by in faults
    )
    fixes = tuple(
        RepairRecord(f"{day}{path}", by, "names", "Repair it", "", "sure", Proof("tests"), kind + path, (change,))
        for kind, path, by in faults
        if by and (change := Change(path, 1, (f"old {day}",), ("new",)))
    )
    green = len(fixes) == len(errors)
    usual = {
        "run_id": run_id(day),
        "correlation_id": run_id(day),
        "started_at": f"2026-01-{day:02d}T12:00:00Z",
        "errors_classified": errors,
        "fixes_applied": fixes,
        "healed": green and bool(fixes),
        "final_status": "success" if green else "failed_unfixable",
    }
    return Report(**usual | {name: value for name, value in fields.items() if name != "message"})
