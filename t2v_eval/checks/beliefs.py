"""Whether a viewer who has not read the prompt can answer the story's questions."""

import logging
from typing import Any, Literal

from pydantic import Field

from t2v_eval.checks.asking import ask, likely_usage, not_empty
from t2v_eval.checks.base import Check
from t2v_eval.core.prompt import Prompt
from t2v_eval.core.record import Record
from t2v_eval.core.story import Question
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Answer, Verdict
from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.utils.settings import read_settings
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

log = logging.getLogger("t2v_eval")
Way = Literal["direct", "verbalized", "blind"]

VERSION = 1  # of the wording

_SIDE = 512
_DESCRIPTION_TOKENS = 300
_DESCRIBE = (
    "Describe what happens in this video, in order and in at most 150 words. Call each person by their clothes. "
    "Say who comes and goes, what each one does, watches or misses, where things are put, and what the faces show."
)
_LEADS: dict[Way, str] = {
    "direct": "Going by what this video shows: ",
    "verbalized": "Here is a description of a video.\n{description}\n\nGoing by that description: ",
    "blind": "This question is about a video that you cannot see. Give your best guess: ",
}


class Settings(Record):
    belief_frames: int | None = Field(None, ge=1, le=128)  # by default, the frames in which the events were sought


SETTINGS = tuple(Settings.model_fields)


class BeliefCheck(Check):
    name = "beliefs"

    def __init__(self, judge: Judge, settings: dict[str, Any]) -> None:
        self._judge = judge
        self._count = read_settings(Settings, settings, "--judge-set").belief_frames
        self._ways: tuple[Way, ...] = tuple(_LEADS)
        if judge.kind == "clip":
            self._ways = ("direct", "blind")
            log.warning("A clip: judge cannot reason or write. Expect chance on beliefs, and no verbalized score.")
        self.settings = {"wording": VERSION, "frames": self._count, "ways": self._ways}

    def apply(self, video: Video, prompt: Prompt, verdict: Verdict, transcript: Transcript) -> Verdict:
        if not (questions := _closed(prompt)):
            return verdict
        frames = self._frames(video, verdict.frames)
        answers = []
        for way in self._ways:
            description = (
                self._judge.write(frames, _DESCRIBE, transcript, parse=not_empty) if way == "verbalized" else ""
            )
            choices = [self._choice(question, way, description) for question in questions.values()]
            replies = ask(self._judge, frames if way == "direct" else (), choices, transcript)
            for number, choice, odds in zip(questions, choices, replies, strict=True):
                answers.append(Answer(question=number, way=way, probabilities=tuple(odds[o] for o in choice.options)))
        return verdict.model_copy(update={"answers": tuple(answers)})

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if not (questions := _closed(prompt)) or self._judge.kind != "hosted":
            return Usage()
        sizes = [frame.image.size for frame in self._frames(video, ())]
        usage = self._judge.estimate(sizes, _DESCRIBE, _DESCRIPTION_TOKENS)
        for way in self._ways:
            choices = [self._choice(question, way, "word " * _DESCRIPTION_TOKENS) for question in questions.values()]
            usage += likely_usage(self._judge, sizes if way == "direct" else [], choices)
        return usage

    def _frames(self, video: Video, seen: tuple[float, ...]) -> tuple[Frame, ...]:
        if seen and not self._count:
            return video.frames_at(seen, _SIDE)
        return video.sample(Sampling(self._count or 16, max_side=_SIDE))

    def _choice(self, question: Question, way: Way, description: str) -> Choice:
        if self._judge.kind == "clip":
            return Choice("", tuple(f"{question.text} {option}" for option in question.options))
        return Choice(_LEADS[way].format(description=description) + question.text, question.options)


def _closed(prompt: Prompt) -> dict[int, Question]:
    """The questions that offer a real choice."""
    return {
        number: question
        for number, question in enumerate(prompt.questions)
        if len(set(question.options)) == len(question.options) > 1
    }
