"""Splits a run's scores into parts: by suite, mode, belief, tag, source, emotion or the actor's looks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from statistics import fmean
from typing import cast

from t2v_eval.core import EMOTIONS, Estimate, Event, EventResult, Prompt, RunResult, Unscored, VideoResult
from t2v_eval.metrics.beliefs import shows_difference, twin_pairs
from t2v_eval.metrics.breakdowns import traits
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.correction import corrected_differences, corrected_metrics
from t2v_eval.metrics.expressions import face_scores
from t2v_eval.metrics.floors import chances, face_chances, floor_samples, floor_videos
from t2v_eval.metrics.intervals import estimate
from t2v_eval.metrics.paired import Difference, StoryScores, story_differences
from t2v_eval.metrics.sequential import repeated_interval, repeated_intervals
from t2v_eval.metrics.summary import counted, credits, samples
from t2v_eval.reporting.formats import Split
from t2v_eval.reporting.leaderboards import mode_of, suite_of

EVENT_SPLITS = ("emotion", "skin", "age", "gender")
EVENT_METRICS = ("action", "expression", "right_emotion", "right_valence", "right_person", "no_face")
PAIRED = {"mode": ("told", "implied"), "belief": ("true belief", "false belief")}
_ORDER = [*PAIRED["mode"], *PAIRED["belief"], *EMOTIONS, "child", "young", "middle-aged", "elderly"]

Scores = dict[str, list[tuple[Prompt, float]]]  # by metric
StoryOf = Callable[[Prompt], Hashable]


@dataclass(frozen=True)
class Part:
    """Some of a run's videos or events, with the single scores behind each metric."""

    run: RunResult
    videos: Sequence[VideoResult]  # empty for a part made of events, which labels do not correct
    scores: Scores
    floors: dict[str, Scores] = field(default_factory=dict)
    faces: list[EventResult] = field(default_factory=list)  # of a part made of events

    @cached_property
    def chances(self) -> dict[str, float]:
        return chances(self.videos, self.run.unscored) if self.videos else face_chances(self.faces)

    @cached_property
    def corrected(self) -> dict[str, Estimate]:
        return repeated_intervals(corrected_metrics(self.videos, self.run.unscored), self.run.looks)

    def score(self, metric: str, corrected: bool) -> Estimate | None:
        if corrected:
            return self.corrected.get(metric)
        own = self.scores.get(metric)
        if not own:
            return None
        return repeated_interval(estimate((prompt.cluster, score) for prompt, score in own), self.run.looks)

    def floors_of(self, metric: str) -> dict[str, float]:
        held = {floor: scores.get(metric) for floor, scores in self.floors.items()}
        return {floor: fmean(score for _, score in own) for floor, own in held.items() if own}

    def where(self, keep: Callable[[Prompt], bool], whole_pairs: bool = False) -> "Part":
        """With `whole_pairs`, a pair's score stays only if both twins do."""
        videos = [video for video in self.videos if keep(video.prompt)]
        parted = {one.prompt.twin.pair for one in self.videos if one.prompt.twin and not keep(one.prompt)}

        def kept(scores: Scores) -> Scores:
            found = {}
            for metric, own in scores.items():
                found[metric] = [one for one in own if keep(one[0])]
                if whole_pairs and describe(metric).unit == "pairs":
                    found[metric] = [one for one in found[metric] if one[0].twin and one[0].twin.pair not in parted]
            return found

        return Part(self.run, videos, kept(self.scores), {name: kept(own) for name, own in self.floors.items()})


def whole(run: RunResult, twins_apart: bool = False) -> Part:
    """With `twins_apart`, `twin_pairs` holds each twin's half of its pair's score."""

    def scores_of(videos: Sequence[VideoResult], scores: Scores) -> Scores:
        return scores | {"twin_pairs": _halves(videos, run.unscored)} if twins_apart else scores

    scores = cast(Scores, samples(run.videos, run.unscored, lambda prompt: prompt))
    drawn = floor_videos(video.prompt for video in counted(run.videos, run.unscored))
    floors = {floor: scores_of(videos, floor_samples(videos)) for floor, videos in drawn.items()}
    return Part(run, run.videos, scores_of(run.videos, scores), floors)


