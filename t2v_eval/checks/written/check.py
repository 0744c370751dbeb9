"""The `written` and `storyeval` protocols: whether each event happens, from a judge's written reply."""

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
    """The text of one request of a protocol, and the typical length of its reply."""

    text: str
    output_tokens: int = 0  # typical lengths of the reply, for estimates
    output_tokens_per_event: int = 0

    def reply_tokens(self, events: int) -> int:
        return self.output_tokens + self.output_tokens_per_event * events


class Protocol(Record):
    """A written protocol, as read from its TOML file: votes, frame sampling, temperatures and requests."""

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


class _FrameSettings(Record):
    frames: int | None = Field(None, ge=1)
    max_side: int | None = Field(None, ge=32)


class _WrittenSettings(_FrameSettings):
    as_video: bool = True


class WrittenCheck(ProtocolCheck):
    """Shows the judge the frames and the list of events, and has it write a JSON verdict on each."""

    Settings: type[Record] = _WrittenSettings
    repeats = True
    wording = "default"  # the name of its file

    def setup(self) -> None:
        """Load the protocol's file, and decide whether the frames go to the judge as pictures or as one video."""
        if not self.judge.profile.writes:
            raise InputError(f"{self.judge.name} cannot write, which this protocol needs. Leave out --protocol.")
        self._protocol, self._tier = load_protocol(self.wording), "paid" if self.judge.profile.paid else "free"
        self.protocol = f"{self._protocol.name}@{self._protocol.version}"
        self.default_votes = self._protocol.votes[self._tier]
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
        """Sample the frames to show: as many as the user set, or else more for a story with more events."""
        sampling = self._protocol.sampling[self._tier]
        if self.options.max_side:
            sampling = replace(sampling, max_side=self.options.max_side, squeeze=None)
        if self.options.frames:
            return video.sample(replace(sampling, count=self.options.frames, every=1, at_least=1))
        events = len(self._events_to_ask(prompt).events)
        samples = min(math.ceil(events / self._protocol.events_per_sample), self._protocol.most_samples)
        count = sampling.count * max(samples, 1)
        return video.sample(replace(sampling, count=min(count, self._video_frames or count)))

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        """Return a finding for each event. The judge is not asked if a still or blank video rules them all out."""
        frames, listed = self.frames(video, prompt), self._events_to_ask(prompt)
        transcript.follows_up = len(self._protocol.requests) > 1
        transcript.needs_whole_replies = True
        transcript.reply_tokens = max(
            wording.reply_tokens(len(listed.events)) for wording in self._protocol.requests.values()
        )
        decided = ruled_out(video, frames, prompt, listed.events) if self._protocol.actions_need_motion else {}
        if len(decided) < len(listed.events):
            decided = dict(enumerate(self._ask(frames, prompt, transcript))) | decided
        return CheckResult(findings=listed.by_story_index(decided), frames=tuple(frame.time or 0.0 for frame in frames))

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if not (events := self._events_to_ask(prompt).events):
            return Usage()
        sizes = [frame.image.size for frame in self.frames(video, prompt)]
        usages, quoted_replies = [], ""
        estimate = self.judge.estimate_video if self._video_frames else self.judge.estimate
        for wording in self._protocol.requests.values():
            reply_tokens = wording.reply_tokens(len(events))
            text = wording.text.replace("{prompt}", prompt.text) + _numbered_list(events) + quoted_replies
            usages.append(estimate(sizes, text, reply_tokens))
            quoted_replies += "word" * reply_tokens  # a token a word, since the next request quotes this reply
        return Usage.total(usages)

    def _events_to_ask(self, prompt: Prompt) -> BlindList:
        return blind_list(prompt)

    def _ask(self, frames: Sequence[Frame], prompt: Prompt, transcript: Transcript) -> tuple[Finding, ...]:
        """Ask about all listed events in one request, and return their findings in the list's order."""
        listed = self._events_to_ask(prompt).events
        event_count, last_time = len(listed), frames[-1].time or 0.0
        text = self._protocol.requests["judge"].text.format(
            count=len(frames),
            times=", ".join(f"{frame.time or 0:.2f}" for frame in frames),
            first=f"{frames[0].time or 0:.2f}",
            last=f"{last_time:.2f}",
            events=_numbered_list(listed, with_states=True),
            keys=", ".join(f'"{key}"' for key in findings.event_keys(event_count)),
        )
        return self.judge.write(
            VideoFrames(frames) if self._video_frames else frames,
            text,
            transcript,
            parse=lambda reply: findings.read_findings(reply, event_count, last_time),
            schema=findings.reply_schema(event_count),
            temperature=self._protocol.temperature(transcript.vote),
        )


class StoryEvalCheck(WrittenCheck):
    """Has the judge describe the video, and then flag each event."""

    Settings = _FrameSettings
    wording = "storyeval"
    reads_faces = True

    def _events_to_ask(self, prompt: Prompt) -> BlindList:
        """The story's own events in its own order, as the published protocol has them."""
        return BlindList(list(prompt.events), list(range(len(prompt.events))))

    def _ask(self, frames: Sequence[Frame], prompt: Prompt, transcript: Transcript) -> tuple[Finding, ...]:
        """Have the judge describe the frames, and then give a 0 or 1 for each event in a second request."""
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
            events=_numbered_list(prompt.events),
            flags=", ".join(f"<flag {number}>" for number in range(1, events + 1)),
        )
        flags = self.judge.write(
            untimed, text, transcript, parse=lambda reply: read_flags(reply, events), temperature=temperature
        )
        return tuple(Finding(p=flag) for flag in flags)


def _numbered_list(events: Sequence[Event], with_states: bool = False) -> str:
    """Return the events as numbered lines, each followed by its states before and after if those are asked for."""
    lines = []
    for number, event in enumerate(events, 1):
        lines.append(f"{number}. {event.text}")
        if with_states and event.before and event.after:
            lines.append(f"Before: {event.before}. After: {event.after}.")
    return "\n".join(" ".join(line.split()) for line in lines)
