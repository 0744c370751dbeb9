"""Finds what would make a prompt an unfair test."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from t2v_eval.core import EMOTIONS, Prompt
from t2v_eval.staging.continuity import sentence_beats
from t2v_eval.staging.lint_story import story_faults
from t2v_eval.staging.lint_twins import twin_faults
from t2v_eval.world.filmable import unfilmable

_TEXT_MISTAKES = {
    "a doubled article": re.compile(r"\b(?:the|an?) (?:the|an?) ", re.IGNORECASE),
    "an underscore": re.compile(r"\w*_\w*"),
    "an article with no noun": re.compile(r"\b(?:[Tt]he|an?) ?[.,](?!\w)"),
    "an unfilled placeholder": re.compile(r"\{[^{}]*\}"),
}
_PERSON = re.compile(r"\b(?:the|an?) (?:woman|man|girl|boy)(?: in (?:the|an?) \w+ \w+)?\b|\b(?:he|she|his|her|him)\b")
_MIN_SUITE_SIZE = 20  # a smaller suite is not held to variety or balance


def lint(prompt: Prompt, count_tokens: Callable[[str], int] | None = None, limit: int | None = None) -> list[str]:
    """Return a sentence for each fault of the prompt.

    With a model's token counter and limit, also name the events that it would never read.
    """
    faults = []
    for number, event in enumerate(prompt.events, start=1):
        if reason := unfilmable(event.text):
            faults.append(f"event {number} has {reason}: {event.text}")
    if not faults and (reason := unfilmable(prompt.text)):
        faults.append(f"the prompt has {reason}")
    for name, slip in _TEXT_MISTAKES.items():
        if match := slip.search(prompt.text):
            faults.append(f"the prompt has {name}: {match[0]!r}")
    faults += story_faults(prompt)
    faults += _leaked_events(prompt)
    if count_tokens and limit is not None:
        faults += _token_overruns(prompt, count_tokens, limit)
    return faults


def lint_suite(prompts: Sequence[Prompt]) -> list[str]:
    """Return the faults that show only across a suite: repeated plots, and answers or twins that can be guessed."""
    faults = list(twin_faults(prompts))
    plots = {tuple(_PERSON.sub("", event.text.lower()) for event in prompt.events) for prompt in prompts}
    if len(prompts) >= _MIN_SUITE_SIZE and len(plots) * 2 < len(prompts):
        faults.append(f"its {len(prompts)} prompts are {len(plots)} sequences of events with other people in them")
    answers = Counter(
        question.answer.lower() for prompt in prompts for question in prompt.questions if len(question.options) == 2
    )
    for answer, count in answers.most_common(1):
        if answers.total() >= _MIN_SUITE_SIZE and count > 0.7 * answers.total():
            faults.append(f"{count} of its {answers.total()} two-way questions have the answer {answer!r}")
    return faults


def _leaked_events(prompt: Prompt) -> Iterator[str]:
    """Yield a fault for each withheld event that the prompt's text gives away."""
    texts = [prompt.text, prompt.short, *(text for shot in prompt.shots for text in (shot.text, shot.short))]
    whole = " ".join(filter(None, texts))
    told = [event for event in prompt.events if not event.withheld]
    told_text = " ".join(event.text for event in told)
    for number, event in enumerate(prompt.events, start=1):
        if not event.withheld:
            continue
        signs = [re.escape(event.text.rstrip("."))]
        if event.emotion and all(other.emotion != event.emotion for other in told):
            signs.append(EMOTIONS[event.emotion].signs)
        beats = [prompt.story.beats[index] for index in event.beats] if prompt.story else []
        signs += [
            rf"(opens|searches|checks|(looks|goes|walks)( straight)? \w+) (the|an?) {re.escape(beat.place.name)}"
            for beat in beats
            if beat.action == "search" and beat.place
        ]
        for sign in (re.compile(rf"\b(?:{sign})\b", re.IGNORECASE) for sign in signs):
            if (match := sign.search(whole)) and not sign.search(told_text):
                yield f"event {number} is withheld, but the prompt gives it away: {match[0]!r}"
                break


def _token_overruns(prompt: Prompt, count_tokens: Callable[[str], int], limit: int) -> Iterator[str]:
    """Yield a fault for each shot, or the whole prompt, that is over the token limit, with the events cut off."""
    parts = [(f"shot {number}", shot.text, shot.events) for number, shot in enumerate(prompt.shots, start=1)]
    for name, text, events in parts or [("the prompt", prompt.text, tuple(prompt.required))]:
        if (length := count_tokens(text)) <= limit:
            continue
        sentences = re.split(r"(?<=[.!?])\s+", text)
        sentences_read = sum(count_tokens(" ".join(sentences[: end + 1])) <= limit for end in range(len(sentences)))
        # Staging ends a passage with one sentence for each group of beats; other prompts are matched by their words.
        told = [index for index in events if not prompt.events[index].withheld]
        if prompt.story and len(told) == len(events):
            groups = [
                group
                for group in sentence_beats(prompt.story)
                if any(group[0] in prompt.events[index].beats for index in told)
            ]
            beats = {beat for group in groups[-(len(sentences) - sentences_read) :] for beat in group}
            lost = [index for index in told if beats.intersection(prompt.events[index].beats)]
        else:
            lost = [index for index in told if _best_match(prompt.events[index].text, sentences) >= sentences_read]
        named = ", ".join(str(index + 1) for index in lost)
        cut = f"; {'events' if len(lost) > 1 else 'event'} {named} would be cut off" if lost else ""
        yield f"{name} has {length} tokens and the model reads {limit}{cut}"


def _best_match(event: str, sentences: list[str]) -> int:
    """Return the index of the sentence that shares most words with the event. A tie goes to the later one."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{4,}", text.lower()))

    return max(range(len(sentences)), key=lambda index: (len(words(event) & words(sentences[index])), index))