def _halves(videos: Sequence[VideoResult], unscored: Unscored) -> list[tuple[Prompt, float]]:
    found = []
    for true, false in twin_pairs(videos, unscored):
        found.append((true.prompt, shows_difference(true, false.prompt)))
        found.append((false.prompt, shows_difference(false, true.prompt)))
    return found


def split(run: RunResult, by: Split) -> dict[str, Part]:
    if by in EVENT_SPLITS:
        return _by_event(run, by)
    everything = whole(run, twins_apart=by == "belief")
    if by in ("suite", "mode"):
        return {suite_of(run) if by == "suite" else mode_of(run): everything}
    members = defaultdict(set)
    for video in run.videos:
        for name in _story_parts(video.prompt, by):
            members[name].add(video.prompt.id)
    return {name: everything.where(_among(ids, attrgetter("id")), by != "belief") for name, ids in members.items()}


def ordered(parts: set[str], by: Split) -> list[str]:
    known = [] if by in ("suite", "tag", "source") else _ORDER
    return [name for name in known if name in parts] + sorted(parts - set(known))


def pairing(by: Split | None) -> StoryOf:
    """What two prompts share if their scores are to be paired across the split."""
    return attrgetter("twin.pair" if by == "belief" else "story_key")


def matched(parts: dict[str, Part], story: StoryOf) -> dict[str, Part]:
    """The parts on the stories that all of them have, so that their scores stand on the same ground."""
    return {name: one.where(_among(_common(parts, story), story)) for name, one in parts.items()}


def pairs_in(parts: dict[str, Part], story: StoryOf) -> int:
    parts = {name: part for name, part in parts.items() if name}  # without the one that is all of the run
    return len(_common(parts, story)) if len(parts) > 1 else 0


def differences(
    parts: Sequence[Part], metric: str, corrected: bool, story: StoryOf = attrgetter("story_key")
) -> list[Difference]:
    """Every two parts, on the stories that they share."""
    if corrected:
        runs = [replace(one.run, videos=tuple(one.videos), corrected=one.corrected) for one in parts]
        return corrected_differences(runs, metric, story)
    means: list[StoryScores] = []
    for part in parts:
        scores = defaultdict(list)
        for prompt, score in part.scores.get(metric, ()):
            scores[story(prompt)].append((prompt.cluster, score))
        means.append({key: (own[0][0], fmean(score for _, score in own)) for key, own in scores.items()})
    return story_differences(means, [part.run for part in parts])


def _common(parts: dict[str, Part], story: StoryOf) -> set[Hashable]:
    held = [{story(video.prompt) for video in counted(one.videos, one.run.unscored)} for one in parts.values()]
    return set.intersection(*held)


def _among(keys: set[Hashable] | set[str], key: StoryOf) -> Callable[[Prompt], bool]:
    return lambda prompt: key(prompt) in keys


def _story_parts(prompt: Prompt, by: Split) -> Sequence[str]:
    if by == "belief":
        return [f"{prompt.twin.belief} belief"] if prompt.twin else []
    return prompt.tags if by == "tag" else [prompt.source.name] if prompt.source else []


def _by_event(run: RunResult, by: Split) -> dict[str, Part]:
    parts: dict[str, Part] = defaultdict(lambda: Part(run, (), defaultdict(list)))
    for video in run.videos:
        results = {one.index: one for one in video.events}
        for index, event, credit in credits(video, run.unscored):
            if not (name := _event_part(video.prompt, event, by)):
                continue
            judged = [results[index]] if index in results else []
            for metric, score in ((event.kind, credit), *face_scores(judged)):
                parts[name].scores[metric].append((video.prompt, score))
            if by != "emotion":  # there, a constant face gets all of one part and nothing of the others
                parts[name].faces.extend(one for one in judged if one.face and event.emotion)
    return dict(parts)


def _event_part(prompt: Prompt, event: Event, by: Split) -> str | None:
    return event.emotion if by == "emotion" else traits(prompt, event).get(by)
