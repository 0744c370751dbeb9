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
WHOLE = ""  # the name of the part that is all of a run
PAIRED = {"mode": ("told", "implied"), "belief": ("true belief", "false belief")}  # the splits with two sides
_ORDER = [*PAIRED["mode"], *PAIRED["belief"], *EMOTIONS, "child", "young", "middle-aged", "elderly"]

Scores = dict[str, list[tuple[Prompt, float]]]  # by metric
PromptKey = Callable[[Prompt], Hashable]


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
        """The chance level of each metric that has one."""
        return chances(self.videos, self.run.unscored) if self.videos else face_chances(self.faces)

    @cached_property
    def corrected(self) -> dict[str, Estimate]:
        """The scores that labels can correct, by metric."""
        return repeated_intervals(corrected_metrics(self.videos, self.run.unscored), self.run.looks)

    def score(self, metric: str, corrected: bool) -> Estimate | None:
        """Return a metric's score, by the judge or as corrected by labels. None if the part has none."""
        if corrected:
            return self.corrected.get(metric)
        scores = self.scores.get(metric)
        if not scores:
            return None
        return repeated_interval(estimate((prompt.cluster, score) for prompt, score in scores), self.run.looks)

    def floors_of(self, metric: str) -> dict[str, float]:
        """Return each floor's mean score on this metric."""
        return {
            floor: fmean(score for _, score in scores[metric])
            for floor, scores in self.floors.items()
            if scores.get(metric)
        }

    def where(self, keep: Callable[[Prompt], bool], whole_pairs: bool = False) -> "Part":
        """Return the part on the prompts that `keep` accepts. With `whole_pairs`, a pair's score needs both twins."""
        videos = [video for video in self.videos if keep(video.prompt)]
        broken_pairs = {video.prompt.twin.pair for video in self.videos if video.prompt.twin and not keep(video.prompt)}

        def keep_pair(prompt: Prompt) -> bool:
            return keep(prompt) and prompt.twin is not None and prompt.twin.pair not in broken_pairs

        def filtered(scores: Scores) -> Scores:
            kept = {}
            for metric, prompt_scores in scores.items():
                accepts = keep_pair if whole_pairs and describe(metric).unit == "pairs" else keep
                kept[metric] = [(prompt, score) for prompt, score in prompt_scores if accepts(prompt)]
            return kept

        floors = {floor: filtered(scores) for floor, scores in self.floors.items()}
        return Part(self.run, videos, filtered(self.scores), floors)


def whole(run: RunResult, twins_apart: bool = False) -> Part:
    """Return all of a run as one part. With `twins_apart`, `twin_pairs` holds each twin's half of its pair's score."""

    def scores_of(videos: Sequence[VideoResult], scores: Scores) -> Scores:
        return scores | {"twin_pairs": _twin_halves(videos, run.unscored)} if twins_apart else scores

    scores = cast(Scores, samples(run.videos, run.unscored, lambda prompt: prompt))
    videos_by_floor = floor_videos(video.prompt for video in counted(run.videos, run.unscored))
    floors = {floor: scores_of(videos, floor_samples(videos)) for floor, videos in videos_by_floor.items()}
    return Part(run, run.videos, scores_of(run.videos, scores), floors)


def _twin_halves(videos: Sequence[VideoResult], unscored: Unscored) -> list[tuple[Prompt, float]]:
    """Return, for each twin of a pair, its score on the events that tell it from the other twin."""
    halves = []
    for true, false in twin_pairs(videos, unscored):
        halves.append((true.prompt, shows_difference(true, false.prompt)))
        halves.append((false.prompt, shows_difference(false, true.prompt)))
    return halves


def split(run: RunResult, by: Split) -> dict[str, Part]:
    """Return the run's parts under this split, by name. By suite or by mode, the run is one part."""
    if by in EVENT_SPLITS:
        return _split_events(run, by)
    everything = whole(run, twins_apart=by == "belief")
    if by == "suite":
        return {suite_of(run): everything}
    if by == "mode":
        return {mode_of(run): everything}
    ids_by_part = defaultdict(set)
    for video in run.videos:
        for name in _story_parts(video.prompt, by):
            ids_by_part[name].add(video.prompt.id)
    return {
        name: everything.where(_key_is_in(ids, attrgetter("id")), whole_pairs=by != "belief")
        for name, ids in ids_by_part.items()
    }


