"""Tells someone that a run healed something, or could not. The targets come from the environment alone."""

import json
import logging
import os
import re
import sys
import threading
import time
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from urllib.error import HTTPError

from heal_action import __version__
from heal_action.core.errors import DeliveryError
from heal_action.core.redaction import Redactor
from heal_action.core.report import RepairRecord, Report
from heal_action.core.settings import Settings
from heal_action.engine.run import Result
from heal_action.execute.log import RunLog
from heal_action.output import messages

VERSION = 1
MOST_ENTRIES = 10
LONGEST_TEXT = 1800
"""Discord refuses more than 2,000 characters, title included."""
ATTEMPTS = 3
REQUEST_SECONDS = 10
PATIENCE_SECONDS = 45

# A zero-width space after these leaves @everyone, <@U1>, <!channel> and <url|label> as plain text.
_MENTION = re.compile(r"@(?=\S)|<(?=[!#@]|\w+:)")


def send(result: Result, settings: Settings) -> None:
    """A failure is only mentioned, and never with the address, which is itself the secret."""
    redact = Redactor(os.environ, settings.redact)
    report, project = result.report, redact(os.environ.get("GITHUB_REPOSITORY") or result.root.name)
    title, body = _defused(f"{project}: {messages.headline(report)}"), _defused(_body(report))[:LONGEST_TEXT]
    senders: dict[str, Callable[[str], None]] = {
        "HEAL_WEBHOOK_URL": lambda url: _post(url, _payload(report, project, f"{title}\n{body}")),
        "HEAL_NOTIFY": lambda urls: _apprise(urls, title, body, green=report.green),
    }
    log = RunLog(result.folder, redact, verbose=settings.verbose)
    for variable, sender in senders.items():
        if target := os.environ.get(variable, "").strip():
            problem = _attempt(sender, target)
            log.write("deliver", "notify", f"{variable}: {problem or 'sent'}", "WARNING" if problem else "INFO")
            if problem:
                print(f"heal: the notification to {variable} failed: {problem}", file=sys.stderr)


def _attempt(sender: Callable[[str], None], target: str) -> str:
    """What went wrong, if anything. A receiver that drips its answer is left behind on a thread."""
    outcome = [f"no answer within {PATIENCE_SECONDS} s."]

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
    thread.join(PATIENCE_SECONDS)
    return outcome[-1]


def _defused(text: str) -> str:
    return _MENTION.sub("\\g<0>\u200b", text)


def _body(report: Report) -> str:
    lines = [f"Command: {each.command}" for each in report.commands if not each.before.ok][:MOST_ENTRIES]
    for error in report.remaining[:MOST_ENTRIES]:
        lines += [_line("Remains:", messages.place(error), messages.problem(error)), _line(error.cause, error.advice)]
    for label, records in (("Repaired:", report.fixes_applied), ("Suggested:", report.suggestions)):
        lines += [_line(label, messages.place(record), record.summary) for record in records[:MOST_ENTRIES]]
    return "\n".join([f"Run: {report.correlation_id}", *lines])


def _line(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _payload(report: Report, project: str, text: str) -> bytes:
    """The report's own field names, without its diffs and tracebacks."""

    def repairs(records: tuple[RepairRecord, ...]) -> list[dict[str, str]]:
        return [{"repairer": each.repairer, "summary": _defused(each.summary)} for each in records[:MOST_ENTRIES]]

    errors = [
        {
            "error_type": error.error_type,
            "message": _defused(error.message.partition("\n")[0]),
            "fix_attempted": error.fix_attempted,
            "fix_success": error.fix_success,
        }
        for error in report.errors_classified[:MOST_ENTRIES]
    ]
    document = {
        "schema": VERSION,
        "project": project,
        "text": text,
        "correlation_id": _defused(report.correlation_id),
        "healed": report.healed,
        "final_status": report.final_status,
        "attempts": report.attempts,
        "errors_classified": errors,
        "fixes_applied": repairs(report.fixes_applied),
        "suggestions": repairs(report.suggestions),
    }
    return json.dumps(document).encode()


def _post(url: str, payload: bytes) -> None:
    if not url.lower().startswith(("https://", "http://")):
        raise DeliveryError("it must start with https:// or http://. Other services go in HEAL_NOTIFY.")
    # Built by hand, so that no redirect is followed.
    opener = urllib.request.OpenerDirector()
    for handler in ("Proxy", "HTTP", "HTTPS", "HTTPDefaultError"):
        opener.add_handler(getattr(urllib.request, f"{handler}Handler")())
    opener.add_handler(urllib.request.HTTPErrorProcessor())
    headers = {"Content-Type": "application/json", "User-Agent": f"heal/{__version__}"}
    for attempt in range(1, ATTEMPTS + 1):
        try:
            opener.open(urllib.request.Request(url, payload, headers), timeout=REQUEST_SECONDS).close()
            return
        except HTTPError as error:
            error.close()
            if attempt == ATTEMPTS or (error.code < 500 and error.code != 429):
                raise DeliveryError(f"the receiver answered {error.code}. Check the address.") from None
            asked = error.headers.get("Retry-After", "")
            time.sleep(min(int(asked), REQUEST_SECONDS) if asked.isdecimal() else attempt)
        except (OSError, HTTPException):
            raise DeliveryError("the receiver could not be reached. Check the address.") from None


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
