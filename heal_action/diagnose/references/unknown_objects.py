"""Judges the use of a removed member on an object whose class the source does not show."""

from heal_action.analysis.changes.change_set import changes_in
from heal_action.analysis.changes.lost_uses import MemberUses
from heal_action.analysis.changes.records import LostName, Replaced
from heal_action.analysis.receivers import is_mock
from heal_action.analysis.references import Form, Reference
from heal_action.analysis.spelling import words
from heal_action.analysis.vocabulary import vocabulary_of
from heal_action.core.memo import memoize
from heal_action.diagnose.references.broken import Checks


class UnknownObjects:
    def __init__(self, checks: Checks) -> None:
        self._checks, self._codebase = checks, checks.codebase

    def can_only_be(self, reference: Reference, lost: LostName) -> bool:
        """Nothing else has the name, and the object or the name ties it to this class."""
        if not (uses := self._fitting(reference, lost)) or not uses.is_unique:
            return False
        is_telling = reference.is_called or isinstance(changes_in(self._codebase).classify(lost), Replaced)
        return uses.is_resolved(reference) or (is_telling and len(words(reference.name)) > 1)

    def may_be(self, reference: Reference, lost: LostName) -> bool:
        """Only a library could still have such a member."""
        uses = self._fitting(reference, lost)
        return uses is not None and uses.is_only_definition

    def _fitting(self, reference: Reference, lost: LostName) -> MemberUses | None:
        if reference.owner is not None or reference.form is not Form.ATTRIBUTE or not reference.is_needed:
            return None
        uses = self._uses(lost)
        return uses if uses and uses.is_stale(reference) and not is_mock(self._codebase, reference) else None

    @memoize
    def _uses(self, lost: LostName) -> MemberUses | None:
        checks, owner = self._checks, lost.owner
        if not owner or checks.may_make(owner, lost) or lost.name in checks.now.member_names(owner):
            return None
        return MemberUses(self._codebase, vocabulary_of(checks.session), lost, owner)
