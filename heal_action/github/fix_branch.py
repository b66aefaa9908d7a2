"""One fix branch with one pull request, kept up to date."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from heal_action.core.errors import DeliveryError
from heal_action.core.report import Report
from heal_action.github import commits, posts, signing
from heal_action.github.checkout import Checkout
from heal_action.github.repository import Pull, Repository
from heal_action.project.files import digest

MAX_BRANCH_NAMES = 9


class DeclinedError(DeliveryError):
    """A person has closed a pull request with this very patch."""


@dataclass
class FixBranch:
    checkout: Checkout
    repository: Repository
    web_url: str
    name: str
    base: str

    @property
    def marker(self) -> str:
        return posts.marker("fix", self.name)

    @cached_property
    def pull(self) -> Pull | None:
        """The one that was open when this run first looked."""
        return next((pull for pull in self.repository.pulls(state="open", base=self.base) if self._is_own(pull)), None)

    def deliver(
        self, parent: str, patch: bytes, report: Report, identity: dict[str, str], draft: bool = False, since: str = ""
    ) -> tuple[str, str]:
        """Returns the commit and the pull request's address."""
        branch, tip = self._branch(parent)
        patch_id = digest(patch)[:12]
        if not self.pull:
            self._raise_if_declined(branch, patch_id)
        commit = commits.create(self.checkout, parent, patch, report, identity, branch)
        if tip and commits.content(self.checkout, tip) == commits.content(self.checkout, commit):
            commit = tip
        else:
            # A person's own commit keeps its author.
            commit = signing.signed(self.checkout, self.repository, commit) if identity else commit
            commits.push(self.checkout, commit, branch, expected=tip)
        title = f"heal: {commits.subject(report)}"
        footer = posts.CI_WILL_NOT_START if identity else ""
        body = posts.body(self.marker + posts.state_line(since=since, patch=patch_id), report, footer=footer)
        if self.pull:
            self.repository.edit_pull(self.pull, title=title, body=body)
            return commit, self.pull.html_url
        try:
            return commit, self.repository.add_pull(branch, self.base, title, body, draft).html_url
        except DeliveryError as error:
            link = f"{self.web_url}/compare/{quote(self.base)}...{quote(branch)}?expand=1"
            raise DeliveryError(f"{error} The branch is pushed, so you can open it yourself: {link}") from None

    def close(self, reason: str) -> None:
        """Leaves a pull request open if a person has worked on it."""
        if self.pull and self._is_replaceable(self.pull.head.ref, self._tip(self.pull.head.ref)):
            self.repository.edit_pull(self.pull, state="closed", body=posts.closed(self.marker, reason, self.pull))

    def _is_own(self, pull: Pull) -> bool:
        return pull.is_from(self.repository.name) and self.repository.is_own(pull, self.marker)

    def _branch(self, parent: str) -> tuple[str, str]:
        """A name that can be pushed to without losing anyone's commits, and where it points now."""
        names = [self.name, *(f"{self.name}+{number}" for number in range(2, MAX_BRANCH_NAMES + 1))]
        for name in [self.pull.head.ref] if self.pull else names:
            tip = self._tip(name)
            if self._is_replaceable(name, tip) or self.checkout.query("merge-base", tip, parent) == tip:
                return name, tip
        if self.pull:
            raise DeliveryError(
                f"Someone has added to {self.pull.head.ref}, so heal leaves it alone. "
                f"Merge or close {self.pull.html_url}, and run heal again."
            )
        raise DeliveryError(f"{names[0]} to {names[-1]} all hold other people's commits. Delete one.")

    def _tip(self, branch: str) -> str:
        if tip := self.checkout.remote_tip(f"refs/heads/{branch}"):
            self.checkout.fetch(tip)
        return tip

    def _is_replaceable(self, branch: str, tip: str) -> bool:
        return not tip or commits.is_untouched(self.checkout, tip, branch)

    def _raise_if_declined(self, branch: str, patch: str) -> None:
        for pull in self.repository.pulls_from(branch, "closed"):
            # When heal closes a pull request itself, it takes the state out.
            if not pull.merged_at and self._is_own(pull) and posts.read_state(pull, "patch") == patch:
                raise DeclinedError(
                    f"{pull.html_url} held this repair and was closed without merging. Reopen it to get the repair."
                )
