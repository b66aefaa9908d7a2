"""One run of `heal ci`: what every event needs, and how its deliveries went."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from heal_action.core.errors import DeliveryError, HealError
from heal_action.core.redaction import MASK, Redactor
from heal_action.core.report import TESTS
from heal_action.core.settings import Scope, Settings
from heal_action.engine import run
from heal_action.engine.result import Result
from heal_action.github import comment
from heal_action.github.artifact import SARIF, Artifact
from heal_action.github.checkout import Checkout
from heal_action.github.client import ForbiddenError
from heal_action.github.event import Event
from heal_action.github.fix_branch import DeclinedError, FixBranch
from heal_action.github.repository import Repository
from heal_action.github.runner import MAX_SUMMARY, Runner
from heal_action.output import annotations, finish, markdown
from heal_action.output.files import PATCH, REPORT

MAX_KEY = 60
WORKFLOWS = ".github/workflows/**"
READ_ONLY = (
    "The token is read-only, as it is for forks and Dependabot. The repairs are in the annotations, the summary and "
    "the artifact's patch. For a comment too, use the workflows heal-forks.yml and heal-publish.yml."
)


def key(directory: str, label: str) -> str:
    """A name for this job that is safe in branches, artifacts and Markdown."""
    whole = " ".join([directory, *(word for word in label.split() if word != directory)]).strip()
    safe = "-".join(re.findall(r"[A-Za-z0-9_]+(?:\.[0-9]+)*", whole))
    if len(safe) <= MAX_KEY and re.fullmatch(r"[\w./ -]*", whole, re.ASCII):
        return safe
    return f"{safe[:MAX_KEY]}-{hashlib.sha256(ascii(whole).encode()).hexdigest()[:6]}".lstrip("-")


@dataclass
class Job:
    event: Event
    key: str
    settings: Settings
    checkout: Checkout
    repository: Repository
    runner: Runner
    root: Path

    notes: list[str] = field(default_factory=list)
    """Markdown that says what was delivered, and what was not."""
    delivery: str = "done"
    undelivered: bool = False
    """A branch or pull request that was asked for could not be delivered."""
    commit: str = ""
    pull_request: str = ""

    def delivery_mode(self, default: str) -> str:
        return "none" if self.settings.dry_run else self.settings.deliver or default

    def heal(self, scope: Scope, for_push: bool = False) -> Result:
        settings = self.settings
        if for_push:  # GitHub refuses a whole push for one workflow file
            settings = msgspec.structs.replace(settings, forbidden_paths=(*settings.forbidden_paths, WORKFLOWS))
        with self.runner.commands_disabled():
            return run.heal(scope, settings, self.root)

    def record(self, result: Result) -> Artifact:
        """Writes the artifact, outputs and log. Call it before posting, so that a failed delivery loses nothing."""
        artifact = Artifact(self.key, result.report, result.patch, result.suggestions_patch, self._quotable(result))
        temporary = os.environ.get("RUNNER_TEMP", "")
        folder = Path(tempfile.mkdtemp(prefix="heal-", dir=temporary if os.path.isdir(temporary) else result.folder))
        artifact.write(folder)
        self.runner.set_outputs(
            {
                "outcome": artifact.outcome,
                "verdict": result.report.verdict,
                "not-checked": " ".join(" ".join(check.explanation for check in result.report.not_checked).split()),
                "artifact": artifact.name,
                "folder": str(folder),
                "patch": str(folder / PATCH) if artifact.patch else "",
                "report": str(folder / REPORT),
                "sarif": str(folder / SARIF),
            }
        )
        with self.runner.commands_disabled():
            finish.store(result, self.settings)
            if self.settings.format != "github":  # The annotations follow, whatever the format.
                finish.show(result.report, self.settings)
        self.runner.write(annotations.render(result.report))
        for check in result.report.not_checked:
            self.runner.annotate(
                "error" if check.name == TESTS else "warning", check.explanation, title="heal: not checked"
            )
        return artifact

    def finish(self, artifact: Artifact, fix_is_waiting: bool = False) -> int:
        """Writes the step's summary and last outputs, and returns the exit status."""
        self.runner.add_summary(comment.render(artifact, self.event.run_id, self.notes, MAX_SUMMARY))
        self.runner.set_outputs({"delivery": self.delivery, "commit": self.commit, "pull-request": self.pull_request})
        if self.undelivered:
            return DeliveryError.exit_status
        if artifact.report.tests_could_not_run:
            return 1 if artifact.broken else HealError.exit_status
        return int(artifact.broken and not fix_is_waiting)

    def fix_branch(self, stem: str, base: str) -> FixBranch:
        name = f"heal/{stem}_{self.key}" if self.key else f"heal/{stem}"
        return FixBranch(self.checkout, self.repository, f"{self.event.server_url}/{self.event.repository}", name, base)

    def notice(self, message: str) -> None:
        self.runner.annotate("notice", message)
        self.notes.append(markdown.prose(message))

    @contextmanager
    def delivering(self, action: str, required: bool = False) -> Iterator[None]:
        """Reports an error in the block as a failed delivery, not as broken code. If `required`, it fails the job."""
        try:
            yield
        except DeclinedError as declined:
            self.notice(str(declined))
        except HealError as error:
            if isinstance(error, ForbiddenError) and self.event.usually_read_only:
                if self.delivery == "done":
                    self.delivery = "read-only"
                    self.runner.annotate("notice", READ_ONLY)
                return
            detail = self._redactor(str(error))
            message = f"Could not {action}. {detail}"
            self.delivery = "failed"
            self.undelivered |= required
            self.runner.annotate("error" if required else "warning", message, title="heal: delivery failed")
            self.notes.append(f"Could not {action}:\n\n{markdown.block(detail)}")

    @property
    def _redactor(self) -> Redactor:
        return Redactor(os.environ, self.settings.redact)

    def _quotable(self, result: Result) -> bool:
        text = (result.patch + result.suggestions_patch).decode(errors="replace")
        repairs = result.report.fixes_applied + result.report.suggestions
        return self._redactor(text) == text and not any(MASK in repair.diff for repair in repairs)
