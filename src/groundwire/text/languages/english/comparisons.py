"""The words of counts, trends and limits, and the sentences that state a comparison's result."""

import re
from collections.abc import Sequence

from groundwire.text.languages.comparing import ComparisonWords, Form, Quantifier
from groundwire.text.languages.english import periods
from groundwire.text.languages.english.assertions import TREND, assertions
from groundwire.text.languages.english.degrees import SCALES, degrees, stems

_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_COUNT = rf"(?:{'|'.join(_COUNTS)}|(?<!\d - )\d{{1,3}}(?![\d%:/-]|[.,]\d| - \d))"
_OF = rf"(?: (?:out )?of)?(?: (?:the|these|those|your|its|their|our))?(?: (?P<among>{_COUNT})\b)?"
_QUANTIFIER = re.compile(
    rf"(?<![\w$€£.,:/#-])(?:(?:all (?:but|except)) (?P<all_but>{_COUNT})"
    rf"|(?:(?:only|just|exactly) )?(?<!out of )(?<!that )(?<!this )(?<!the )(?P<count>{_COUNT})"
    r"|(?P<only>only|sole|alone|no other|the one(?= \w+ (?:that|with|without|where)))"
    r"|(?P<all>(?<!at )all|every(?: one)?|each|both)|(?P<none>none|neither)|(?P<most>(?<!the )(?<!at )most|majority))"
    rf"\b{_OF}",
    re.IGNORECASE | re.ASCII,
)


_EXACTLY = re.compile(r"^(?:only|just|exactly) |(?<!one) of\b", re.IGNORECASE)


def _count(word: str | None) -> int | None:
    return None if word is None else int(word) if word.isdigit() else _COUNTS.index(word.lower())


def _quantifiers(text: str) -> list[Quantifier]:
    return [
        Quantifier(
            place=found.span(),
            kind=next(kind for kind in ("only", "all", "none", "most", "count", "all_but") if found[kind]),
            count=_count(found["count"] or found["all_but"]),
            among=2 if found[0].lower().startswith(("both", "neither")) else _count(found["among"]),
            is_exact=bool(_EXACTLY.search(found[0])),
        )
        for found in _QUANTIFIER.finditer(text)
    ]


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


_STATE = re.compile(
    r"(?:is |status |state )(?P<state>.+)|(?:in|on|out of) .+|(?:.+ )?(?:\w+(?:[^e]ed|able|ible|proof)|free|friendly"
    r"|vegan|vegetarian|active|healthy|open|direct|remote|compliant|overdue)",
    re.IGNORECASE,
)
_VERBS = {
    "modifier": ("with", "without", "that is", "that is not"),
    "singular": ("has", "does not have", "is", "is not"),
    "plural": ("have", "do not have", "are", "are not"),
}


def _describe(matter: str, holds: bool, form: Form) -> str:
    state = None if matter.startswith("has ") else _STATE.fullmatch(matter)
    verb = _VERBS[form][2 * bool(state) + (not holds)]
    return f"{verb} {state['state'] or matter if state else matter.removeprefix('has ')}"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_MORE = "(?:more|greater|higher|longer|larger|bigger|heavier|older) than"
