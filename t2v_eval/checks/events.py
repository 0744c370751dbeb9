"""Whether and when each event happens, from a judge's probabilities."""

import math
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field
from scipy.special import expit, logsumexp

from t2v_eval.checks.asking import likely_usage
from t2v_eval.checks.base import Check
from t2v_eval.checks.motion import STILL, anything_moves
from t2v_eval.checks.priors import is_known_to_lean
from t2v_eval.checks.stills import Evidence, Stills
from t2v_eval.core.prompt import Prompt
from t2v_eval.core.record import Record
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Finding, Verdict
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.utils.settings import read_settings
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

VERSION = 1  # raise it with any change here, in stills.py or in motion.py that can move a finding

_SIDE = 512
_FEWEST_FRAMES, _FRAMES_AN_EVENT, _MOST_FRAMES = 7, 1.5, 48
_EVEN = 0.75  # the evidence at which the small judge's misses and false yeses balance; see docs/accuracy.md


class Settings(Record):
    frames: int | None = Field(None, ge=1, le=256)
    method: Literal["stills", "video"] | None = None
    fast: bool = False


SETTINGS = tuple(Settings.model_fields)


class EventCheck(Check):
    name = "events"

    def __init__(self, judge: Judge, settings: dict[str, Any]) -> None:
        own = read_settings(Settings, settings, "--judge-set")
        if judge.kind == "clip" and own.method == "video":
            raise InputError("A clip: judge sees one frame at a time. Leave out --judge-set method=video.")
        if judge.kind == "hosted" and own.method == "stills":
            raise InputError("--judge-set method=stills would pay for a request per frame. Use it with an hf: judge.")
        self._judge, self._stills, self._count, self._fast = judge, Stills(judge), own.frames, own.fast
        small = judge.kind == "clip" or is_known_to_lean(judge)  # which says yes to almost any whole video
        self._method = own.method or ("stills" if small else "video")
        self.settings = {"version": VERSION, "method": self._method, "frames": self._count, "fast": self._fast}

    def look(self, video: Video, prompt: Prompt) -> None:
        self._frames(video, prompt)

    def apply(self, video: Video, prompt: Prompt, verdict: Verdict, transcript: Transcript) -> Verdict:
        frames = self._frames(video, prompt)
        findings = [STILL if event.kind == "action" else Finding(p=0) for event in prompt.events]
        if asked := _asked(prompt, anything_moves(video, frames)):
            for index, finding in zip(asked, self._find(frames, list(asked.values()), transcript), strict=True):
                findings[index] = finding
        return verdict.model_copy(update={"findings": tuple(findings), "frames": tuple(f.time or 0.0 for f in frames)})

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if self._judge.kind != "hosted" or not (events := list(_asked(prompt, moves=True).values())):
            return Usage()
        frames = self._frames(video, prompt)
        whole = likely_usage(self._judge, [frame.image.size for frame in frames], _questions(events))
        return whole + self._stills.likely_usage(frames, events)

    def _frames(self, video: Video, prompt: Prompt) -> tuple[Frame, ...]:
        actions = sum(event.kind == "action" for event in prompt.events)
        count = min(max(_FEWEST_FRAMES, math.ceil(_FRAMES_AN_EVENT * actions)), _MOST_FRAMES)
        frames = video.sample(Sampling(self._count or count, max_side=_SIDE))
        return frames[1::2] if self._fast and len(frames) > 1 else frames  # the very first and last show least

    def _find(self, frames: Sequence[Frame], events: list[str], transcript: Transcript) -> list[Finding]:
        if self._method == "video":
            chances = [yes for yes, _ in self._judge.choose(frames, _questions(events), transcript)]
            if max(chances) == 0:  # no threshold accepts any, so their times are not worth a request
                return [Finding(p=0)] * len(events)
            evidence = self._stills.chosen(frames, events, transcript)
        elif self._judge.kind == "clip":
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
            Finding(p=p) if self._judge.kind == "hosted" and over_time.max() <= 0 else _timed(p, over_time, frames)
            for p, over_time in zip(chances, evidence.T, strict=True)
        ]

    def _confirmed(self, event: str, over_time: Evidence, frames: Sequence[Frame], transcript: Transcript) -> float:
        """The odds are averaged, since the best of many frames looks good by chance.

        Some option wins even in an unrelated video, so an event that passes has to be recognised in its best frame.
        """
        p = float(expit(logsumexp(over_time) - math.log(len(frames)) - _EVEN))
        if p <= 0.5:
            return p
        question = Choice(f'Does this picture show "{event}"?')
        return min(p, self._judge.choose([frames[int(over_time.argmax())]], [question], transcript)[0][0])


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
    """The event lasts from its best frame over the neighbours that have at least half its odds."""
    strong = over_time >= over_time.max() - math.log(2)
    first = last = int(over_time.argmax())
    while first > 0 and strong[first - 1]:
        first -= 1
    while last + 1 < len(frames) and strong[last + 1]:
        last += 1
    return Finding(p=p, start=frames[first].time or 0.0, end=frames[last].time or 0.0)
