"""How much each trait of an operand, a step or a figure multiplies a derivation's weight. Any other counts 1.

`tools/arithmetic_weights.py` fits the factors.
"""

import json
import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

Traits = tuple[str, ...]

_AMPLE, _BEYOND = math.log(15), 0.4

FILE = Path(__file__).with_name("weights.json")
FACTORS: dict[str, float] = json.loads(FILE.read_text(encoding="utf-8"))


@lru_cache(maxsize=20_000)
def weight_of(traits: Traits) -> float:
    return weight_by_degree(dict.fromkeys(traits, 1.0))


def damped(traits: Mapping[str, float]) -> dict[str, float]:
    """An operand's traits overlap, so many of them together must not let it crowd out all others."""
    log = math.log(weight_by_degree(traits))
    scale = (_AMPLE + _BEYOND * (log - _AMPLE)) / log if log > _AMPLE else 1
    return {trait: degree * scale for trait, degree in traits.items()}


def weight_by_degree(traits: Mapping[str, float]) -> float:
    return math.prod(float(FACTORS.get(trait, 1) ** degree) for trait, degree in traits.items())