_LESS = "(?:less|fewer|lower|shorter|smaller|lighter|younger|cheaper) than"
_STATEMENTS = {
    "among": "Of {scope}, {statement}",
    "all_of": "the {count}",
    "those": "those {condition}",
    "is_extreme": "{owner} is the {degree}, at {value}",
    "has_extreme": "{owner} has the {degree}, at {value}",
    "is_not_extreme": "{owner} is not the {degree}, at {value}; {other} is, at {other_value}",
    "has_not_extreme": "{owner} does not have the {degree}, at {value}; {other} does, at {other_value}",
    "valued": "{owner} ({value})",
    "is_beyond": "{owner} ({value}) is {degree} than {other}",
    "has_beyond": "{owner} ({value}) has {degree} than {other}",
    "is_not_beyond": "{owner} ({value}) is not {degree} than {other}",
    "has_not_beyond": "{owner} ({value}) does not have {degree} than {other}",
    "only": "{owners} is the only one of {scope} {condition}",
    "only_these": "Of {scope}, only {owners} {condition}",
    "others_instead": "{owner} is not the only one {condition}; those are {owners}",
    "not_only": "{owner} is not the only one {condition}: there are {count}, {owners}",
    "every": "All {among} {noun} {condition}: {owners}",
    "both": "Both {owners} {condition}",
    "some": "Exactly {count} of the {among} {noun} {condition}: {owners}",
    "not_all": "Only {count} of the {among} {noun} {condition}, not all of them: not {others}",
    "no_one": "None of the {among} {noun} {condition}",
    "how_many": "There are exactly {count} {noun}: {owners}",
    "and_others": "others",
    "results": "results",
    "span": "{attribute} ranges from {low} to {high}",
    "up": "{attribute} rose from {first} to {last}",
    "down": "{attribute} fell from {first} to {last}",
    "flat": "{attribute} was unchanged, from {first} to {last}",
    "always_up": "{attribute} rose steadily, in every period, from {first} to {last}",
    "always_down": "{attribute} fell steadily, in every period, from {first} to {last}",
    "broken": "{attribute} did not {verb} in every period: {step}",
    "growth": "{} growth",
    "change": "{} change",
    "rise": "rise",
    "fall": "fall",
    "it": "it",
    "in_period": "{value} in {period}",
    "related": "{} is {} {}",
    "related_several": "{} are {} {}",
    "more": "more than",
    "less": "less than",
    "more_moment": "later than",
    "less_moment": "earlier than",
    "same": "the same as",
    "inside": "within",
    "past": "beyond",
    "enough": "enough for",
    "short": "short of",
    "outside": "outside",
    "described": "{} ({})",
    "times": "{} times",
    "together": "{} together",
    "users_figure": "the user's {}",
    "limit": "the limit of {}",
    "threshold": "the threshold of {}",
    "owned": "{value} for {owner}",
    "of_attribute": "{}: {}",
    "so_not": "{}, so it is not {}",
    "top": "highest",
    "bottom": "lowest",
    "top_moment": "latest",
    "bottom_moment": "earliest",
    "ranked": "{} is the {}",
    "outranked": "{} is not the {}; {} is",
    "meets": "{value} is {bound}",
    "misses": "{value} is not {bound}",
    "of_owner": "the {attribute} of {owner}, {value},",
    "users": "The user's {}",
    "in_other_band": "{value} falls in the band {bound}, so it is {right}, not {wrong}",
    "in_band": "{value} falls in the band {bound}, so this applies: {rule}",
}

