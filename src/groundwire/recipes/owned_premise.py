"""Word the evidence so that each fact stands under its owner."""

from collections.abc import Iterable

from groundwire.text.claims.claim import Claim
from groundwire.text.languages.respelling import respelled

_SHOWN_OWNERS = 3


def premise_text(claim: Claim, units: Iterable[int]) -> str:
    """The units in the order of the context, with a bar and the owners' names wherever those change."""
    context, parts = claim.context, []
    last: int | None = None
    chosen = sorted(units)
    for index in [index for index in chosen if not context.units[index].is_header] or chosen:
        unit, before = context.units[index], None if last is None else context.units[last]
        is_same_source = before is not None and before.excerpt.source == unit.excerpt.source
        outer = before.owners if before and is_same_source else None
        if outer != unit.owners:
            shown = [name for name in unit.owners[-_SHOWN_OWNERS:] if name not in (outer or ())[:-1]]
            shown = [name for name in shown if name not in (outer or ()) or name == unit.owners[-1]]
            shown = [name for name in shown if name.lower() not in f"{unit.label} {unit.wording}".lower()]
            parts += [*(["|"] if before else []), *([f"{' - '.join(shown)}:"] if shown else [])]
        elif last != index - 1 and unit.kind == "text":
            parts.append("...")
        if unit.label and not (before and outer == unit.owners and unit.label in (before.label, before.wording[:-1])):
            parts.append(f"{unit.label[:1].upper()}{unit.label[1:]}:")
        parts.append(respelled(unit.wording, context.language_of(index), claim.text, claim.language))
        last = index
    return claim.language.respell(" ".join(parts), claim.text)
