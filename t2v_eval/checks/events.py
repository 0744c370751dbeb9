"""Whether and when each event happens, from a judge's probabilities of yes and no."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import expit, logsumexp

from t2v_eval.checks.asking import BlindList, QuestionBatcher, blind_list, likely_usage, log_odds
from t2v_eval.checks.base import ProtocolCheck
from t2v_eval.checks.change import find_change, state_questions
from t2v_eval.checks.motion import ruled_out
from t2v_eval.core import CheckResult, Event, Finding, Prompt, Record, Usage
from t2v_eval.english.statives import without_link
from t2v_eval.judges.base import Choice, Request, Transcript
from t2v_eval.staging.states import States, states_of
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

LogOdds = NDArray[np.float64]  # one for each frame

_SIDE = 512
_FEWEST_FRAMES, _MOST_FRAMES = 5, 48


class EventSettings(Record):
    frames: int | None = Field(None, ge=1, le=256)


class EventCheck(ProtocolCheck):
    Settings = EventSettings
    protocol = "choices@3"

    def setup(self) -> None:
        self.settings["fast"] = False  # not a setting, but part of the key of stored verdicts

    def frames(self, video: Video, prompt: Prompt) -> tuple[Frame, ...]:
        return video.sample(Sampling(self.options.frames or _usual_frames(prompt), max_side=_SIDE))

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        frames, listed = self.frames(video, prompt), blind_list(prompt)
        findings = ruled_out(video, frames, prompt, listed.events)
        asked = _open_events(listed, findings)
        answers = self._ask_each(frames, self._frame_questions(asked.values()), transcript)
        in_video = self._ask_all(frames, asked, transcript)
        for place, event in asked.items():
            over_time = log_odds([answer[self._about_frame(event)] for answer in answers])
            finding = self._timed(self._chance(over_time, in_video.get(place)), over_time, frames)
            if states := self._states(event):
                position = _position_in_story(prompt, listed.indices[place])
                bins = _usual_frames(prompt)
                finding = find_change(states, answers, frames, self.judge.profile, bins, position, finding.p)
            findings[place] = finding
        return CheckResult(findings=listed.own(findings), frames=tuple(frame.time or 0.0 for frame in frames))

    def sure_requests(self, video: Video, prompt: Prompt) -> list[Request]:
        frames, listed = self.frames(video, prompt), blind_list(prompt)
        asked = _open_events(listed, ruled_out(video, frames, prompt, listed.events))
        choices = tuple(self._frame_questions(asked.values()))
        return [(frame, choices) for frame in frames if choices]

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if not (events := blind_list(prompt).events):
            return Usage()
        sizes = [frame.image.size for frame in self.frames(video, prompt)]
        usage = likely_usage(self.judge, sizes, self._frame_questions(events) * len(sizes))
        return usage + likely_usage(self.judge, sizes, list(map(_about_video, events)))

    def _states(self, event: Event) -> States | None:
        """A judge that can keep to the written protocol gets only the states that the user wrote."""
        return states_of(event) if event.before or self.judge.profile.protocol == "choices" else None

    def _about_frame(self, event: Event) -> Choice:
        text = without_link(event.text)
        if self.judge.profile.captions:
            return Choice(text[:1].lower() + text[1:])
        return Choice(f'Does this picture show "{text}"?')

    def _frame_questions(self, events: Collection[Event]) -> list[Choice]:
        questions = [self._about_frame(event) for event in events]
        for states in filter(None, map(self._states, events)):
            questions += [choice for choice, _ in state_questions(states, self.judge.profile)]
        return list(dict.fromkeys(questions))

    def _ask_each(
        self, frames: Sequence[Frame], choices: list[Choice], transcript: Transcript
    ) -> list[dict[Choice, float]]:
        """For each frame, shown alone, the probability of each question's first option."""
        if not choices:
            return []
        if self.judge.profile.paid:
            batcher = QuestionBatcher(self.judge, transcript)
            waiting = [{choice: batcher.later(frame.image, choice) for choice in choices} for frame in frames]
            return [{choice: answer()[choice.options[0]] for choice, answer in row.items()} for row in waiting]
        replies = [self.judge.choose([frame], choices, transcript) for frame in frames]
        return [{choice: reply[0] for choice, reply in zip(choices, row, strict=True)} for row in replies]

    def _ask_all(self, frames: Sequence[Frame], events: dict[int, Event], transcript: Transcript) -> dict[int, float]:
        """Each event's probability with all the frames shown together, if the judge can take them so."""
        if not (events and self.judge.profile.video):
            return {}
        replies = self.judge.choose(frames, list(map(_about_video, events.values())), transcript)
        return {place: reply[0] for place, reply in zip(events, replies, strict=True)}

    def _chance(self, over_time: LogOdds, in_video: float | None) -> float:
        profile = self.judge.profile
        if in_video is None:  # the mean odds, since the best of many frames looks good by chance
            return float(expit(logsumexp(over_time) - math.log(len(over_time))))
        if not (profile.rise_weight or profile.yes_bias):
            return in_video
        # Props are there from the start, so an act that happens makes a later part look more like it than the first.
        first, *later = (part.mean() for part in np.array_split(over_time, min(_FEWEST_FRAMES, len(over_time))))
        rise = max(later, default=first) - first
        return float(expit(log_odds([in_video])[0] + profile.rise_weight * rise - profile.yes_bias))

    def _timed(self, p: float, over_time: LogOdds, frames: Sequence[Frame]) -> Finding:
        """A finding that spans the event's best frame and the neighbours with at least half its odds."""
        if not self.judge.profile.exact and over_time.max() <= 0:  # a bare no to every frame says nothing of when
            return Finding(p=p)
        strong = over_time >= over_time.max() - math.log(2)
        first = last = int(over_time.argmax())
        while first > 0 and strong[first - 1]:
            first -= 1
        while last + 1 < len(frames) and strong[last + 1]:
            last += 1
        return Finding(p=p, start=frames[first].time or 0.0, end=frames[last].time or 0.0)


def _open_events(listed: BlindList, decided: Collection[int]) -> dict[int, Event]:
    return {place: event for place, event in enumerate(listed.events) if place not in decided}


def _usual_frames(prompt: Prompt) -> int:
    return min(max(_FEWEST_FRAMES, len(blind_list(prompt).events) + 1), _MOST_FRAMES)


def _position_in_story(prompt: Prompt, index: int | None) -> tuple[int, int]:
    """An event's place among those that follow one another, and their number. Any other may come at any time."""
    order = prompt.sequence
    return (order.index(index), len(order)) if index in order else (-1, len(order) + 1)


def _about_video(event: Event) -> Choice:
    return Choice(f'Does this video show "{without_link(event.text)}"?')
