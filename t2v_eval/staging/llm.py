"""The pass of `prompts --llm`: smoother wording for staged stories, and events for prompts that list none."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from t2v_eval.core import Prompt, Suite, Usage
from t2v_eval.staging.extraction import extract, request_for
from t2v_eval.staging.lint import lint
from t2v_eval.staging.llm_check import says_the_same
from t2v_eval.staging.writer import Request, Writer
from t2v_eval.utils import log

_REWORD = (
    "These sentences are one prompt for a video model. Reword each so that the whole reads like natural prose. "
    "Keep every person, colour, garment, object, place, act and feeling, in the same order within its sentence, and "
    "keep the present tense. Add no event, feeling, thought or speech. "
    'Reply with JSON only: {"sentences": [...]}, with one sentence for each that you are given.'
)


def estimate(suite: Suite, writer: Writer) -> Usage:
    """The likely usage of `refine`, without the replies that are kept already."""
    usages = [writer.estimate(request_for(prompt)) for prompt in suite.prompts if prompt.prose]

    def ask(request: Request) -> dict[str, Any]:
        usages.append(writer.estimate(request))
        return writer.kept(request) or {}

    editor = _Editor(ask)
    for prompt in suite.prompts:
        if prompt.story:
            editor.reworded(prompt)
    return Usage.total(usages)


def refine(suite: Suite, writer: Writer) -> Suite:
    """The suite with stories reworded, and events found. What fails its check stays unchanged."""
    editor = _Editor(writer.ask)
    prompts = []
    for number, prompt in enumerate(suite.prompts, start=1):
        if prompt.story:
            edited, tag = editor.reworded(prompt), "llm_wording"
        elif prompt.prose:
            edited, tag = extract(prompt, writer), "llm_events"
            editor.outcomes[
                "event lists that passed the check" if edited.read_by else "event lists kept as they were"
            ] += 1
        else:
            edited, tag = prompt, ""
            editor.outcomes["prompts left as given"] += 1
        prompts.append(prompt if edited == prompt else edited.model_copy(update={"tags": (*prompt.tags, tag)}))
        if number % 25 == 0:
            log.info("The language model has read %d of %d prompts.", number, len(suite.prompts))
    summary = ", ".join(f"{outcome}: {count}" for outcome, count in editor.outcomes.items())
    log.info("Language-model pass (%s).", summary)
    return suite.model_copy(update={"prompts": tuple(prompts)})


class _Editor:
    def __init__(self, ask: Callable[[Request], dict[str, Any]]) -> None:
        self._ask = ask
        self.outcomes: Counter[str] = Counter()
        # A sentence that twins share is worded once, so that they still differ only where they should.
        self._wordings: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def reworded(self, prompt: Prompt) -> Prompt:
        shots = tuple(shot.model_copy(update={"text": self._passage(shot.text, prompt)}) for shot in prompt.shots)
        edited = prompt.model_copy(update={"text": self._passage(prompt.text, prompt), "shots": shots})
        return edited if set(lint(edited)) <= set(lint(prompt)) else prompt

    def _passage(self, text: str, prompt: Prompt) -> str:
        sentences = re.split(r"(?<=[.!?]) ", text)
        wordings = self._wordings[prompt.twin.pair if prompt.twin else prompt.id]
        if set(sentences) <= wordings.keys():
            return " ".join(map(wordings.__getitem__, sentences))
        reply = self._ask(Request(_REWORD, {"sentences": sentences})).get("sentences", [])
        fits = isinstance(reply, list) and len(reply) == len(sentences)
        offers = [offer.strip() if isinstance(offer, str) else "" for offer in reply] if fits else [""] * len(sentences)
        for sentence, offer in zip(sentences, offers, strict=True):
            if sentence not in wordings:
                passes = bool(offer) and says_the_same(sentence, offer, prompt)
                wordings[sentence] = re.sub(r"(?<![.!?)])$", ".", offer) if passes else sentence
                self.outcomes["sentences that passed the check" if passes else "sentences kept as they were"] += 1
        return " ".join(map(wordings.__getitem__, sentences))
