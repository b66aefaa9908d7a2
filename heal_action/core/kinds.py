"""What a finding is about, in terms that no checker owns."""

from enum import StrEnum

from msgspec import Struct


class Kind(StrEnum):
    OTHER = "other"


class Facts(Struct, frozen=True, kw_only=True):
    """What a message says, read once where the finding is made."""
