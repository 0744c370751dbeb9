"""Whether each event happens, from a judge's written reply."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files

from pydantic import Field

from t2v_eval.checks.asking import BlindList, blind_list, not_empty
from t2v_eval.checks.base import ProtocolCheck
from t2v_eval.checks.motion import ruled_out
from t2v_eval.checks.written import findings
from t2v_eval.checks.written.complete_list import read_flags
from t2v_eval.core import CheckResult, Event, Finding, Prompt, Record, Usage
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Transcript
from t2v_eval.video.frame import Frame, Sampling, VideoFrames
from t2v_eval.video.reader import Video


class Wording(Record):
    text: str
    output_tokens: int = 0  # typical lengths of the reply, for estimates
    output_tokens_per_event: int = 0

    def reply_tokens(self, events: int) -> int:
        return self.output_tokens + self.output_tokens_per_event * events


class Protocol(Record):
    name: str
    version: int
    votes: dict[str, int]  # for a paid judge and for a free one
    sampling: dict[str, Sampling]  # likewise
    events_per_sample: int = 1
    most_samples: int = 1
    actions_need_motion: bool = False
    temperatures: tuple[float, ...]  # by vote; the last one serves the rest
    requests: dict[str, Wording]

    def temperature(self, vote: int) -> float:
        return self.temperatures[min(vote, len(self.temperatures) - 1)]


def load_protocol(name: str) -> Protocol:
    return Protocol(**tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8")))


class _Settings(Record):
    frames: int | None = Field(None, ge=1)
    max_side: int | None = Field(None, ge=32)


class _OwnSettings(_Settings):
    as_video: bool = True


class WrittenCheck(ProtocolCheck):
    Settings: type[Record] = _OwnSettings
    repeats = True
    wording = "default"  # the name of its file

    def setup(self) -> None:
        if not self.judge.profile.writes:
            raise InputError(f"{self.judge.name} cannot write, which this protocol needs. Leave out --protocol.")
        self._protocol, self._cost = load_protocol(self.wording), "paid" if self.judge.profile.paid else "free"
        self.protocol = f"{self._protocol.name}@{self._protocol.version}"
        self.default_votes = self._protocol.votes[self._cost]
        self.settings = {
            "written": self.protocol,
            **self.options.model_dump(include={"frames", "max_side"}, exclude_none=True),
            **self.judge.writing,
        }
        self._video_frames = self.judge.profile.video_frames if getattr(self.options, "as_video", False) else 0
        if self._video_frames:
            self.settings["as_video"] = True
            if (self.options.frames or 0) > self._video_frames:
                raise InputError(
                    f"This server takes {self._video_frames} frames as video. Lower frames, or set as_video=false."
                )

    def frames(self, video: Video, prompt: Prompt) -> tuple[Frame, ...]:
        sampling = self._protocol.sampling[self._cost]
        if self.options.max_side:
            sampling = replace(sampling, max_side=self.options.max_side, squeeze=None)
        if self.options.frames:
            return video.sample(replace(sampling, count=self.options.frames, every=1, at_least=1))
        events = len(self._listed(prompt).events)
        samples = min(math.ceil(events / self._protocol.events_per_sample), self._protocol.most_samples)
        count = sampling.count * max(samples, 1)
        return video.sample(replace(sampling, count=min(count, self._video_frames or count)))

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        frames, listed = self.frames(video, prompt), self._listed(prompt)
        transcript.follows_up, transcript.needs_whole_replies = len(self._protocol.requests) > 1, True
        transcript.reply_tokens = max(one.reply_tokens(len(listed.events)) for one in self._protocol.requests.values())
        found = ruled_out(video, frames, prompt, listed.events) if self._protocol.actions_need_motion else {}
        if len(found) < len(listed.events):
            found = dict(enumerate(self._ask(frames, prompt, transcript))) | found
        return CheckResult(findings=listed.own(found), frames=tuple(frame.time or 0.0 for frame in frames))

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if not (events := self._listed(prompt).events):
            return Usage()
        sizes = [frame.image.size for frame in self.frames(video, prompt)]
        usages, earlier = [], ""
        estimate = self.judge.estimate_video if self._video_frames else self.judge.estimate
        for wording in self._protocol.requests.values():
            reply = wording.reply_tokens(len(events))
            text = wording.text.replace("{prompt}", prompt.text) + _numbered(events) + earlier
            usages.append(estimate(sizes, text, reply))
            earlier += "word" * reply  # the next request quotes this reply
        return Usage.total(usages)

    def _listed(self, prompt: Prompt) -> BlindList:
        return blind_list(prompt)

    def _ask(self, frames: Sequence[Frame], prompt: Prompt, transcript: Transcript) -> tuple[Finding, ...]:
        listed = self._listed(prompt).events
        events, last = len(listed), frames[-1].time or 0.0
        text = self._protocol.requests["judge"].text.format(
            count=len(frames),
            times=", ".join(f"{frame.time or 0:.2f}" for frame in frames),
            first=f"{frames[0].time or 0:.2f}",
            last=f"{last:.2f}",
            events=_numbered(listed, with_states=True),
            keys=", ".join(f'"{key}"' for key in findings.keys(events)),
        )
        return self.judge.write(
            VideoFrames(frames) if self._video_frames else frames,
            text,
            transcript,
            parse=lambda reply: findings.read_findings(reply, events, last),
            schema=findings.schema(events),
            temperature=self._protocol.temperature(transcript.vote),
        )


class StoryEvalCheck(WrittenCheck):
    """Has the judge describe the video, and then flag each event."""

    Settings = _Settings
    wording = "storyeval"
    reads_faces = True

    def _listed(self, prompt: Prompt) -> BlindList:
        """The story's own events in its own order, as the published protocol has them."""
        return BlindList(list(prompt.events), list(range(len(prompt.events))))

    def _ask(self, frames: Sequence[Frame], prompt: Prompt, transcript: Transcript) -> tuple[Finding, ...]:
        untimed = [replace(frame, time=None) for frame in frames]  # the published judges saw no timestamps
        requests, events = self._protocol.requests, len(prompt.events)
        temperature = self._protocol.temperature(transcript.vote)
        description = self.judge.write(
            untimed, requests["describe"].text, transcript, parse=not_empty, temperature=temperature
        )
        text = requests["score"].text.format(
            description=description,
            prompt=prompt.text,
            count=events,
            events=_numbered(prompt.events),
            flags=", ".join(f"<flag {number}>" for number in range(1, events + 1)),
        )
        flags = self.judge.write(
            untimed, text, transcript, parse=lambda reply: read_flags(reply, events), temperature=temperature
        )
        return tuple(Finding(p=flag) for flag in flags)


def _numbered(events: Sequence[Event], with_states: bool = False) -> str:
    lines = []
    for number, event in enumerate(events, 1):
        lines.append(f"{number}. {event.text}")
        if with_states and event.before and event.after:
            lines.append(f"Before: {event.before}. After: {event.after}.")
    return "\n".join(" ".join(line.split()) for line in lines)