def in_display_order(parts: set[str], by: Split) -> list[str]:
    """Sort the names of parts: those with a natural order first, and the others alphabetically."""
    known = [] if by in ("suite", "tag", "source") else _ORDER
    return [name for name in known if name in parts] + sorted(parts - set(known))


def pairing_key(by: Split | None) -> PromptKey:
    """Return a function that gives the same key to two prompts whose scores are paired across this split."""
    return attrgetter("twin.pair" if by == "belief" else "story_key")


def on_shared_stories(parts: dict[str, Part], story_key: PromptKey) -> dict[str, Part]:
    """Narrow each part to the stories that all of them have, so that their scores can be compared."""
    if not parts:
        return {}
    is_shared = _key_is_in(_shared_stories(parts, story_key), story_key)
    return {name: part.where(is_shared) for name, part in parts.items()}


def count_pairs(parts: dict[str, Part], story_key: PromptKey) -> int:
    """Return the number of stories that count on both sides of a paired split."""
    sides = {name: part for name, part in parts.items() if name != WHOLE}
    return len(_shared_stories(sides, story_key)) if len(sides) > 1 else 0


def differences(
    parts: Sequence[Part], metric: str, corrected: bool, story_key: PromptKey = attrgetter("story_key")
) -> list[Difference]:
    """Return the paired difference between every two parts, on the stories that they share."""
    if corrected:
        runs = [replace(part.run, videos=tuple(part.videos), corrected=part.corrected) for part in parts]
        return corrected_differences(runs, metric, story_key)
    return story_differences([_story_means(part, metric, story_key) for part in parts], [part.run for part in parts])


def _story_means(part: Part, metric: str, story_key: PromptKey) -> StoryScores:
    """Return each story's cluster, and its mean score on this metric."""
    clusters: dict[Hashable, str] = {}
    scores = defaultdict(list)
    for prompt, score in part.scores.get(metric, ()):
        key = story_key(prompt)
        clusters.setdefault(key, prompt.cluster)
        scores[key].append(score)
    return {key: (clusters[key], fmean(story_scores)) for key, story_scores in scores.items()}


def _shared_stories(parts: dict[str, Part], story_key: PromptKey) -> set[Hashable]:
    """Return the keys of the stories that count in every part."""
    stories = [
        {story_key(video.prompt) for video in counted(part.videos, part.run.unscored)} for part in parts.values()
    ]
    return set.intersection(*stories)


def _key_is_in(keys: set[Hashable] | set[str], key: PromptKey) -> Callable[[Prompt], bool]:
    """Return a function that says whether a prompt's key is among `keys`."""
    return lambda prompt: key(prompt) in keys


def _story_parts(prompt: Prompt, by: Split) -> Sequence[str]:
    """Return the names of the parts that a story belongs to, in a split by belief, tag or source."""
    if by == "belief":
        return [f"{prompt.twin.belief} belief"] if prompt.twin else []
    if by == "tag":
        return prompt.tags
    return [prompt.source.name] if prompt.source else []


def _split_events(run: RunResult, by: Split) -> dict[str, Part]:
    """Return the run's events in parts, by their wanted emotion or by a trait of their actor."""
    parts: dict[str, Part] = defaultdict(lambda: Part(run, (), defaultdict(list)))
    for video in run.videos:
        results = {result.index: result for result in video.events}
        for index, event, credit in credits(video, run.unscored):
            name = _event_part(video.prompt, event, by)
            if not name:
                continue
            judged = [results[index]] if index in results else []
            for metric, score in ((event.kind, credit), *face_scores(judged)):
                parts[name].scores[metric].append((video.prompt, score))
            if by != "emotion":  # there, a constant face gets all of result part and nothing of the others
                parts[name].faces.extend(result for result in judged if result.face and event.emotion)
    return dict(parts)


def _event_part(prompt: Prompt, event: Event, by: Split) -> str | None:
    """Return the name of the part that an event belongs to, or None if it has no such emotion or trait."""
    return event.emotion if by == "emotion" else traits(prompt, event).get(by)