COMPARISON_WORDS = ComparisonWords(
    scales=tuple(SCALES.values()),
    degrees=degrees,
    assertions=assertions,
    quantifiers=_quantifiers,
    trend=TREND,
    unbroken=_words(
        r"\b(?:(?:every|each) (?:single )?(?:year|quarter|month|week|day|period)|steadily|steady|consistently"
        r"|continuously|without a break|(?:year|quarter|month|week) after \w+)\b"
    ),
    open_ended=_words(r"\b(?:since|from|by|through|until|after|before)\b"),
    turn_of_merit=_words(r"improv|narrow|widen"),
    singles_out=_words(r"\b(?:the|your|its|their|s) (?:only|one|sole)\b|\b(?:alone|no other|only it)\b"),
    states_a_total=_words(r"\b(?:there (?:are|were)|has|have|had|found|lists?|are|across|from|total of|includes?) $"),
    the_rest=_words(r"\b(?:others?|rest|either|both|any)\b"),
    origin=_words(r"(?: \w+){0,2}? from "),
    destination=_words(r" to $"),
    same_subject=_words(r" ?(?:it|its|he|she|they|is|are|was|has|have|also|still)\b"),
    participle=_words(r"[^e]ed$"),
    pronoun=_words(r"\b(?:it|its|they|their|this|that|he|his|she|her)\b"),
    per=_words(r"\bper\b"),
    at_value=_words(r"(?:\bat (?:just |only )?|\()$"),
    allowance=_words(r"up to|max|limit|cap|within"),
    than=_words(r"\b(?:than|compared (?:with|to)|versus|vs|against|from|relative to)\b"),
    before_bound=_words(
        rf"(?:(?P<up_to>\b(?:no|not) (?:be )?(?:{_MORE}|over|above|exceed(?:ing)?)|\bup to(?: and including)?|\bat most"
        r"|\bwithin|\b(?:max(?:imum)?\.?|limit|cap)(?: of| is)?:?|\b(?:limited to|capped at)|≤|<=)"
        rf"|(?P<from_>\b(?:no|not) (?:be )?(?:{_LESS}|under|below)|\bat least|\bmin(?:imum)?\.?(?: of| is)?:?|≥|>=)"
        rf"|(?P<over>\b(?:{_MORE}|over|above|exceed(?:s|ed|ing)?|beyond|past|in excess of|upwards of)|>)"
        rf"|(?P<under>\b(?:{_LESS}|under|below|short of)|<)|(?P<between>\bbetween|\b(?:rang|var|run)\w+ from))"
        r"(?: (?:the|an?|your|its|their))? ?$"
    ),
    after_bound=_words(
        r"(?P<from_>\+(?! ?\W?\d)| (?:or more|(?:or|and) (?:over|above|up|higher|longer|older|greater))\b| minimum\b)"
        r"|(?P<up_to> (?:or|and) (?:less|fewer|under|below|lower|shorter|younger)\b"
        r"| (?:\w+ )?(?:max|maximum|limit|cap|ceiling|allowance|window)\b)"
    ),
    bounding_label=_words(
        r"\b(?:(?P<up_to>max|maximum|limit|cap|ceiling|allowance|window|quota)|(?P<from_>^min|minimum|threshold))\b"
    ),
    range_joint=_words(r" ?[-–] ?| to | and | through "),
    earlier=_words(r"\b(?:prev\w*|prior|last|before|earlier|ago|was|old|former\w*|yesterday|from)\b"),
    limit_noun=_words(
        r"\b(?:limits?|caps?|ceiling|thresholds?|allowance|budget|window|min(?:imum)?|max(?:imum)?|targets?|goals?"
        r"|require\w+|quota|deadline|cut-?off|objective|bar|allowed|policy)\b"
    ),
    joint=_words(r",? and |, "),
    together=_words(r"\b(?:combined|together)\b"),
    narrowing=_words(r"\b(?<!, )(?:that|which|who|among)\b"),
    hedge=_words(
        r"\b(?:one of|among the|some of|nearly|almost|about|roughly|around|if|unless|would|could|might|may|once|when"
        r"|after|except|excluding|apart from|other than|per|average|combined|together|joint|tied|usually|often)\b"
    ),
    clause_break=_words(
        r"[;—]| [–-] |\.\s|,? \b(?:but|while|whereas|although|though|however|because|since|so|followed by|yet)\b"
        r"|, and\b| and(?= (?:it|its|is|are|was|has|have|also)\b)"
    ),
    phrase_break=_words(
        r"[,:;()?!]|\.(?!\d)|\b(?:and|or|than|at|with|of|in|on|for|to|by"
        r"|is|are|was|were|that|which)\b"
    ),
    truths=dict.fromkeys(("yes", "true", "y", "included", "✓", "✔", "✅"), True)
    | dict.fromkeys(("no", "false", "n", "none", "not included", "not available", "✗", "✘", "❌"), False),
    summary_row=_words(r"^\W*(?:(?:grand |sub-?)?totals?|overall|average|mean|sum|all|consolidated|notes?)\b"),
    attribute_header=_words(r"^(?:|features?|spec\w*|metrics?|attributes?|measures?|line items?|propert\w+)$"),
    idle=stems(
        """option choice pick one plan model product item entry result listed list shown available offer overall far
        currently still actually clearly already comes come includes include has gets get give costs table bunch lot
        group range three two four five compared comparison among rest others slightly much bit little significantly
        considerably figure level number total recorded reported saw had posted came stands marked status tier version
        unit period year quarter month week day only all every none neither exactly said supports provides features
        went remain make take between during across throughout since"""
    ),
    period=periods.PERIOD,
    moment=periods.moment,
    other_names=periods.other_names,
    describe=_describe,
    listed=_listed,
    statements=_STATEMENTS,
)
