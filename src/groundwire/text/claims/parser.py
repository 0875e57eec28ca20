"""Parse an answer: what each sentence claims, or why it needs no detector."""

import copy
import re
from dataclasses import replace
from itertools import islice
from typing import Self

from groundwire.limits import current_limits, too_large
from groundwire.text.claims.citations import citations
from groundwire.text.claims.claim import Claim, Discourse, ParsedSentence
from groundwire.text.claims.matters import matter_wording
from groundwire.text.claims.question import question_of, turn_of
from groundwire.text.claims.replies import adds_to, answered, asked_matter, short_answer_claim, yes_or_no_claim
from groundwire.text.claims.tagger import Shape
from groundwire.text.claims.talk import Parts, parts_of
from groundwire.text.claims.wording import Wording
from groundwire.text.languages import Language, language_for
from groundwire.text.languages.identification import identify
from groundwire.text.ranges import trimmed
from groundwire.text.segments.markdown import Segment, segments
from groundwire.text.segments.sentences import split_pieces
from groundwire.text.segments.tags import as_fenced
from groundwire.text.sources.context import Context
from groundwire.text.sources.literals import Literals
from groundwire.text.terms import COLONS, QUESTION_MARKS, Term
from groundwire.types import AnswerUnit, Case

_CLAIM_WORDS = 70
_TOPIC_TERMS = 150
_RECENT_SENTENCES = 4
_RARE = 1e-6


def parse_answer(case: Case, context: Context, unit: AnswerUnit = "sentence") -> list[ParsedSentence]:
    if unit == "answer":
        start, end = trimmed(case.answer, 0, len(case.answer))
        wording = Wording(case.answer[start:end], tuple(range(start, end)))
        claim = Claim(case, context, wording, whole=True, place=(start, end), language_code=identify(wording.text))
        return [ParsedSentence((start, end), [claim])] if start < end else []
    most = current_limits().sentences
    if len(found := list(islice(segments(case.answer, context.language), most + 1))) > most:
        raise too_large("sentences", "`answer` has more than {} sentences.")
    parser = AnswerParser(case, context)
    return [parser.read(segment) for segment in found]


