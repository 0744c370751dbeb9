"""Whether and when each event happens, from a judge's probabilities."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import Field
from scipy.special import expit, logsumexp

from t2v_eval.checks.asking import likely_usage
from t2v_eval.checks.base import ProtocolCheck
from t2v_eval.checks.motion import STILL, anything_moves
from t2v_eval.checks.stills import Evidence, Stills
from t2v_eval.core import CheckResult, Finding, Prompt, Record, Usage
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Choice, Transcript
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

_SIDE = 512
_FEWEST_FRAMES, _FRAMES_AN_EVENT, _MOST_FRAMES = 7, 1.5, 48
_EVEN = 0.75  # the evidence at which the small judge's misses and false yeses balance; see docs/accuracy.md


class Settings(Record):
    frames: int | None = Field(None, ge=1, le=256)
    method: Literal["stills", "video"] | None = None
    fast: bool = False


class EventCheck(ProtocolCheck):
    Settings = Settings
    protocol = "choices@1"

    def setup(self) -> None:
        profile, own = self.judge.profile, self.options
        if not profile.video and own.method == "video":
            raise InputError(f"{self.judge.name} sees one frame at a time. Leave out --judge-set method=video.")
        if profile.paid and own.method == "stills":
            raise InputError("--judge-set method=stills would pay for a request per frame. Use it with an hf: judge.")
        self._stills = Stills(self.judge)
        self.settings["method"] = self._method = own.method or profile.event_method

    def frames(self, video: Video, prompt: Prompt) -> tuple[Frame, ...]:
        actions = sum(event.kind == "action" for event in prompt.events)
        count = min(max(_FEWEST_FRAMES, math.ceil(_FRAMES_AN_EVENT * actions)), _MOST_FRAMES)
        frames = video.sample(Sampling(self.options.frames or count, max_side=_SIDE))
        return frames[1::2] if self.options.fast and len(frames) > 1 else frames  # the very first and last show least

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        frames = self.frames(video, prompt)
        findings = {index: STILL for index, event in enumerate(prompt.events) if event.kind == "action"}
        if asked := _asked(prompt, anything_moves(video, frames)):
            findings.update(zip(asked, self._find(frames, list(asked.values()), transcript), strict=True))
        return CheckResult(findings=findings, frames=tuple(frame.time or 0.0 for frame in frames))

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if not (events := list(_asked(prompt, moves=True).values())):
            return Usage()
        frames = self.frames(video, prompt)
        whole = likely_usage(self.judge, [frame.image.size for frame in frames], _questions(events))
        return whole + self._stills.likely_usage(frames, events)

    def _find(self, frames: Sequence[Frame], events: list[str], transcript: Transcript) -> list[Finding]:
        if self._method == "video":
            chances = [yes for yes, _ in self.judge.choose(frames, _questions(events), transcript)]
            if max(chances) == 0:  # no threshold accepts any, so their times are not worth a request
                return [Finding(p=0)] * len(events)
            evidence = self._stills.chosen(frames, events, transcript)
        elif self.judge.profile.captions:
            evidence = self._stills.as_captions(frames, events, transcript)
            chances = expit(evidence.max(axis=0)).tolist()
        else:
            evidence = self._stills.against_a_blank(frames, events, transcript)
            chances = [
                self._confirmed(event, over_time, frames, transcript)
                for event, over_time in zip(events, evidence.T, strict=True)
            ]
        # A hosted judge may give only its answer, which says nothing of when the events that it never picks happen.
        return [
            Finding(p=p) if not self.judge.profile.exact and over_time.max() <= 0 else _timed(p, over_time, frames)
            for p, over_time in zip(chances, evidence.T, strict=True)
        ]

    def _confirmed(self, event: str, over_time: Evidence, frames: Sequence[Frame], transcript: Transcript) -> float:
        """The probability of an event, from its mean odds, since the best of many frames looks good by chance.

        Some option wins even in an unrelated video, so an event that passes has to be recognised in its best frame.
        """
        p = float(expit(logsumexp(over_time) - math.log(len(frames)) - _EVEN))
        if p <= 0.5:
            return p
        question = Choice(f'Does this picture show "{event}"?')
        return min(p, self.judge.choose([frames[int(over_time.argmax())]], [question], transcript)[0][0])


def _asked(prompt: Prompt, moves: bool) -> dict[int, str]:
    """The events to put to the judge. Those with an emotion are the expression check's."""
    return {
        index: event.text
        for index, event in enumerate(prompt.events)
        if (moves if event.kind == "action" else not event.emotion)
    }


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
