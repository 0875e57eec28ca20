"""What the code that works out comparisons has to be told about a language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from re import Pattern
from typing import Literal

from groundwire.text.ranges import Range

Form = Literal["modifier", "singular", "plural"]
Moment = tuple[int, int, int, int]
"""Year, month, day and minute, each 0 where it is not said."""


@dataclass(frozen=True)
class Scale:
    """Something that things are ranked by, such as price or weight."""

    names: frozenset[str]
    """Stems of what it is called, in a column's name or in a claim."""
    dimensions: frozenset[str] = frozenset()
    """As in `measures.py`, or "moment" for dates and times."""
    better: int = 0
    """1 where more is better, and -1 where less is."""


@dataclass(frozen=True, kw_only=True)
class Degree:
    """A superlative or a comparative in a text."""

    place: Range
    is_superlative: bool
    senses: tuple[tuple[Scale | None, int], ...]
    """The scales that it may speak of, likeliest first, with 1 for more and -1 for less. "Higher" names no scale."""
    is_merit: bool = False
    """Its direction is towards what is better, and not towards what is more."""
    rank: int = 1


@dataclass(frozen=True, kw_only=True)
class Assertion:
    """What a clause says of its subject's figure, against some standard."""

    place: Range
    kind: Literal["extreme", "degree", "side", "fit", "change", "ratio", "ruling"]
    """As in "cheapest", "cheaper", "above", "qualifies", "rose", "twice as long" and "you would get"."""
    senses: tuple[tuple[Scale | None, int], ...]
    """As a degree's, for the subject against the standard. Of a `fit`, the way that meets the standard."""
    is_merit: bool = False
    rank: int = 1
    is_denied: bool = False
    """The clause says that it does not hold, as "not cheaper", "too heavy" and "misses" do."""
    is_worded: bool = False
    """An adjective gives a `fit` its direction, as in "too heavy"."""
    is_plain: bool = True
    """Its words surely compare. "Earlier" and "covers" often do not."""
    standard_at: int | None = None
    """Where the words for the standard start."""


@dataclass(frozen=True, kw_only=True)
class Quantifier:
    """Words that say how many of some things a statement holds for."""

    place: Range
    kind: Literal["only", "all", "none", "most", "count", "all_but"]
    count: int | None = None
    among: int | None = None
    """The 5 of "three of the five"."""
    is_exact: bool = False
    """The count leaves out no others, as in "just two" or "two of them"."""

    def holds(self, hits: int, among: int) -> bool:
        count = self.count or 0
        wanted = {"all": among, "none": 0, "only": 1, "count": count, "all_but": among - count}
        return 2 * hits > among if self.kind == "most" else hits == wanted[self.kind]


@dataclass(frozen=True, kw_only=True)
class ComparisonWords:
    scales: tuple[Scale, ...]
    degrees: Callable[[str], list[Degree]]
    assertions: Callable[[str], list[Assertion]]
    quantifiers: Callable[[str], list[Quantifier]]
    trend: Pattern[str]
    """Its group is `up`, `down` or `flat`."""
    unbroken: Pattern[str]
    """Says that a trend holds at every step."""
    open_ended: Pattern[str]
    """Makes a period one end of a longer span, as "since" does."""
    turn_of_merit: Pattern[str]
    """A trend that may be a rise or a fall in the figure, such as "improved"."""
    singles_out: Pattern[str]
    """Tells "the only one" from "it only costs"."""
    states_a_total: Pattern[str]
    """Before a number, makes it the count of all that there are."""
    the_rest: Pattern[str]
    origin: Pattern[str]
    """Stands between a trend and the figure that it started from."""
    destination: Pattern[str]
    same_subject: Pattern[str]
    """Opens a clause that has the subject of the one before."""
    participle: Pattern[str]
    pronoun: Pattern[str]
    per: Pattern[str]
    at_value: Pattern[str]
    """At a text's end, brings in the figure that a superlative rests on."""
    allowance: Pattern[str]
    """Opens a bound that says what is allowed, rather than how large something is."""
    than: Pattern[str]
    """Stands before what something is compared with."""
    before_bound: Pattern[str]
    """At a text's end. Its group is `over`, `from_`, `under`, `up_to` or `between`."""
    after_bound: Pattern[str]
    bounding_label: Pattern[str]
    """A key or a clause that makes its amount a limit. Its group is `from_` or `up_to`."""
    range_joint: Pattern[str]
    earlier: Pattern[str]
    """Marks a figure as that of the period before."""
    limit_noun: Pattern[str]
    """Shows that the standard is a limit, and not a rival."""
    joint: Pattern[str]
    """May stand between two comparisons in one clause."""
    together: Pattern[str]
    """Makes the standard a sum."""
    narrowing: Pattern[str]
    """After a superlative, leaves some things out: "the cheapest that fits"."""
    hedge: Pattern[str]
    """Makes a comparison loose, or holds it to a case that the sources may not show."""
    clause_break: Pattern[str]
    phrase_break: Pattern[str]
    truths: Mapping[str, bool]
    """Cells that say yes or no."""
    summary_row: Pattern[str]
    attribute_header: Pattern[str]
    """The heading of a first column that lists attributes, and not their owners."""
    idle: frozenset[str]
    """Stems that narrow no comparison, such as "option"."""
    period: Pattern[str]
    moment: Callable[[str], Moment | None]
    other_names: Callable[[str], list[str]]
    """Other ways to write a period's name."""
    describe: Callable[[str, bool, Form], str]
    """Says that something has an attribute, or lacks it: "with a pool", "are not vegan"."""
    listed: Callable[[Sequence[str]], str]
    statements: Mapping[str, str]
    """Templates for `str.format`, by name."""