class AnswerParser:
    """Reads from left to right, and never ahead: a status depends only on the answer up to its sentence."""

    def __init__(self, case: Case, context: Context) -> None:
        self._case, self._context = case, context
        self._code = identify(turn_of(case), context.main_language_code)
        """Of the text so far."""
        self._question = question_of(case, context.language)
        self._asked = tuple(self._terms(self._question))
        self._subject = self._language.only_name(self._question)
        self._topic = list(self._asked)
        self._previous: list[Term] | None = None
        self._turn = turn_of(case)
        self._lead_in = self._section = self._own_question = ""
        self._lead_in_refuses = False
        self._discourse = Discourse(self._question)

    @property
    def _language(self) -> Language:
        return language_for(self._code, self._context.language)

    def _terms(self, text: str) -> list[Term]:
        return self._language.analyzer.terms(text)

    def continued(self, case: Case) -> Self:
        """A copy that reads on in `case`, whose answer has grown."""
        parser = copy.copy(self)
        parser._case, parser._topic = case, list(self._topic)
        return parser

    def read(self, segment: Segment) -> ParsedSentence:
        place = (segment.start, segment.end)
        if segment.form == "reasoning":
            return ParsedSentence(place, status="no_claim", is_reasoning=True)
        raw = Wording.of_segment(self._case.answer, segment, self._context.language)
        if segment.form == "code":
            if self._context.literals.has_code(as_fenced(self._case.answer[slice(*place)])):
                return ParsedSentence(place, status="supported")
            return ParsedSentence(place, status="unchecked", reason="The code block is not found in any source.")
        cited = list(citations(raw.text, self._context.sources, self._context.language))
        wording = raw.without([citation.place for citation in cited])
        wording = _row_wording(wording, segment.columns) if segment.form == "table_row" else wording
        plain = wording.plain(self._context.language)
        self._code = identify(plain.text, self._code)
        wording = plain if self._language is self._context.language else wording.plain(self._language)
        is_label = segment.form in ("heading", "table_header") or wording.text.endswith(COLONS)
        parsed = self._classify(ParsedSentence(place, citations=cited), wording, segment, is_label=is_label)
        self._topic += self._terms(wording.text)
        # The opening names the subject, and the latest sentences say where the answer has got to.
        del self._topic[_TOPIC_TERMS:-_TOPIC_TERMS]
        if segment.form == "heading":
            self._section = wording.text.rstrip(":：") if self._is_a_name(wording.text.rstrip(":：")) else ""
        if is_label:
            self._lead_in, self._lead_in_refuses = wording.text, parsed.status == "refusal"
        elif segment.form != "item":
            self._lead_in, self._lead_in_refuses = "", False
        self._own_question = wording.text if wording.text.endswith(QUESTION_MARKS) else ""
        if segment.form == "heading":
            self._discourse = Discourse(self._question, wording.text.rstrip(":："))
        else:
            recent = (*self._discourse.previous, wording.text) if parsed.claims else self._discourse.previous
            self._discourse = replace(self._discourse, lead_in=self._lead_in, previous=recent[-_RECENT_SENTENCES:])
        return self._with_literals(parsed, raw)

    def _classify(
        self, parsed: ParsedSentence, wording: Wording, segment: Segment, *, is_label: bool
    ) -> ParsedSentence:
        wording, parts = self._parts(wording, segment)
        absences = self._absences(wording, parts, segment)
        if parts.talk:
            return replace(parsed, status=parts.talk, absences=absences)
        question = self._own_question or self._question
        if not (parts.claim or question):
            return replace(parsed, status="unchecked", reason="A bare yes or no needs the case's question.")
        claims = self._asserted(wording, parts, question, segment)
        is_data = segment.form == "table_row"
        claims = [replace(one, may_be_talk=parts.is_doubtful, may_be_label=is_label, is_data=is_data) for one in claims]
        return replace(parsed, claims=claims, absences=absences)

    def _parts(self, wording: Wording, segment: Segment) -> tuple[Wording, Parts]:
        """With the wording that their places count in."""
        asked = self._own_question or self._turn
        if segment.form == "item" and self._lead_in_refuses:
            joined = Wording.added(f"{self._lead_in} ") + wording
            if (parts := parts_of(joined.text, "item", asked, self._context, self._code)).talk == "refusal":
                return joined, parts
        if self._shape(wording, segment) == "heading" and self._only_names(wording.text):
            return wording, Parts()
        if segment.form == "table_header":
            parts = parts_of(wording.text.strip("| "), "table_header", asked, self._context, self._code)
            return wording, Parts() if parts.talk else Parts((0, len(wording.text)))
        parts = parts_of(wording.text, self._shape(wording, segment), asked, self._context, self._code)
        is_data = segment.form == "table_row" and (parts.answer or not parts.refuses)
        return wording, Parts((0, len(wording.text))) if is_data else parts

    def _shape(self, wording: Wording, segment: Segment) -> Shape:
        if segment.form != "heading":
            return "item" if segment.form in ("item", "table_row") else "prose"
        # A bold line that opens the reply to a question may be the whole reply.
        is_reply = bool(self._question) and self._previous is None and not wording.text.endswith(COLONS)
        is_reply = is_reply and not self._case.answer[: segment.start].rstrip().endswith("#")
        return "prose" if is_reply else "heading"

    def _asserted(self, wording: Wording, parts: Parts, question: str, segment: Segment) -> list[Claim]:
        stated = wording[slice(*parts.claim)] if parts.claim else wording[:0]
        if parts.answer is None:
            return self._claims(wording if len(stated.text) == len(wording.text) else _as_sentence(stated), segment)
        question = answered(question, self._language, is_opening=self._previous is None)
        if not self._language.is_polar(question) and len(self._terms(wording.text[slice(*parts.answer)])) > 1:
            # No yes or no was asked for, so one in place of these words could lose what they say.
            return self._claims(wording, segment)
        if parts.claim and not adds_to(stated.text, question, self._language):
            places = (*parts.claim, *parts.answer)
            return self._claims(wording[min(places) : max(places)], segment)
        said, is_users = wording[slice(*parts.answer)], not self._own_question
        reply = yes_or_no_claim(said, question, self._language, affirms=parts.affirms, is_users=is_users)
        self._previous = self._terms(reply.text)
        if self._language.qualifier_opening.match(stated.text):
            return self._pieces(reply[:-1] + Wording.added(", ") + stated, segment, self._asked)
        claims = self._pieces(reply, segment, self._asked)
        return claims + self._claims(_as_sentence(stated), segment) if parts.claim else claims

    def _absences(self, wording: Wording, parts: Parts, segment: Segment) -> list[Claim]:
        claims = []
        for pieces in parts.absences:
            matter = matter_wording(wording, pieces, self._language)
            if not self._terms(wording.text[pieces[0][0] : pieces[-1][1]]):
                # Later in an answer, "that" is more often what was just said than what was asked.
                is_reply = len(parts.absences) == 1 and not parts.claim and (self._own_question or not self._previous)
                question = (self._own_question or self._question) if is_reply else ""
                matter = matter.reworded(asked_matter(question, self._language, is_users=not self._own_question))
            if matter.text:
                claims += [replace(claim, absent=True) for claim in self._pieces(matter, segment, self._asked)]
        return claims

    def _only_names(self, heading: str) -> bool:
        """Whether it is a name in the sources, and no everyday phrase that could state something."""
        is_rare = any(term.frequency < _RARE for term in self._terms(heading) if term.kind != "number")
        return is_rare and ":" not in heading and self._is_a_name(heading)

    def _is_a_name(self, heading: str) -> bool:
        """Whether a heading names something in the sources, which the sentences under it are then about."""
        words = heading.split()
        is_capitalised = 1 < len(words) <= 5 and not any(word[0].islower() for word in words)
        return is_capitalised and heading in self._context.literals.text

    def _claims(self, wording: Wording, segment: Segment) -> list[Claim]:
        refers_back = bool(self._language.pronoun_opening.match(wording.text))
        hints = (*self._asked, *(self._previous if refers_back and self._previous else ()))
        standalone = self._standalone(wording, segment)
        if not (segment.form == "heading" or wording.text.endswith(COLONS)):
            self._previous = self._terms(wording.text)
            self._subject = self._language.named_subject(standalone.text)
        return self._pieces(standalone, segment, hints)

    def _pieces(self, wording: Wording, segment: Segment, hints: tuple[Term, ...]) -> list[Claim]:
        place, topic = (segment.start, segment.end), tuple(self._topic)
        claim = Claim(self._case, self._context, wording, hints, topic, place=place, discourse=self._discourse)
        pieces = split_pieces(wording.text, 0, len(wording.text), _CLAIM_WORDS)
        return [replace(claim, wording=wording[start:end], language_code=self._code) for start, end in pieces]

    def _standalone(self, wording: Wording, segment: Segment) -> Wording:
        if self._subject and (pronoun := self._language.subject_pronoun.match(wording.text)):
            return Wording.added(f"{self._subject} ") + wording[pronoun.end() :]
        if segment.form == "item" and self._language.needs_lead_in(wording.text, self._lead_in):
            return Wording.added(f"{self._lead_in.rstrip(':：')}: ") + wording
        is_announcement = wording.text.endswith(COLONS) or segment.form.startswith("table")
        if self._section and segment.form in ("prose", "item") and self._section not in wording.text:
            return Wording.added(f"{self._section}: ") + wording
        if not is_announcement and self._language.needs_question(wording.text, self._question, self._previous is None):
            return short_answer_claim(wording, self._question, self._language)
        return wording

    def _with_literals(self, parsed: ParsedSentence, raw: Wording) -> ParsedSentence:
        # The id inside a citation marker is the citation check's business; the address that it links to is not.
        markers = [citation.place for citation in parsed.citations]
        rest = raw.without([(start, raw.text.find("]", start, end) + 1 or end) for start, end in markers])
        missing = set(self._context.literals.missing_from(rest.text))
        if missing and parsed.status in ("refusal", "no_claim"):
            missing.intersection_update(Literals(self._case.question or self._question).missing_from(rest.text))
        places = [rest.place(*found) for found in sorted(missing)]
        return replace(parsed, missing_literals=[place for place in places if place])


def _as_sentence(part: Wording) -> Wording:
    part = part[: len(part.text.rstrip(".?!"))]
    opening = part.text[0].upper() if part.text[0].isascii() else part.text[0]
    return Wording(opening + part.text[1:], part.offsets) + Wording.added("" if part.text.endswith(":") else ".")


def _row_wording(row: Wording, columns: tuple[str, ...]) -> Wording:
    parts: list[Wording] = []
    row = row[1:] if row.text.startswith("|") else row
    for index, cell in enumerate(re.finditer(r"((?:\\\||[^|])*)(?:\||$)", row.text)):
        if cell[1].strip():
            column = f"{columns[index]}: " if index < len(columns) and columns[index] else ""
            parts += [Wording.added(("; " if parts else "") + column), row[cell.start() : cell.end(1)]]
    return Wording.joined(parts)
