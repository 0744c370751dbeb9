"""Turns a run's labels into a result for each labelled event, and says which of them can correct a score."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

from t2v_eval.core import EMOTIONS, Emotion, EventResult, Face, VideoResult
from t2v_eval.runs.draws import Draw, VideoId, read_draws
from t2v_eval.runs.imported_labels import stated_draws
from t2v_eval.runs.labels import Answers, Label, latest_answers, video_key

Labelled = dict[VideoId, list[Answers]]


class Sample(NamedTuple):
    """The labelled videos that are a random part of the whole."""

    answers: Labelled
    skipped: int = 0  # videos that the page showed among them, and that have no label
    is_stated: bool = False  # some are random only by the user's word
    why_not_all: str = ""  # why further labelled videos are not in it


def answers_by_video(labels: Sequence[Label], videos: Sequence[VideoResult]) -> Labelled:
    """Return each labeller's latest answers, by video. A judge's count only where no person has decided anything."""
    by_video = defaultdict(list)
    for label in labels:
        by_video[label.video].append(label)
    labelled = {}
    for video in videos:
        video_labels = by_video.get(video_key(video.prompt, video.seed, video.sha256), [])
        labellers = [answers for answers in latest_answers(video_labels, video.prompt) if any(answers.marks)]
        people = [answers for answers in labellers if not answers.is_judge]
        if any(shown is not None for answers in people for shown in answers.shown):
            labellers = people
        if labellers:
            labelled[video.prompt.id, video.seed] = labellers
    return labelled


def random_sample(folder: Path, labels: Sequence[Label], videos: Sequence[VideoResult]) -> Sample:
    """Return the labelled videos that are a random sample of `videos`: those drawn from all of their stories."""
    labelled = answers_by_video(labels, videos)
    if not labelled:
        return Sample({})
    present = {(video.prompt.id, video.seed) for video in videos}
    if labelled.keys() == present:
        return Sample(labelled)
    stories = {story for story, _ in present}
    chosen: set[VideoId] = set()
    narrower = []  # for each draw from only some of the stories, how many those are
    for name, drawn in read_draws(folder).items():
        on_page = {(label.id, label.seed) for label in labels if label.source == "page" and label.draw == name}
        reached = _reached_videos(drawn, on_page & labelled.keys(), present, labelled)
        if _is_drawn_from_all(drawn, stories):
            chosen |= reached
        elif reached:
            narrower.append(len(stories.intersection(drawn.stories or ())))
    recorded = len(chosen)
    for drawn in stated_draws(folder):
        if _is_drawn_from_all(drawn, stories):
            chosen |= labelled.keys() & drawn.videos
        else:
            narrower.append(len(stories.intersection(drawn.stories or ())))
    answers = {video: labellers for video, labellers in labelled.items() if video in chosen}
    why = _unused_labels_note(len(labelled) - len(answers), max(narrower, default=0), len(stories))
    return Sample(answers, len(chosen) - len(answers), len(chosen) > recorded, why)


def _is_drawn_from_all(drawn: Draw, stories: set[str]) -> bool:
    """Return whether the draw could have picked any of these stories. One with no recorded pool could."""
    return drawn.stories is None or stories.issubset(drawn.stories)


def _reached_videos(drawn: Draw, on_page: set[VideoId], present: set[VideoId], labelled: Labelled) -> set[VideoId]:
    """Return all of a draw's videos if all are labelled, or else those up to the last labelled on the page.

    The start of a draw is a random sample too.
    """
    videos = [video for video in drawn.videos if video in present]
    if all(video in labelled for video in videos):
        return on_page.union(videos)
    last = max((position for position, video in enumerate(videos) if video in on_page), default=-1)
    return on_page.union(videos[: last + 1])


def _unused_labels_note(unused: int, drawn_from: int, stories: int) -> str:
    """Return the sentence that says why the labels of `unused` videos correct no score, or ""."""
    if not unused:
        return ""
    start = f"The labels on {unused:,} of the videos measure the judge, and correct no score:"
    if drawn_from:
        return (
            f"{start} they were drawn from only {drawn_from:,} of these {stories:,} stories. Choose those stories for "
            "the report, or draw again with `label --budget`."
        )
    return f"{start} they cover no recorded draw. If they were drawn at random, give them to `audit` with --random."


def with_labels(videos: Sequence[VideoResult], labelled: Labelled) -> tuple[VideoResult, ...]:
    """Return the videos, each with its labellers' majority on each event in `labels`."""
    if not labelled:
        return tuple(videos)
    return tuple(
        replace(video, labels=tuple(_majority_results(video, labelled.get((video.prompt.id, video.seed), []))))
        for video in videos
    )


def _majority_results(video: VideoResult, answers: Sequence[Answers]) -> Iterator[EventResult]:
    """Yield the labellers' majority on each event of the video. Tied and unanswered events are left out."""
    for index, event in enumerate(video.prompt.events):
        voters = [labeller for labeller in answers if labeller.shown[index] is not None]
        ballots = tuple(bool(labeller.shown[index]) for labeller in voters)
        if 2 * sum(ballots) != len(ballots):
            done = 2 * sum(ballots) > len(ballots)
            face = _commonest_face([labeller.marks[index] for labeller in voters])
            yield EventResult(event, done, float(done), sum(ballots) / len(ballots), None, None, face, ballots, index)


def _commonest_face(marks: Sequence[str | None]) -> Face | None:
    """Return the emotion, or the lack of a face, that most marks name. None if no mark is about a face."""
    seen = Counter(mark for mark in marks if mark in EMOTIONS or mark == "no face")
    if not seen:
        return None
    commonest = seen.most_common(1)[0][0]
    return Face(observed=None if commonest == "no face" else cast(Emotion, commonest))
