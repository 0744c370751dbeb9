"""The pass of `prompts --llm`: smoother wording for staged stories, and events for prompts that list none."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, get_args

from t2v_eval.core import EMOTIONS, Look, Prompt, Story, Suite, Usage
from t2v_eval.staging.extraction import extract, request_for
from t2v_eval.staging.lint import lint
from t2v_eval.staging.writer import Writer, WritingRequest
from t2v_eval.utils import log
from t2v_eval.world.filmable import unfilmable

# Words of one row may replace each other.
_SYNONYMS = {
    "woman": r"woman|girl|she|her|herself",
    "man": r"man|boy|he|him|his|himself",
    "enters": r"enters?|arrives?|returns?|(?:comes?|walks?|steps?|strolls?) (?:back )?(?:in|into|onto)|comes? back",
    "leaves": r"leaves?|exits?|departs?|(?:walks?|steps?|heads?|slips?|strolls?|goes) (?:out|off|away)",
    "takes": r"takes|lifts|removes|picks up|pulls",
    "puts": r"puts|places|sets|tucks|slips|slides",
    "gives": r"gives|hands|passes",
    "looks in": r"opens|checks|searches|(?:looks|peers) (?:in|into|inside)",
    "finds": r"finds|spots|discovers",
    "empty": r"empty|nothing",
    "talks": r"talks|speaks|says something|chats|addresses",
    "watches": r"watches|watching|looks on",
    "not": r"not|never|no|without|almost|nearly|tries|pretends|\w+n't",
    "before": r"before|after|earlier|instead",  # these change the order or the fact of events
}
_LOOKS = [word for field in Look.model_fields.values() for word in get_args(field.annotation)]
_FILLER = re.compile(
    r"then|soon|later|moment|with|while|once|into|from|that|them|there|stands?|beside|near|across|alone|lies?|again"
    r"|looks|keeps|turns|clearly|face|gone|out|off|for|its"
)
_MAX_LENGTH_RATIO = 2.0  # times the rule-made sentence


def says_the_same(original: str, rewrite: str, prompt: Prompt) -> bool:
    """Return whether a rewrite keeps the people, acts, things and feelings in order, and every word of an event."""
    if unfilmable(rewrite) or "\n" in rewrite or len(rewrite) > _MAX_LENGTH_RATIO * len(original) + 20:
        return False
    anchors = _anchor_pattern(prompt.story)
    events = " ".join(event.text for event in prompt.events if event.kind == "action" and not event.absent)
    needed = stems(anchors.sub(" ", original)) & stems(events)
    return _anchor_order(original, anchors) == _anchor_order(rewrite, anchors) and needed <= stems(rewrite)


def stems(text: str) -> set[str]:
    """Return the first five letters of each word in the text, leaving out filler words."""
    words = re.findall(r"[^\W\d]{3,}", text.lower())
    return {word.removesuffix("s")[:5] for word in words if word not in ("the", "and") and not _FILLER.fullmatch(word)}


def _anchor_pattern(story: Story | None) -> re.Pattern[str]:
    """Return a regex for the words that a rewrite must keep: things, looks, acts and emotions.

    Synonyms share a group.
    """
    nouns: set[str | None] = set()
    if story:
        places = [*story.props.values(), *(beat.place for beat in story.beats)]
        nouns = {*story.props, *(beat.thing for beat in story.beats), *(place.name for place in places if place)}
    literal = [re.escape(noun) for noun in sorted(filter(None, nouns), key=lambda noun: (-len(noun), noun))]
    literal += [word for word in (*_LOOKS, "fair", "under", "behind") if word not in ("woman", "man")]
    groups: Sequence[str] = [*literal, *_SYNONYMS.values(), *(emotion.signs for emotion in EMOTIONS.values())]
    return re.compile(
        r"\b(?:" + "|".join(f"(?P<g{index}>{group})" for index, group in enumerate(groups)) + r")\b", re.I
    )


def _anchor_order(text: str, anchors: re.Pattern[str]) -> list[str | None]:
    """Return the regex groups of the anchor words in the text, in order of first occurrence."""
    return list(dict.fromkeys(match.lastgroup for match in anchors.finditer(text)))


_REWORD_INSTRUCTION = (
    "These sentences are one prompt for a video model. Reword each so that the whole reads like natural prose. "
    "Keep every person, colour, garment, object, place, act and feeling, in the same order within its sentence, and "
    "keep the present tense. Add no event, feeling, thought or speech. "
    'Reply with JSON only: {"sentences": [...]}, with one sentence for each that you are given.'
)


def estimate(suite: Suite, writer: Writer) -> Usage:
    """Estimate the usage of `refine`, leaving out the replies that are cached already."""
    usages = [writer.estimate(request_for(prompt)) for prompt in suite.prompts if prompt.prose]

    def ask(request: WritingRequest) -> dict[str, Any]:
        usages.append(writer.estimate(request))
        return writer.kept(request) or {}

    editor = _Editor(ask)
    for prompt in suite.prompts:
        if prompt.story:
            editor.reworded(prompt)
    return Usage.total(usages)


def refine(suite: Suite, writer: Writer) -> Suite:
    """Have a language model reword staged stories and list the events of prose.

    What fails its check stays unchanged.
    """
    editor = _Editor(writer.ask)
    prompts = []
    for number, prompt in enumerate(suite.prompts, start=1):
        if prompt.story:
            edited, tag = editor.reworded(prompt), "llm_wording"
        elif prompt.prose:
            edited, tag = extract(prompt, writer), "llm_events"
            outcome = "event lists that passed the check" if edited.read_by else "event lists kept as they were"
            editor.outcomes[outcome] += 1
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
    """Rewords prompts with a language model, and counts how many rewrites passed the check."""

    def __init__(self, ask: Callable[[WritingRequest], dict[str, Any]]) -> None:
        self._ask = ask
        self.outcomes: Counter[str] = Counter()
        # A sentence that twins share is worded once, so that they still differ only where they should.
        self._wordings: defaultdict[str, dict[str, str]] = defaultdict(dict)

    def reworded(self, prompt: Prompt) -> Prompt:
        """Return the prompt with its text and shots reworded, unless that adds a lint fault."""
        shots = tuple(
            shot.model_copy(update={"text": self._reword_passage(shot.text, prompt)}) for shot in prompt.shots
        )
        edited = prompt.model_copy(update={"text": self._reword_passage(prompt.text, prompt), "shots": shots})
        return edited if set(lint(edited)) <= set(lint(prompt)) else prompt

    def _reword_passage(self, text: str, prompt: Prompt) -> str:
        """Reword a text sentence by sentence. A sentence stays as it is if its rewrite does not say the same."""
        sentences = re.split(r"(?<=[.!?]) ", text)
        wordings = self._wordings[prompt.twin.pair if prompt.twin else prompt.id]
        if set(sentences) <= wordings.keys():
            return " ".join(map(wordings.__getitem__, sentences))
        reply = self._ask(WritingRequest(_REWORD_INSTRUCTION, {"sentences": sentences})).get("sentences", [])
        fits = isinstance(reply, list) and len(reply) == len(sentences)
        offers = [offer.strip() if isinstance(offer, str) else "" for offer in reply] if fits else [""] * len(sentences)
        for sentence, offer in zip(sentences, offers, strict=True):
            if sentence not in wordings:
                passes = bool(offer) and says_the_same(sentence, offer, prompt)
                wordings[sentence] = re.sub(r"(?<![.!?)])$", ".", offer) if passes else sentence
                self.outcomes["sentences that passed the check" if passes else "sentences kept as they were"] += 1
        return " ".join(map(wordings.__getitem__, sentences))
