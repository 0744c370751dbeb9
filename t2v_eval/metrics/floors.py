"""Baselines: what a model scores without reasoning about beliefs ("floors"), and what guessing scores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean
from typing import cast

from t2v_eval.core import Answer, Event, EventResult, Prompt, Unscored, Verdict, VideoResult
from t2v_eval.metrics.expressions import constant_face, judged_faces
from t2v_eval.metrics.ranking import whole_pairs
from t2v_eval.metrics.summary import samples

NOTHING, TRUE_STATE, COIN = "Infers nothing", "Acts on the true state", "Tosses a coin"
_METRICS = ("completion", "twin_pairs", "right_inference")


def floors(prompts: Iterable[Prompt]) -> dict[str, dict[str, float]]:
    """Return each baseline's mean on each metric, for these implied prompts. Empty for told prompts."""
    means = {}
    for floor, videos in floor_videos(prompts).items():
        scores = floor_samples(videos)
        means[floor] = {metric: fmean(score for _, score in rows) for metric, rows in scores.items()}
    return means


def floor_samples(videos: Sequence[VideoResult]) -> dict[str, list[tuple[Prompt, float]]]:
    """Return, for each metric that baselines are given for, every single score with its prompt."""
    by_metric = cast(dict[str, list[tuple[Prompt, float]]], samples(videos, "skip", lambda prompt: prompt))
    return {metric: by_metric[metric] for metric in _METRICS if metric in by_metric}


def floor_videos(prompts: Iterable[Prompt]) -> dict[str, list[VideoResult]]:
    """Simulate each baseline's videos, as a faultless judge would see them. The coin picks one of two endings."""
    implied = list({prompt.story_key: prompt for prompt in prompts if prompt.mode == "implied"}.values())
    if not implied:
        return {}
    by_floor = {NOTHING: [_simulated_video(prompt, None) for prompt in implied]}
    if not whole_pairs(implied):
        return by_floor
    twins: dict[str, dict[str, Prompt]] = defaultdict(dict)
    for prompt in implied:
        if prompt.twin:
            twins[prompt.twin.pair][prompt.twin.belief] = prompt
    by_floor[TRUE_STATE], by_floor[COIN] = [], []
    for prompt in implied:
        pair = twins[prompt.twin.pair] if prompt.twin else {}
        by_floor[TRUE_STATE].append(_simulated_video(prompt, pair.get("true")))
        # Each seed is one of the four ways in which a pair's two tosses can fall.
        for seed, (if_true, if_false) in enumerate(product(("true", "false"), repeat=2)):
            toss = if_true if prompt is pair.get("true") else if_false
            by_floor[COIN].append(_simulated_video(prompt, pair.get(toss), seed))
    return by_floor


def _simulated_video(prompt: Prompt, ending_of: Prompt | None, seed: int = 0) -> VideoResult:
    """Simulate a video that shows the prompt's told events, and the withheld ones of `ending_of`.

    With no `ending_of`, the face stays neutral.
    """
    ending = [event for event in ending_of.events if event.withheld] if ending_of else []
    faces = {event.emotion for event in ending if event.emotion} or {"neutral"}

    def is_seen(event: Event) -> bool:
        if not (event.withheld or event.absent):
            return True
        return bool(faces.intersection(event.emotions)) or any(event.text == other.text for other in ending)

    results = []
    for index, event in enumerate(prompt.events):
        seen = is_seen(event)
        results.append(EventResult(event, seen, float(seen), float(seen), None, None, None, (seen,), index))
    return VideoResult(prompt, seed, "scored", events=tuple(results))


def chances(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, float]:
    """Return the score that guessing would get, for each metric that has one."""
    levels = face_chances([result for _, result in judged_faces(videos)])
    guessed = [
        _guessing(video)
        for video in videos
        if video.prompt.questions and any(vote.answers for vote in video.brief_votes)
    ]
    for name, scores in samples(guessed, unscored).items():
        if name.startswith(("belief_", "twin_pairs_")):
            levels[name] = fmean(score for _, score in scores)
    return levels


def face_chances(results: Sequence[EventResult]) -> dict[str, float]:
    """Return, by metric, what showing one and the same emotion everywhere would score at best."""
    visible = [result for result in results if result.observed]
    among = {"expression": results, "right_emotion": visible, "right_valence": visible}
    return {metric: fmean(constant_face(expressions, metric)) for metric, expressions in among.items() if expressions}


def _guessing(video: VideoResult) -> VideoResult:
    """Return the video as if every option of each question were tied, which scores as guessing does."""
    asked = {
        (answer.question, answer.way): len(answer.probabilities)
        for vote in video.brief_votes
        for answer in vote.answers
    }
    answers = [Answer(question=question, way=way, probabilities=(1 / n,) * n) for (question, way), n in asked.items()]
    return replace(video, votes=(Verdict(answers=tuple(answers)),))
