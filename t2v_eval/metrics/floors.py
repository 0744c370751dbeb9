"""What implied stories give a model that draws all that it is told, and reasons about no belief."""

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
    """By floor and metric. Empty for told prompts."""
    found = {}
    for floor, videos in floor_videos(prompts).items():
        scores = floor_samples(videos)
        found[floor] = {metric: fmean(score for _, score in own) for metric, own in scores.items()}
    return found


def floor_samples(videos: Sequence[VideoResult]) -> dict[str, list[tuple[Prompt, float]]]:
    found = cast(dict[str, list[tuple[Prompt, float]]], samples(videos, "skip", lambda prompt: prompt))
    return {metric: found[metric] for metric in _METRICS if metric in found}


def floor_videos(prompts: Iterable[Prompt]) -> dict[str, list[VideoResult]]:
    """What each floor would draw, as a faultless judge would see it. The coin picks one of a pair's two endings."""
    implied = list({prompt.story_key: prompt for prompt in prompts if prompt.mode == "implied"}.values())
    if not implied:
        return {}
    found = {NOTHING: [_drawn(prompt, None) for prompt in implied]}
    if not whole_pairs(implied):
        return found
    twins: dict[str, dict[str, Prompt]] = defaultdict(dict)
    for prompt in implied:
        if prompt.twin:
            twins[prompt.twin.pair][prompt.twin.belief] = prompt
    found[TRUE_STATE], found[COIN] = [], []
    for prompt in implied:
        pair = twins[prompt.twin.pair] if prompt.twin else {}
        found[TRUE_STATE].append(_drawn(prompt, pair.get("true")))
        # Each seed is one of the four ways in which a pair's two tosses can fall.
        for seed, (if_true, if_false) in enumerate(product(("true", "false"), repeat=2)):
            toss = if_true if prompt is pair.get("true") else if_false
            found[COIN].append(_drawn(prompt, pair.get(toss), seed))
    return found


def _drawn(prompt: Prompt, ending_of: Prompt | None, seed: int = 0) -> VideoResult:
    """The prompt's told events, and then the withheld ones of `ending_of`. With none, the face stays neutral."""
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
    """The chance level of each metric that has one."""
    found = face_chances([result for _, result in judged_faces(videos)])
    guessed = [
        _guessing(video)
        for video in videos
        if video.prompt.questions and any(vote.answers for vote in video.brief_votes)
    ]
    for name, own in samples(guessed, unscored).items():
        if name.startswith(("belief_", "twin_pairs_")):
            found[name] = fmean(score for _, score in own)
    return found


def face_chances(results: Sequence[EventResult]) -> dict[str, float]:
    """What the best constant face gets on these judged expressions."""
    visible = [result for result in results if result.observed]
    among = {"expression": results, "right_emotion": visible, "right_valence": visible}
    return {metric: fmean(constant_face(own, metric)) for metric, own in among.items() if own}


def _guessing(video: VideoResult) -> VideoResult:
    """The video with every option of each question tied, since a tie shares the credit."""
    asked = {(one.question, one.way): len(one.probabilities) for vote in video.brief_votes for one in vote.answers}
    answers = [Answer(question=at, way=way, probabilities=(1 / n,) * n) for (at, way), n in asked.items()]
    return replace(video, votes=(Verdict(answers=tuple(answers)),))
