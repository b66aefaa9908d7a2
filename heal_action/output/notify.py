"""Notifications of a repair or a failure, by webhook or Apprise. The addresses come from the environment only."""

import logging
import os
import re
import sys
import threading
from collections.abc import Callable
from http.client import HTTPException

from heal_action.core.errors import DeliveryError
from heal_action.core.redaction import Redactor
from heal_action.core.report import RepairRecord, Report
from heal_action.core.settings import Settings
from heal_action.engine.result import Result
from heal_action.execute import http
from heal_action.execute.log import RunLog
from heal_action.output import messages

VERSION = 1
MAX_ENTRIES = 10
MAX_TEXT = 1800
"""Discord refuses more than 2,000 characters, title included."""
BACKOFF = (1, 2)
REQUEST_SECONDS = 10
TOTAL_SECONDS = 45

# A zero-width space after these leaves @everyone, <@U1>, <!channel> and <url|label> as plain text.
_MENTION = re.compile(r"@(?=\S)|<(?=[!#@]|\w+:)")


def send(result: Result, settings: Settings) -> None:
    """A failure prints a warning. It never quotes the address, which is a secret."""
    redact = Redactor(os.environ, settings.redact)
    report, project = result.report, redact(os.environ.get("GITHUB_REPOSITORY") or result.root.name)
    title, body = _no_mentions(f"{project}: {messages.headline(report)}"), _no_mentions(_body(report))[:MAX_TEXT]
    senders: dict[str, Callable[[str], None]] = {
        "HEAL_WEBHOOK_URL": lambda url: _post(url, _payload(report, project, f"{title}\n{body}")),
        "HEAL_NOTIFY": lambda urls: _apprise(urls, title, body, green=report.green and not report.not_checked),
    }
    log = RunLog(result.folder, redact, verbose=settings.verbose)
    for variable, sender in senders.items():
        if target := os.environ.get(variable, "").strip():
            problem = _try_sending(sender, target)
            log.write("deliver", "notify", f"{variable}: {problem or 'sent'}", "WARNING" if problem else "INFO")
            if problem:
                print(f"heal: the notification to {variable} failed: {problem}", file=sys.stderr)


def _try_sending(sender: Callable[[str], None], target: str) -> str:
    """Returns what went wrong, if anything. The thread bounds the wait for a receiver that answers very slowly."""
    outcome = [f"no answer within {TOTAL_SECONDS} s."]

    def work() -> None:
        try:
            sender(target)
            outcome.append("")
        except DeliveryError as error:
            outcome.append(str(error))
        except Exception as error:  # Its text may quote the address.
            outcome.append(f"{type(error).__name__}. Check the address.")

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(TOTAL_SECONDS)
    return outcome[-1]


def _no_mentions(text: str) -> str:
    return _MENTION.sub("\\g<0>\u200b", text)


def _body(report: Report) -> str:
    lines = [f"Command: {run.command}" for run in report.commands if not run.before.ok][:MAX_ENTRIES]
    lines += [f"Not checked: {check.explanation}" for check in report.not_checked[:MAX_ENTRIES]]
    for error in report.remaining[:MAX_ENTRIES]:
        lines += [_line("Problem:", messages.place(error), messages.problem(error)), _line(error.cause, error.advice)]
    for label, records in (("Repaired:", report.fixes_applied), ("Suggested:", report.suggestions)):
        lines += [_line(label, messages.place(record), record.summary) for record in records[:MAX_ENTRIES]]
    return "\n".join([f"Run: {report.correlation_id}", *lines, messages.what_ran(report)])


def _line(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _payload(report: Report, project: str, text: str) -> dict[str, object]:
    """The report's own field names, without its diffs and tracebacks."""

    def repairs(records: tuple[RepairRecord, ...]) -> list[dict[str, str]]:
        return [{"repairer": fix.repairer, "summary": _no_mentions(fix.summary)} for fix in records[:MAX_ENTRIES]]

    errors = [
        {
            "error_type": error.error_type,
            "message": _no_mentions(error.message.partition("\n")[0]),
            "fix_attempted": error.fix_attempted,
            "fix_success": error.fix_success,
        }
        for error in report.errors_classified[:MAX_ENTRIES]
    ]
    return {
        "schema": VERSION,
        "project": project,
        "text": text,
        "correlation_id": _no_mentions(report.correlation_id),
        "verdict": report.verdict,
        "checks": [
            {
                "name": check.name,
                "ran": check.ran,
                "detail": _no_mentions(check.detail),
                "cure": _no_mentions(check.cure),
            }
            for check in sorted(report.checks, key=lambda check: check.ran)[:MAX_ENTRIES]
        ],
        "healed": report.healed,
        "final_status": report.final_status,
        "attempts": report.attempts,
        "errors_classified": errors,
        "fixes_applied": repairs(report.fixes_applied),
        "suggestions": repairs(report.suggestions),
    }


def _post(url: str, payload: object) -> None:
    if not url.lower().startswith(("https://", "http://")):
        raise DeliveryError("it must start with https:// or http://. Other services go in HEAL_NOTIFY.")

    def attempt() -> None:
        try:
            with http.post_json(url, payload, {}, REQUEST_SECONDS) as response:
                status, wait = response.status, http.retry_after(response.headers["Retry-After"])
        except (OSError, HTTPException):  # Not retried, because it may have arrived.
            raise DeliveryError("the receiver could not be reached. Check the address.") from None
        error = DeliveryError(f"the receiver answered {status}. Check the address.")
        if status >= 500 or status == 429:
            raise http.TransientError(error, wait and min(wait, REQUEST_SECONDS))
        if status >= 300:
            raise error

    http.retry(attempt, BACKOFF)


def _apprise(urls: str, title: str, body: str, *, green: bool) -> None:
    try:
        import apprise
    except ImportError:
        raise DeliveryError("Apprise is not installed. Install heal as `heal-action[notify]`.") from None
    logging.getLogger("apprise").disabled = True  # Its warnings quote the addresses.
    services = apprise.Apprise()
    understood = services.add(urls)
    kind = apprise.NotifyType.SUCCESS if green else apprise.NotifyType.FAILURE
    delivered = services.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT)
    if not understood:
        raise DeliveryError("it holds an address that Apprise does not know. Check it with `apprise --dry-run`.")
    if not delivered:
        raise DeliveryError("a service refused it or could not be reached. Check the addresses with `apprise -vv`.")
