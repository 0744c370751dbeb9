"""The optional language-model pass: smoother wording for staged stories, and events for prompts that list none."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError

from t2v_eval.core import EMOTIONS, Emotion, Event, Prompt, Suite, Usage
from t2v_eval.staging.lint import lint
from t2v_eval.staging.llm_check import emotions_in, says_the_same, stems
from t2v_eval.staging.llm_client import LlmClient
from t2v_eval.utils import log
from t2v_eval.world.filmable import unfilmable

_REWORD = (
    "These sentences are one prompt for a video model. Reword each so that the whole reads like natural prose. "
    "Keep every person, colour, garment, object, place, act and feeling, in the same order within its sentence, and "
    "keep the present tense. Add no event, feeling, thought or speech. "
    'Reply with JSON only: {"sentences": [...]}, with one sentence for each that you are given.'
)
_EXTRACT = (
    "List the events that a camera would see in this story, in order. Each is one short sentence in the present "
    "tense that names who acts and uses the story's own words. Leave out thoughts, wishes and what is said. "
    'Reply with JSON only: {"events": [{"quote": "the exact words of the story that tell it", "text": "the event", '
    '"actor": "who acts", "emotion": null}]}. '
    f"Only where the event is a facial expression, emotion is one of: {', '.join(EMOTIONS)}."
)
_GROUNDED = 0.75  # the share of an event's words that the story must have


class _Found(BaseModel):
    quote: str
    text: str
    actor: str | None = None
    emotion: Emotion | None = None


class _Extraction(BaseModel):
    events: list[_Found]


def estimate(suite: Suite, client: LlmClient) -> Usage:
    """The likely usage of `refine`, without the replies that are kept already."""
    usages = []

    def ask(instruction: str, material: object) -> dict[str, Any]:
        if (kept := client.kept(instruction, material)) is not None:
            return kept
        usages.append(client.estimate(instruction, material))
        return {}

    editor = _Editor(ask)
    for prompt in suite.prompts:
        editor.edit(prompt)
    return Usage.total(usages)


def refine(suite: Suite, client: LlmClient) -> Suite:
    """The suite with stories reworded, and events found. What fails its check stays unchanged."""
    editor = _Editor(client.ask)
    prompts = []
    for number, prompt in enumerate(suite.prompts, start=1):
        prompts.append(editor.edit(prompt))
        if number % 25 == 0:
            log.info("The language model has read %d of %d prompts.", number, len(suite.prompts))
    summary = ", ".join(f"{outcome}: {count}" for outcome, count in editor.outcomes.items())
    log.info("Language-model pass (%s).", summary)
    return suite.model_copy(update={"prompts": tuple(prompts)})


class _Editor:
    def __init__(self, ask: Callable[[str, object], dict[str, Any]]) -> None:
        self._ask = ask
        self.outcomes: Counter[str] = Counter()
        # A sentence that twins share is worded once, so that they still differ only where they should.
        self._wordings: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def edit(self, prompt: Prompt) -> Prompt:
        if prompt.story:
            edited, tag = self._reworded(prompt), "llm_wording"
        elif all(event.derived for event in prompt.events) and not (prompt.shots or prompt.mode == "implied"):
            edited, tag = self._extracted(prompt), "llm_events"
        else:
            self.outcomes["prompts left as given"] += 1
            return prompt
        return prompt if edited == prompt else edited.model_copy(update={"tags": (*prompt.tags, tag)})

    def _reworded(self, prompt: Prompt) -> Prompt:
        shots = tuple(shot.model_copy(update={"text": self._passage(shot.text, prompt)}) for shot in prompt.shots)
        edited = prompt.model_copy(update={"text": self._passage(prompt.text, prompt), "shots": shots})
        return edited if set(lint(edited)) <= set(lint(prompt)) else prompt

    def _passage(self, text: str, prompt: Prompt) -> str:
        sentences = re.split(r"(?<=[.!?]) ", text)
        wordings = self._wordings[prompt.twin.pair if prompt.twin else prompt.id]
        if set(sentences) <= wordings.keys():
            return " ".join(map(wordings.__getitem__, sentences))
        reply = self._ask(_REWORD, {"sentences": sentences}).get("sentences", [])
        fits = isinstance(reply, list) and len(reply) == len(sentences)
        offers = [offer.strip() if isinstance(offer, str) else "" for offer in reply] if fits else [""] * len(sentences)
        for sentence, offer in zip(sentences, offers, strict=True):
            if sentence not in wordings:
                passes = bool(offer) and says_the_same(sentence, offer, prompt)
                wordings[sentence] = re.sub(r"(?<![.!?)])$", ".", offer) if passes else sentence
                self.outcomes["sentences that passed the check" if passes else "sentences kept as they were"] += 1
        return " ".join(map(wordings.__getitem__, sentences))

    def _extracted(self, prompt: Prompt) -> Prompt:
        try:
            found = _Extraction.model_validate(self._ask(_EXTRACT, {"story": prompt.text})).events
        except ValidationError:
            found = []
        if not found or not _is_grounded(found, prompt.text):
            self.outcomes["event lists kept as they were"] += 1
            return prompt
        self.outcomes["event lists that passed the check"] += 1
        events = [
            Event(text=event.text, actor=event.actor, derived=True)
            if event.emotion is None
            else Event(text=event.text, actor=event.actor, derived=True, kind="expression", emotion=event.emotion)
            for event in found
        ]
        shown = {None, *(event.emotion for event in events)}
        events += [event for event in prompt.events if event.emotion not in shown]  # the suite gave this emotion
        return prompt.model_copy(update={"events": tuple(events)})


def _is_grounded(events: list[_Found], story: str) -> bool:
    """Whether each event quotes the story, in the story's order, and says no more than the story does."""
    position, text = 0, " ".join(story.lower().split())
    for event in events:
        quote, words = " ".join(event.quote.lower().split()).rstrip("."), stems(event.text)
        position = text.find(quote, position)
        if position < 0 or not words & stems(quote) or unfilmable(event.text):
            return False
        if len(words & stems(story)) < _GROUNDED * len(words):
            return False
        if event.emotion and event.emotion not in emotions_in(quote):
            return False
    return len({event.text for event in events}) == len(events)
