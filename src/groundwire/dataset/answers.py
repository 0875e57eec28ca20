"""The fourth stage: a model answers each prompt, and its states go to shards."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from groundwire.dataset.stage import Progress, input_of, writing
from groundwire.errors import InputError
from groundwire.formats.dataset_folder import ANSWERS, PROMPTS
from groundwire.formats.dataset_rows import Answer, Prompt
from groundwire.formats.state_shards import write_shard
from groundwire.models.decoder import Decoder
from groundwire.models.hub import ModelRef, Quantisation
from groundwire.models.identity import StateSource
from groundwire.models.pool import Runtime
from groundwire.models.states import States, sentence_states, token_sites
from groundwire.models.store import digest
from groundwire.models.taps import Tap, blocks_named, taps_of
from groundwire.models.writing import Draft, write_greedily
from groundwire.text.markdown import sentence_places

_log = logging.getLogger("groundwire")


@dataclass(frozen=True)
class AnswerOptions:
    model: ModelRef
    quantisation: Quantisation
    blocks: str
    max_tokens: int
    batch_size: int


def ready_decoder(options: AnswerOptions, runtime: Runtime) -> tuple[Decoder, list[Tap]]:
    """Raises for a model or options that cannot give states."""
    decoder = runtime.decoder(options.model, options.quantisation)
    decoder.require_chat_template()
    return decoder, taps_of(blocks_named(options.blocks, decoder.layout.depth))


def build_answers(folder: Path, options: AnswerOptions, runtime: Runtime, progress: Progress) -> list[Answer]:
    """Gives the prompts' rows that have a problem in place of an answer."""
    prompts = list(PROMPTS.finished(folder))
    decoder, taps = ready_decoder(options, runtime)
    settings = StateSource.of(decoder, options.model, options.quantisation).model_dump()
    settings |= {"max_tokens": options.max_tokens, "states": list(map(str, taps)), **input_of(folder, PROMPTS)}
    settings["numbers"] = str(decoder.model.network.dtype).removeprefix("torch.")
    with writing(folder, ANSWERS, settings) as stage:
        drafts, refused = {}, []
        for prompt in (prompt for prompt in prompts if prompt.id not in stage.ids):
            try:
                drafts[prompt.id] = Draft(decoder, prompt.messages, options.max_tokens)
            except InputError as error:
                refused.append(Answer(id=prompt.id, problem=error.message))
        if len(refused) == len(prompts):
            raise InputError("too_large", f"No prompt fits. {refused[0].problem} Lower --max-new-tokens or the chunks.")
        stage.add(refused)
        for ids in _batches(prompts, drafts, decoder.cache_tokens(), options.batch_size):
            progress(len(stage.ids), len(prompts))
            written = _answers(decoder, {drafts.pop(name): name for name in ids}, taps)
            # Named by its prompts, so that a shard which answers already point to is never written again.
            stage.add(write_shard(folder, digest(ids).hex()[:16], written))
    answers = list(ANSWERS.rows(folder))
    failed = [answer for answer in answers if answer.problem]
    _log.info(
        f"Answers: {len(answers) - len(failed):,}, with {sum(len(one.sentences) for one in answers):,} sentences; "
        f"{sum(one.cut_short for one in answers):,} were cut at {options.max_tokens:,} tokens."
    )
    return failed


def _batches(prompts: Sequence[Prompt], drafts: dict[str, Draft], room: int, most: int) -> Iterator[list[str]]:
    """By length. The two prompts of a question stay together, since they open alike and that part is read once."""
    pending = [prompt for prompt in prompts if prompt.id in drafts]
    lengths = {name: len(draft.prompt) + draft.max_tokens for name, draft in drafts.items()}
    longer: Counter[str] = Counter()
    for prompt in pending:
        longer[prompt.question] = max(longer[prompt.question], lengths[prompt.id])
    batch: list[str] = []
    for prompt in sorted(pending, key=lambda prompt: (longer[prompt.question], prompt.id)):
        if batch and (len(batch) >= most or longer[prompt.question] * (len(batch) + 1) > room):
            yield batch
            batch = []
        batch.append(prompt.id)
    if batch:
        yield batch


def _answers(decoder: Decoder, ids: dict[Draft, str], taps: Sequence[Tap]) -> list[tuple[Answer, States]]:
    finished = list(write_greedily(decoder, list(ids), token_sites(taps)))
    places = [sentence_places(draft.text) for draft, _ in finished]
    states = sentence_states(decoder, [draft.trace(past) for draft, past in finished], places, taps)
    return [
        (Answer(id=ids[draft], answer=draft.text, sentences=own, cut_short=draft.is_full), found)
        for (draft, _), own, found in zip(finished, places, states, strict=True)
    ]
