"""Whether and when each event happens, from a judge's probabilities."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from pydantic import Field
from scipy.special import expit, logsumexp

from t2v_eval.checks.asking import TINY, QuestionBatcher, likely_usage
from t2v_eval.checks.base import ProtocolCheck
from t2v_eval.checks.change import find_change, state_questions
from t2v_eval.checks.handling import read_handling
from t2v_eval.checks.motion import ruled_out
from t2v_eval.checks.stills import Evidence, Stills, option_lists
from t2v_eval.core import CheckResult, Finding, Prompt, Record, Usage
from t2v_eval.judges import motion
from t2v_eval.judges.base import Choice, Request, Transcript
from t2v_eval.staging.lexicon import States, is_static
from t2v_eval.staging.states import states_of
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

_SIDE = 512
_FEWEST_FRAMES, _FRAMES_AN_EVENT, _MOST_FRAMES = 7, 1.5, 48
# The evidence at which the small judge's misses and false yeses balance; see docs/accuracy.md.
_EVEN = 1.0


class Settings(Record):
    frames: int | None = Field(None, ge=1, le=256)
    fast: bool = False
    motion_reader: bool | None = None


class EventCheck(ProtocolCheck):
    Settings = Settings
    protocol = "choices@2"

    def setup(self) -> None:
        profile = self.judge.profile
        self._stills, self._fallback = Stills(self.judge), profile.event_method
        self.settings |= {"method": "change", "without_states": self._fallback}
        wants_reader = self.settings.pop("motion_reader")
        if wants_reader is None:
            wants_reader = profile.motion_reader
        self._reader = motion.MotionReader(self.judge.chosen_device) if wants_reader else None
        if wants_reader:
            self.settings["motion_reader"] = motion.REVISION

    def frames(self, video: Video, prompt: Prompt) -> tuple[Frame, ...]:
        frames = video.sample(Sampling(self.options.frames or _usual_frames(prompt), max_side=_SIDE))
        if not self.options.fast or len(frames) < 2:
            return frames
        return frames[::2]

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        frames, profile = self.frames(video, prompt), self.judge.profile
        findings = ruled_out(video, frames, prompt)
        asked, states, questions = self._plan(prompt, findings)
        plain = [index for index in asked if index not in states]
        # One pass over each frame answers both kinds of question.
        lists = self._lists(asked, states)
        replies = self._ask_each(frames, [*questions, *lists], transcript)
        answers = [{choice: reply[0] for choice, reply in zip(questions, row, strict=False)} for row in replies]
        for index, pair in states.items():
            order = prompt.sequence  # any other event may come at any time, and be undone
            place = (order.index(index), len(order)) if index in order else (-1, len(order) + 1)
            findings[index] = find_change(pair, answers, frames, profile, _usual_frames(prompt), place)
        for index, p in read_handling(self._reader, video, prompt, states).items() if self._reader else ():
            findings[index] = findings[index].model_copy(update={"p": p, "reason": "The motion reader decided."})
        texts = [asked[index] for index in plain]
        if lists:
            evidence = self._stills.against_a_blank([row[len(questions) :] for row in replies], list(asked.values()))
            columns = dict(zip(asked, evidence.T, strict=True))
            findings |= {index: self._confirmed(asked[index], columns[index], frames, transcript) for index in plain}
        elif plain:
            find = self._in_video if self._fallback == "video" else self._as_captions
            findings.update(zip(plain, find(frames, texts, transcript), strict=True))
        return CheckResult(findings=findings, frames=tuple(frame.time or 0.0 for frame in frames))

    def sure_requests(self, video: Video, prompt: Prompt) -> list[Request]:
        frames = self.frames(video, prompt)
        asked, states, questions = self._plan(prompt, ruled_out(video, frames, prompt))
        choices = (*questions, *self._lists(asked, states))
        return [(frame, choices) for frame in frames if choices]

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        frames, (asked, states, questions) = self.frames(video, prompt), self._plan(prompt, {})
        sizes, plain = [frame.image.size for frame in frames], [text for at, text in asked.items() if at not in states]
        usages = [likely_usage(self.judge, sizes, questions * len(frames))] if questions else []
        if plain:
            usages += [likely_usage(self.judge, sizes, _questions(plain))] * 2  # the video, and a frozen copy
            usages.append(self._stills.likely_usage(frames, plain))
        return Usage.total(usages)

    def _plan(self, prompt: Prompt, decided: Collection[int]) -> tuple[dict[int, str], dict[int, States], list[Choice]]:
        """The events to judge, which are not the expression check's; their states; and the questions on those."""
        asked = {
            at: one.text for at, one in enumerate(prompt.events) if at not in decided and at not in prompt.expressions
        }
        states = {at: pair for at, pair in states_of(prompt).items() if at in asked}
        questions = (choice for pair in states.values() for choice, _ in state_questions(pair, self.judge.profile))
        return asked, states, list(dict.fromkeys(questions))

    def _lists(self, asked: dict[int, str], states: dict[int, States]) -> tuple[Choice, ...]:
        """The events as options, if some have no states and are to be looked for in single frames."""
        is_listed = asked.keys() - states.keys() and self._fallback == "stills" and not self.judge.profile.captions
        return option_lists(list(asked.values())) if is_listed else ()

    def _ask_each(
        self, frames: Sequence[Frame], choices: list[Choice], transcript: Transcript
    ) -> list[list[tuple[float, ...]]]:
        """For each frame, shown alone, each question's probabilities."""
        if not self.judge.profile.paid:
            return [self.judge.choose([frame], choices, transcript) if choices else [] for frame in frames]
        batcher = QuestionBatcher(self.judge, transcript)
        waiting = [[batcher.later(frame.image, choice) for choice in choices] for frame in frames]
        return [[tuple(answer().values()) for answer in row] for row in waiting]

    def _in_video(self, frames: Sequence[Frame], events: list[str], transcript: Transcript) -> list[Finding]:
        """Ask about the whole video. An act must also be likelier there than in a frozen copy."""
        chances = [yes for yes, _ in self.judge.choose(frames, _questions(events), transcript)]
        if max(chances) == 0:  # no threshold accepts any, so their times are not worth a request
            return [Finding(p=0)] * len(events)
        if acts := [at for at, event in enumerate(events) if not is_static(event)]:
            frozen = [replace(frame, image=frames[len(frames) // 2].image) for frame in frames]
            replies = self.judge.choose(frozen, _questions([events[at] for at in acts]), transcript)
            for at, (yes, no) in zip(acts, replies, strict=True):
                ours, theirs = (chances[at] + TINY) * (no + TINY), (1 - chances[at] + TINY) * (yes + TINY)
                chances[at] = min(chances[at], ours / (ours + theirs))
        # A hosted judge may give only its answer, which says nothing of when the events that it never picks happen.
        return [
            Finding(p=p) if not self.judge.profile.exact and over_time.max() <= 0 else _timed(p, over_time, frames)
            for p, over_time in zip(chances, self._stills.chosen(frames, events, transcript).T, strict=True)
        ]

    def _as_captions(self, frames: Sequence[Frame], events: list[str], transcript: Transcript) -> list[Finding]:
        evidence = self._stills.as_captions(frames, events, transcript)
        return [_timed(float(expit(_mean_odds(over_time))), over_time, frames) for over_time in evidence.T]

    def _confirmed(self, event: str, over_time: Evidence, frames: Sequence[Frame], transcript: Transcript) -> Finding:
        """A finding from single frames. Some option wins in any video, so its best frame must also get a yes."""
        if (p := float(expit(_mean_odds(over_time) - _EVEN))) > 0.5:
            question = Choice(f'Does this picture show "{event}"?')
            p = min(p, self.judge.choose([frames[int(over_time.argmax())]], [question], transcript)[0][0])
        return _timed(p, over_time, frames)


def _usual_frames(prompt: Prompt) -> int:
    actions = sum(prompt.events[index].kind == "action" for index in prompt.sequence)
    return min(max(_FEWEST_FRAMES, math.ceil(_FRAMES_AN_EVENT * actions)), _MOST_FRAMES)


def _mean_odds(over_time: Evidence) -> float:
    """The log of the mean odds, since the best of many frames looks good by chance."""
    return float(logsumexp(over_time) - math.log(len(over_time)))


def _questions(events: Sequence[str]) -> list[Choice]:
    return [Choice(f'Does this video show "{event}"?') for event in events]


def _timed(p: float, over_time: Evidence, frames: Sequence[Frame]) -> Finding:
    """A finding that spans the event's best frame and the neighbours with at least half its odds."""
    strong = over_time >= over_time.max() - math.log(2)
    first = last = int(over_time.argmax())
    while first > 0 and strong[first - 1]:
        first -= 1
    while last + 1 < len(frames) and strong[last + 1]:
        last += 1
    return Finding(p=p, start=frames[first].time or 0.0, end=frames[last].time or 0.0)
