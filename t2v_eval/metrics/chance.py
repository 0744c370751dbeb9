"""What guessing would score on the very faces and questions that a run was scored on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import cast

from t2v_eval.core import EMOTIONS, Answer, EventResult, Prompt, Unscored, Verdict, VideoResult
from t2v_eval.metrics.summary import samples


def chances(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, float]:
    """The chance level of each metric that has one."""
    return {name: fmean(chance for _, chance in own) for name, own in chance_samples(videos, unscored).items()}


def chance_samples(videos: Sequence[VideoResult], unscored: Unscored) -> dict[str, list[tuple[Prompt, float]]]:
    found = defaultdict(list)
    for video in videos:
        for name, chance in (pair for result in video.events if result.face for pair in face_chances(result)):
            found[name].append((video.prompt, chance))
    guessed = [
        _guessing(video)
        for video in videos
        if video.prompt.questions and any(vote.answers for vote in video.brief_votes)
    ]
    answered = cast(dict[str, list[tuple[Prompt, float]]], samples(guessed, unscored, lambda prompt: prompt))
    found.update({name: own for name, own in answered.items() if name.startswith(("belief_", "twin_pairs_"))})
    return dict(found)


def face_chances(result: EventResult) -> Iterator[tuple[str, float]]:
    """What a reader gets that picks one of the emotions at random wherever a face is visible."""
    wanted = result.event.emotions
    if not wanted or result.face is None or result.event.absent:
        return
    if result.observed is None:
        yield "expression", 0.0
        return
    valences = {EMOTIONS[one].valence for one in wanted}
    yield from ((name, len(wanted) / len(EMOTIONS)) for name in ("expression", "right_emotion"))
    yield "right_valence", fmean(one.valence in valences for one in EMOTIONS.values())


def _guessing(video: VideoResult) -> VideoResult:
    """The video with every option of each question tied, since a tie shares the credit."""
    asked = {(one.question, one.way): len(one.probabilities) for vote in video.brief_votes for one in vote.answers}
    answers = [Answer(question=at, way=way, probabilities=(1 / n,) * n) for (at, way), n in asked.items()]
    return replace(video, votes=(Verdict(answers=tuple(answers)),))
