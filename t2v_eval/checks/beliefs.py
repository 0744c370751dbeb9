"""The belief check: whether a viewer who has not read the prompt can answer the story's questions."""

from typing import Literal

from t2v_eval.checks.asking import ask, likely_usage, not_empty
from t2v_eval.checks.base import Check
from t2v_eval.core import Answer, CheckResult, Prompt, Question, Usage
from t2v_eval.judges.base import Choice, Transcript
from t2v_eval.utils import log
from t2v_eval.video.frame import Frame
from t2v_eval.video.reader import Video

Way = Literal["direct", "verbalized", "blind"]

_MAX_SIDE = 512
_DESCRIPTION_TOKENS = 300
_DESCRIBE = (
    "Describe what happens in this video, in order and in at most 150 words. Call each person by their clothes. "
    "Say who comes and goes, what each one does, watches or misses, where things are put, and what the faces show."
)
_QUESTION_PREFIXES: dict[Way, str] = {
    "direct": "Going by what this video shows: ",
    "verbalized": "Here is a description of a video.\n{description}\n\nGoing by that description: ",
    "blind": "This question is about a video that you cannot see. Give your best guess: ",
}


class BeliefCheck(Check):
    """Asks each closed question from the frames, from the judge's own description of them, and with no video."""

    repeats = True

    def setup(self) -> None:
        self._ways: tuple[Way, ...] = tuple(_QUESTION_PREFIXES) if self.judge.profile.writes else ("direct", "blind")
        if not self.judge.profile.writes:
            log.warning("%s cannot write. Expect chance on beliefs, and no verbalized score.", self.judge.name)
        # "frames" is not a setting, but part of the key of stored verdicts.
        self.settings = {"wording": self.version, "frames": None, "ways": self._ways}
        if self.events:
            self.settings["frames_of"] = self.events.settings

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        """Ask every multiple-choice question in each of the ways, and return the options' probabilities."""
        questions = _multiple_choice_questions(prompt)
        if not questions:
            return CheckResult()
        frames = self._frames(video, prompt)
        answers = []
        for way in self._ways:
            description = ""
            if way == "verbalized":
                description = self.judge.write(frames, _DESCRIBE, transcript, parse=not_empty)
            choices = [self._choice(question, way, description) for question in questions.values()]
            replies = ask(self.judge, frames if way == "direct" else (), choices, transcript)
            for index, choice, reply in zip(questions, choices, replies, strict=True):
                probabilities = tuple(reply[option] for option in choice.options)
                answers.append(Answer(question=index, way=way, probabilities=probabilities))
        return CheckResult(answers=tuple(answers))

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if not (questions := _multiple_choice_questions(prompt)):
            return Usage()
        sizes = [frame.image.size for frame in self._frames(video, prompt)]
        usage = self.judge.estimate(sizes, _DESCRIBE, _DESCRIPTION_TOKENS)
        for way in self._ways:
            choices = [self._choice(question, way, "word " * _DESCRIPTION_TOKENS) for question in questions.values()]
            usage += likely_usage(self.judge, sizes if way == "direct" else [], choices)
        return usage

    def _frames(self, video: Video, prompt: Prompt) -> tuple[Frame, ...]:
        """Return the frames in which the events were sought."""
        assert self.events, "the belief check needs the events check"
        times = [frame.time or 0.0 for frame in self.events.frames(video, prompt)]
        return video.frames_at(times, _MAX_SIDE)

    def _choice(self, question: Question, way: Way, description: str) -> Choice:
        """Word the question for this way of asking, or as captions for a judge that only matches captions."""
        if self.judge.profile.captions:
            return Choice("", tuple(f"{question.text} {option}" for option in question.options))
        return Choice(_QUESTION_PREFIXES[way].format(description=description) + question.text, question.options)


def _multiple_choice_questions(prompt: Prompt) -> dict[int, Question]:
    """Return, by index, the prompt's questions that have two or more options, all different."""
    return {
        number: question
        for number, question in enumerate(prompt.questions)
        if len(set(question.options)) == len(question.options) > 1
    }
