"""The summary's table of what was measured before the run's edits and after."""

from collections.abc import Iterator

from heal_action.core.report import Metric, Report
from heal_action.execute.process import MEGABYTE
from heal_action.output.markdown import cell, prose
from heal_action.verify.speed import PEAK_MEMORY, TEST_TIME


def table(report: Report) -> list[str]:
    """Empty when nothing changed."""
    if not report.fixes_applied:
        return []
    timed = any(metric.name == TEST_TIME for metric in report.metrics)
    rows = [*(() if timed else _single_runs(report)), *(_row(metric, _verdict(metric)) for metric in report.metrics)]
    return ["\n".join(["| | Before | After | |", "|---|--:|--:|---|", *rows])] if rows else []


def _single_runs(report: Report) -> Iterator[str]:
    """One run of each version, which supports no claim of a gain or a loss."""
    pairs = [(command.before, command.after) for command in report.commands if command.after]
    if not pairs:
        return
    seconds = [sum(run.seconds for run in side) for side in zip(*pairs, strict=True)]
    sizes = [max(run.peak_memory for run in side) / MEGABYTE for side in zip(*pairs, strict=True)]
    was_green = all(before.ok for before, _ in pairs)
    for name, unit, (before, after), noise_floor in ((TEST_TIME, "s", seconds, 1), (PEAK_MEMORY, "MB", sizes, 10)):
        is_noise = abs(after - before) <= max(noise_floor, before / 4)
        caution = "one run each" if was_green else "not comparable: the first run failed"
        if before or after:
            yield _row(Metric(name, unit, before, after), "no measurable change" if is_noise else caution)


def _verdict(metric: Metric) -> str:
    if not metric.significant:
        return "no measurable change"
    if metric.unit == "%":
        return f"{metric.after - metric.before:+.1f} points".replace("-", "−")
    return f"{_figure(metric.after - metric.before, metric.unit, '+')}".replace("-", "−")


def _row(metric: Metric, verdict: str) -> str:
    before, after = (_figure(value, metric.unit) for value in (metric.before, metric.after))
    return f"| {cell(prose(metric.name))} | {before} | {after} | {verdict} |"


def _figure(value: float, unit: str, sign: str = "") -> str:
    return f"{value:{sign}.{1 if unit in ('s', '%') else 0}f} {cell(prose(unit))}".rstrip().replace(" %", "%")
