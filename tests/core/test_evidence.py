import pytest

from heal_action.core.evidence import Basis, Confidence, Evidence, weakest

FIRM = Evidence(Basis.SAME_DEFINITION)


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        (FIRM, "sure"),
        (FIRM.with_caveat("rare"), "likely"),
        (FIRM.with_doubt("two readings", when=False), "sure"),
        (FIRM.with_doubt("two readings").with_caveat("rare"), "guess"),
        (Evidence(Basis.PROJECT_TOOL, broken=False), "guess"),
        (Evidence(Basis.UPDATED_USE, resolved=False), "guess"),
        (Evidence(Basis.RESEMBLANCE), "guess"),
        (Evidence(Basis.GREEN_RUN).limited_to(Confidence.SURE), "guess"),
        (weakest([FIRM, FIRM.with_caveat("rare"), FIRM]), "likely"),
    ],
)
def test_the_standard(evidence, expected):
    assert evidence.confidence == expected
    assert bool(evidence.shortfall) == (expected == "guess")
