"""What the review has learned from the steps that it rolled back. It writes these; the judge and the queue obey."""

from dataclasses import dataclass, field


@dataclass
class Constraints:
    required_tests: set[str] = field(default_factory=set)
    """Every trial runs these, because an accepted step once broke them."""
    whole_suite: bool = False
    """Every trial runs all tests."""
    forbidden_lint: set[str] = field(default_factory=set)
    """Keys of style findings that no trial may cause."""
    doubts: dict[str, str] = field(default_factory=dict)
    """By candidate id: why it can be no more than a suggestion."""
