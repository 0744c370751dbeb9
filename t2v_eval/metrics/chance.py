"""What guessing would score on the very faces and questions that a run was scored on."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from t2v_eval.core import Answer, EventResult, Unscored, Verdict, VideoResult
from t2v_eval.metrics.expressions import constant_face, judged_faces
from t2v_eval.metrics.summary import samples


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
