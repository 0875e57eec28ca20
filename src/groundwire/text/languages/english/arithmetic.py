"""The words that say how a figure was reached, and the words in which a working is told."""

import re

from groundwire.text.languages.arithmetic import ArithmeticWords
from groundwire.text.terms import vocabulary

_MORE = (
    "more|higher|greater|larger|bigger|longer|taller|heavier|dearer|pricier|wider|faster|older|extra|additional|above"
    "|ahead|past|beyond|better|further|farther|later"
)
_LESS = (
    "less|fewer|lower|smaller|shorter|lighter|cheaper|narrower|slower|quicker|younger|below|behind|short|shy|worse"
    "|sooner|earlier"
)
_RISE = (
    r"up|r[io]sen?|rises|rising|gr[eo]w(?:n|s|th|ing)?|increas\w+|gain\w*|climb\w*|jump\w*|improv\w+|widen\w*"
    r"|expand\w*|surg\w+|rais\w+|exceed\w*|beat|uplift|hike"
)
_FALL = (
    r"down|f[ae]ll(?:en|s|ing)?|drop\w*|decreas\w+|declin\w+|shr[aiu]nk\w*|slid|slipp\w+|reduc\w+|cut|narrow(?:ed|s)"
    r"|dipp?\w{0,2}|sav(?:e[sd]?|ings?)|lost|miss(?:ed|es)|shortfall|trail\w*"
)
_HEDGE = r"(?:(?:about|around|roughly|approximately|nearly|almost|just|only|some|over|under|you|an?|another) |~){0,3}"


def _words(**patterns: str) -> dict[str, re.Pattern[str]]:
    return {cue: re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE) for cue, pattern in patterns.items()}


def _before(**patterns: str) -> dict[str, re.Pattern[str]]:
    return {cue: re.compile(rf"\b(?:{pattern}):? {_HEDGE}$", re.IGNORECASE) for cue, pattern in patterns.items()}


def _after(**patterns: str) -> dict[str, re.Pattern[str]]:
    return {cue: re.compile(rf",? (?:{pattern})\b", re.IGNORECASE) for cue, pattern in patterns.items()}


