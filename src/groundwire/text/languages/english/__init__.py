"""English."""

from pathlib import Path

from groundwire.text.languages.english import attribution, layout, numbers, questions, references, words
from groundwire.text.languages.english.amounts import AMOUNT_WORDS
from groundwire.text.languages.english.arithmetic import ARITHMETIC_WORDS
from groundwire.text.languages.english.comparisons import COMPARISON_WORDS
from groundwire.text.languages.english.times import CALENDAR
from groundwire.text.languages.english.values import VALUE_WORDS
from groundwire.text.languages.language import Language, Phrases
from groundwire.text.vectors import WordVectors

ENGLISH = Language(
    code="en",
    name="English",
    analyzer=words.ANALYZER,
    vectors=WordVectors(words.VECTORS_FILE),
    phrases=Phrases(
        yes="yes",
        no="no",
        none="none",
        # "Null" and "unknown" are both read as "no" by entailment models. This wording is not.
        not_stated="Whether {} is not stated",
        unstated="{} is not stated",
        any_source="the text",
        no_sources="There are no sources.",
        user_says='The user says: "{}"',
        is_stated="The text gives information on {}.",
        whether="whether {}",
    ),
    calendar=CALENDAR,
    values=VALUE_WORDS,
    respell=numbers.respell,
    amounts=AMOUNT_WORDS,
    arithmetic=ARITHMETIC_WORDS,
    comparisons=COMPARISON_WORDS,
    negation=words.NEGATION,
    short_form=layout.SHORT_FORM,
    title=layout.TITLE,
    dangling=layout.DANGLING,
    list_joiners=layout.LIST_JOINERS,
    naming_keys=("name", "title", "label", "id"),
    attribution=attribution.ATTRIBUTION,
    numbered_source=attribution.NUMBERED_SOURCE,
    cited_numbers=attribution.CITED_NUMBERS,
    source_note=attribution.SOURCE_NOTE,
    citing=attribution.CITING,
    locator=attribution.LOCATOR,
    before_a_value=attribution.BEFORE_A_VALUE,
    first_person=words.FIRST_PERSON,
    second_person=words.SECOND_PERSON,
    pronouns=words.PRONOUNS,
    pronoun_opening=words.PRONOUN_OPENING,
    subject_pronoun=references.SUBJECT_PRONOUN,
    retraction=references.RETRACTION,
    question=references.QUESTION,
    instruction=references.INSTRUCTION,
    named_subject=references.named_subject,
    only_name=references.only_name,
    needs_question=references.needs_question,
    needs_lead_in=references.needs_lead_in,
    is_polar=questions.is_polar,
    yes_or_no_statement=questions.yes_or_no_statement,
    short_answer_frame=questions.short_answer_frame,
    talk_model=Path(__file__).parent / "talk",
    lacking_aspect=references.lacking_aspect,
    qualifier_opening=references.QUALIFIER_OPENING,
    clause_links=references.CLAUSE_LINKS,
)
