"""The `choices` protocol: whether and when each event happens, from a judge's probabilities of yes and no."""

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
from t2v_eval.english.statives import without_sequence_words
from t2v_eval.judges.base import Choice, Request, Transcript
from t2v_eval.staging.states import States, states_of
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

LogOdds = NDArray[np.float64]  # one for each frame

_MAX_SIDE = 512
_FEWEST_FRAMES, _MOST_FRAMES = 5, 48


class EventSettings(Record):
    frames: int | None = Field(None, ge=1, le=256)


class EventCheck(ProtocolCheck):
    """Asks about each event in every frame alone and in all frames together, and about its states if it has any."""

    Settings = EventSettings
    protocol = "choices@3"

    def setup(self) -> None:
        self.settings["fast"] = False  # not a setting, but part of the key of stored verdicts

    def frames(self, video: Video, prompt: Prompt) -> tuple[Frame, ...]:
        return video.sample(Sampling(self.options.frames or _default_frame_count(prompt), max_side=_MAX_SIDE))

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        """Return each event's probability and time. Events that a still or blank video rules out are not asked."""
        frames, listed = self.frames(video, prompt), blind_list(prompt)
        findings = ruled_out(video, frames, prompt, listed.events)
        undecided = _undecided_events(listed, findings)
        frame_answers = self._ask_each_frame(frames, self._all_frame_questions(undecided.values()), transcript)
        video_answers = self._ask_whole_video(frames, undecided, transcript)
        for position, event in undecided.items():
            frame_log_odds = log_odds([answers[self._frame_question(event)] for answers in frame_answers])
            p = self._event_probability(frame_log_odds, video_answers.get(position))
            if states := self._states(event):
                in_story = _position_in_story(prompt, listed.indices[position])
                bins = _default_frame_count(prompt)
                findings[position] = find_change(states, frame_answers, frames, self.judge.profile, bins, in_story, p)
            else:
                findings[position] = self._timed_finding(p, frame_log_odds, frames)
        return CheckResult(
            findings=listed.by_story_index(findings), frames=tuple(frame.time or 0.0 for frame in frames)
        )

    def sure_requests(self, video: Video, prompt: Prompt) -> list[Request]:
        frames, listed = self.frames(video, prompt), blind_list(prompt)
        asked = _undecided_events(listed, ruled_out(video, frames, prompt, listed.events))
        choices = tuple(self._all_frame_questions(asked.values()))
        return [(frame, choices) for frame in frames if choices]

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        if not (events := blind_list(prompt).events):
            return Usage()
        sizes = [frame.image.size for frame in self.frames(video, prompt)]
        usage = likely_usage(self.judge, sizes, self._all_frame_questions(events) * len(sizes))
        return usage + likely_usage(self.judge, sizes, list(map(_video_question, events)))

    def _states(self, event: Event) -> States | None:
        """Return the event's states before and after, if any.

        A judge whose usual protocol is `written` gets only the states that the user wrote, and none derived by rules.
        """
        return states_of(event) if event.before or self.judge.profile.protocol == "choices" else None

    def _frame_question(self, event: Event) -> Choice:
        """Return the yes/no question, or the caption, that tests for the event in a single frame."""
        text = without_sequence_words(event.text)
        if self.judge.profile.captions:
            return Choice(text[:1].lower() + text[1:])
        return Choice(f'Does this picture show "{text}"?')

    def _all_frame_questions(self, events: Collection[Event]) -> list[Choice]:
        """Return the distinct questions that each frame is asked: about the events, and about their states."""
        questions = [self._frame_question(event) for event in events]
        for states in filter(None, map(self._states, events)):
            questions += [choice for choice, _ in state_questions(states, self.judge.profile)]
        return list(dict.fromkeys(questions))

    def _ask_each_frame(
        self, frames: Sequence[Frame], choices: list[Choice], transcript: Transcript
    ) -> list[dict[Choice, float]]:
        """Ask about each frame alone. Return, for each, the probability of every question's first option."""
        if not choices:
            return []
        if self.judge.profile.paid:
            batcher = QuestionBatcher(self.judge, transcript)
            waiting = [{choice: batcher.enqueue(frame.image, choice) for choice in choices} for frame in frames]
            return [{choice: answer()[choice.options[0]] for choice, answer in row.items()} for row in waiting]
        replies = [self.judge.choose([frame], choices, transcript) for frame in frames]
        return [{choice: reply[0] for choice, reply in zip(choices, row, strict=True)} for row in replies]

    def _ask_whole_video(
        self, frames: Sequence[Frame], events: dict[int, Event], transcript: Transcript
    ) -> dict[int, float]:
        """Return each event's probability with all frames shown together, or {} if the judge cannot do that."""
        if not (events and self.judge.profile.video):
            return {}
        replies = self.judge.choose(frames, list(map(_video_question, events.values())), transcript)
        return {position: reply[0] for position, reply in zip(events, replies, strict=True)}

    def _event_probability(self, frame_log_odds: LogOdds, p_whole_video: float | None) -> float:
        """Combine the answers on single frames and on the whole video into the event's probability."""
        profile = self.judge.profile
        if p_whole_video is None:  # the mean odds, since the best of many frames looks good by chance
            return float(expit(logsumexp(frame_log_odds) - math.log(len(frame_log_odds))))
        if not (profile.rise_weight or profile.yes_bias):
            return p_whole_video
        # Props are there from the start, so an act that happens makes a later part look more like it than the first.
        first, *later = (
            part.mean() for part in np.array_split(frame_log_odds, min(_FEWEST_FRAMES, len(frame_log_odds)))
        )
        rise = max(later, default=first) - first
        return float(expit(log_odds([p_whole_video])[0] + profile.rise_weight * rise - profile.yes_bias))

    def _timed_finding(self, p: float, frame_log_odds: LogOdds, frames: Sequence[Frame]) -> Finding:
        """Return a finding whose time spans the event's best frame and the neighbours with at least half its odds."""
        if not self.judge.profile.exact and frame_log_odds.max() <= 0:  # a bare no to every frame says nothing of when
            return Finding(p=p)
        strong = frame_log_odds >= frame_log_odds.max() - math.log(2)
        first = last = int(frame_log_odds.argmax())
        while first > 0 and strong[first - 1]:
            first -= 1
        while last + 1 < len(frames) and strong[last + 1]:
            last += 1
        return Finding(p=p, start=frames[first].time or 0.0, end=frames[last].time or 0.0)


def _undecided_events(listed: BlindList, decided: Collection[int]) -> dict[int, Event]:
    """Return, by position in the list, the events whose position is not in `decided`."""
    return {position: event for position, event in enumerate(listed.events) if position not in decided}


def _default_frame_count(prompt: Prompt) -> int:
    """Return one frame more than there are events, within fixed bounds."""
    return min(max(_FEWEST_FRAMES, len(blind_list(prompt).events) + 1), _MOST_FRAMES)


def _position_in_story(prompt: Prompt, index: int | None) -> tuple[int, int]:
    """Return an event's index among the story's ordered events, and their number.

    An event outside that order may come at any time, so it gets -1 and counts as one more.
    """
    order = prompt.sequence
    return (order.index(index), len(order)) if index in order else (-1, len(order) + 1)


def _video_question(event: Event) -> Choice:
    return Choice(f'Does this video show "{without_sequence_words(event.text)}"?')