ARITHMETIC_WORDS = ArithmeticWords(
    cues=_words(
        total=r"total\w*|together|altogether|combined|in all|sum|adds? up|adding|plus|overall|all[- ]in|both|across"
        r"|including|bring\w*|comes? to|on top|between them",
        more=rf"{_MORE}|{_RISE}",
        less=rf"{_LESS}|{_FALL}",
        gap=r"differen\w+|gap|apart|than|versus|vs|compared|against|chang\w+|spread|swing",
        rest=r"le(?:ft|aves?|aving)|remain\w*|rest|spare|leftover|still|yet|to go"
        r"|net|after|minus|without|exclud\w+|balance|other"
        r"|deduct\w*|outstanding|headroom|unused|refund\w*|back",
        share=r"share|of (?:the|all|its|your|their|that|those|total)|make\w* up|made up|account\w* for|margin|rate"
        r"|proportion|represent\w*|out of",
        each=r"each|per|apiece|works? out|split|evenly|divid\w+",
        average=r"averag\w+|mean|midpoint|middle|typical\w*",
        discount=r"discount\w*|off|reduc\w+|sale|coupon|promo\w*|rebate",
        surcharge=r"tax\w*|VAT|GST|tip|surcharge|markup|interest|service charge|raise|increase|uplift",
    ),
    just_before=_before(
        total=r"total\w*(?: \w+){0,3}?(?: of| is| to| was| be)?|adds? up to|sum of|combined",
        more=rf"(?:{_RISE})(?: by| of)?|(?:{_MORE}) by|an extra|an additional|a further",
        less=rf"(?:{_FALL})(?: by| of)?|(?:{_LESS}) by",
        gap=r"by|(?:difference|gap|change)(?: \w+){0,3}? (?:of|is|was)",
        rest=r"leav(?:es?|ing)(?: you with)?|remaining|leftover|the other",
        average=r"averag\w+(?: \w+){0,4}?|(?:mean|midpoint) (?:of|is|was)",
    ),
    just_after=_after(
        total=r"in total|total|altogether|together|combined|in all|overall|all[- ]in|between them",
        more=rf"(?:{_MORE}|over(?! (?:the (?!limit|budget|estimate|cap)|an? |\w+ (?:day|week|month|year)|\d)))"
        r"|increase|rise|gain|growth|jump|improvement",
        less=rf"{_LESS}|under|decrease|drop|fall|decline|reduction|savings?|cut|off",
        gap=r"difference|gap|apart",
        rest=r"left|remain\w*|to spare|to go|unused|of headroom",
        share=r"of",
        average=r"on average|at the midpoint",
    ),
    from_below=re.compile(r"nearly|almost|under|below|less|shy|short"),
    from_above=re.compile(r"over|above|more"),
    inclusive=re.compile(r"up to|at most|at least"),
    out_of=re.compile(r"(?: [^\W\d]+)? (?:in|out of)(?: every)? "),
    points=vocabulary("point pt pts"),
    a_pair=re.compile(r"\b(?:both|couple|pair|round[- ]trip|return|each way|and (?:I|me|my \w+))\b", re.IGNORECASE),
    supposition=re.compile(r"\b(?:if|would|say|suppos\w+|assuming|example|for|over|after)\b|'d\b", re.IGNORECASE),
    beyond_reach=re.compile(
        r"\b(?:compound(?:ed|ing| annual| interest)|CAGR|amorti[sz]ed over|standard deviation|square root"
        r"|net present value|internal rate of return)\b",
        re.IGNORECASE,
    ),
    all_counted=re.compile(r"\b(?:includ(?:es|ing)|counting|after|with the|plus the|neither)\b", re.IGNORECASE),
    total_label=re.compile(r"\b(?:(?:sub)?totals?|sum|overall)\b", re.IGNORECASE),
    year_label=re.compile(r"year$|date|period|season|since|until|built|born|ed$|\bfy\b"),
    operators=dict.fromkeys(("+", "plus"), "+")
    | dict.fromkeys(("-", "−", "–", "minus"), "-")
    | dict.fromkeys(("*", "×", "x", "·", "times", "multiplied by", "@"), "*")
    | dict.fromkeys(("/", "÷", "divided by"), "/")
    | dict.fromkeys(("=", "≈", "equals", "is", "makes", "gives", "comes to", "→"), "="),
    hearsay=re.compile(
        r"\b(?:read|heard?|told|think|thought|believe|assum\w+|underst\w+|sa(?:ys?|id|w)|gather|remember|recall|guess)\b",
        re.IGNORECASE,
    ),
    steps={
        "same": "{0} is {result}",
        "period": "{0} comes to {result}",
        "sum": "{all} add up to {result}",
        "mean": "the average of {all} is {result}",
        "difference": "{0} minus {1} leaves {result}",
        "more": "{0} is {result} more than {1}",
        "less": "{1} is {result} less than {0}",
        "product": "{1} at {0} comes to {result}",
        "times": "{0} times {1} is {result}",
        "quotient": "{0} divided by {1} is {result}",
        "share": "{0} is {result} of {1}",
        "ratio": "the ratio of {0} to {1} is {result}",
        "rise": "{0} is {result} more than {1}",
        "fall": "{1} is {result} less than {0}",
        "rose": "from {1} to {0} is a rise of {result}",
        "fell": "from {0} to {1} is a fall of {result}",
        "part": "{1} of {0} is {result}",
        "plus_part": "{0} plus {1} comes to {result}",
        "minus_part": "{0} less {1} comes to {result}",
        "whole": "{0} is {1} of {result}",
        "before_part": "{0} is {result} plus {1}",
        "complement": "{0} leaves {result} for the rest",
        "per": "{0} per {1}",
        "rounded": "{0}, or {1}",
        "wrong": "{0}, not {1}",
        "unworkable": "{0} comes from a calculation that could not be worked out",
    },
    last_joint=" and ",
    about="about",
    scales={12: "trillion", 9: "billion", 6: "million"},
    unit_names={"h": "hours", "min": "minutes", "s": "seconds", "mi": "miles", "in": "inches", "×": "times"}
    | {"pp": "percentage points", "bp": "basis points"}
    | {unit: f"{unit}s" for unit in ("day", "week", "month", "quarter", "year", "cup", "acre")},
)
