import pytest

from groundwire import Checker, Finding


class Copies:
    """A sentence is supported if a source holds it, and unchecked if it says Unknown."""

    name = "copies"

    def find(self, claims):
        return [
            Finding(reason="No idea.")
            if "Unknown" in claim.own_text
            else Finding(score=float(claim.own_text not in str(claim.case.context)))
            for claim in claims
        ]


@pytest.fixture(scope="session")
def copies():
    return Checker.load(detector=Copies())


@pytest.fixture
def sources():
    return ["The mill opened in 1820.", "Tours cost 6 pounds."]


@pytest.fixture(
    params=[
        ("The mill opened in 1820. Tours cost 6 pounds.", "grounded", 1.0),
        ("Hello! The mill opened in 1820. Tours cost 9 pounds.", "hallucinated", 0.5),
        ("Tours cost 9 pounds.", "hallucinated", 0.0),
        ("The mill opened in 1820. Its owner is Unknown.", "incomplete", 0.5),
        ("I don't know.", "abstained", 1.0),
    ],
    ids=lambda case: f"{case[1]}-{case[2]}",
)
def judged(request):
    """An answer, its verdict against `sources`, and the share of its claims that they support."""
    return request.param
