"""Whether each event happens, from a judge's written reply."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from t2v_eval.checks.asking import not_empty
from t2v_eval.checks.base import Check
from t2v_eval.checks.motion import STILL, anything_moves
from t2v_eval.checks.written import findings
from t2v_eval.checks.written.complete_list import read_flags
from t2v_eval.checks.written.protocols import load_protocol
from t2v_eval.core.prompt import Prompt
from t2v_eval.core.record import Record
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Finding, Verdict
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Judge, Transcript
from t2v_eval.utils.settings import read_settings
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video


class _Settings(Record):
    frames: int | None = Field(None, ge=1)
    max_side: int | None = Field(None, ge=32)


SETTINGS = tuple(_Settings.model_fields)


class WrittenCheck(Check):
    name = "events"

    def __init__(self, judge: Judge, protocol: str, settings: dict[str, Any]) -> None:
        self._judge, self._protocol = judge, load_protocol(protocol)
        if judge.kind not in self._protocol.votes:
            raise InputError(f"The {protocol} protocol needs a judge that can write, and {judge.name} cannot.")
        self._describes_first = "describe" in self._protocol.requests
        self._given = read_settings(_Settings, settings, "--judge-set")
        self.protocol = f"{protocol}@{self._protocol.version}"
        self.default_votes = self._protocol.votes[judge.kind]
        self.settings = {"written": self.protocol, **self._given.as_dict()}

    def look(self, video: Video, prompt: Prompt) -> None:
        video.sample(self._sampling(prompt))

    def apply(self, video: Video, prompt: Prompt, verdict: Verdict, transcript: Transcript) -> Verdict:
        frames = video.sample(self._sampling(prompt))
        ask = self._describe_then_score if self._describes_first else self._judge_at_once
        is_still = self._protocol.actions_need_motion and not anything_moves(video, frames)
        ruled_out = [is_still and event.kind == "action" for event in prompt.events]
        said = (STILL,) * len(ruled_out) if all(ruled_out) else ask(frames, prompt, transcript)
        found = tuple(STILL if out else finding for out, finding in zip(ruled_out, said, strict=True))
        return verdict.model_copy(update={"findings": found, "frames": tuple(frame.time or 0.0 for frame in frames)})

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        sizes = [frame.image.size for frame in video.sample(self._sampling(prompt))]
        usages, earlier = [], ""
        for wording in self._protocol.requests.values():
            reply = wording.reply_tokens(len(prompt.events))
            usages.append(self._judge.estimate(sizes, wording.text + prompt.text + _numbered(prompt) + earlier, reply))
            earlier += "word" * reply  # the next request quotes this reply
        return Usage.total(usages)

    def _sampling(self, prompt: Prompt) -> Sampling:
        sampling = self._protocol.sampling[self._judge.kind]
        if self._given.max_side:
            sampling = replace(sampling, max_side=self._given.max_side, squeeze=None)
        if self._given.frames:
            return replace(sampling, count=self._given.frames, every=1, at_least=1)
        samples = min(math.ceil(len(prompt.events) / self._protocol.events_per_sample), self._protocol.most_samples)
        return replace(sampling, count=sampling.count * max(samples, 1))

    def _judge_at_once(self, frames: Sequence[Frame], prompt: Prompt, transcript: Transcript) -> tuple[Finding, ...]:
        events, last = len(prompt.events), frames[-1].time or 0.0
        text = self._protocol.requests["judge"].text.format(
            count=len(frames),
            first=f"{frames[0].time or 0:.2f}",
            last=f"{last:.2f}",
            prompt=prompt.text,
            events=_numbered(prompt),
            keys=", ".join(f'"{key}"' for key in findings.keys(events)),
        )
        return self._judge.write(
            frames,
            text,
            transcript,
            parse=lambda reply: findings.read_findings(reply, events, last),
            schema=findings.schema(events),
            temperature=self._protocol.temperature(transcript.vote),
        )

    def _describe_then_score(
        self, frames: Sequence[Frame], prompt: Prompt, transcript: Transcript
    ) -> tuple[Finding, ...]:
        untimed = [replace(frame, time=None) for frame in frames]  # the published judges saw no timestamps
        requests, events = self._protocol.requests, len(prompt.events)
        temperature = self._protocol.temperature(transcript.vote)
        description = self._judge.write(
            untimed, requests["describe"].text, transcript, parse=not_empty, temperature=temperature
        )
        text = requests["score"].text.format(
            description=description,
            prompt=prompt.text,
            count=events,
            events=_numbered(prompt),
            flags=", ".join(f"<flag {number}>" for number in range(1, events + 1)),
        )
        flags = self._judge.write(
            untimed, text, transcript, parse=lambda reply: read_flags(reply, events), temperature=temperature
        )
        return tuple(Finding(p=flag) for flag in flags)


def _numbered(prompt: Prompt) -> str:
    return "\n".join(f"{number}. {' '.join(event.text.split())}" for number, event in enumerate(prompt.events, 1))
