"""Turns a run's labels into a result for each labelled event, and says where they came from."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from t2v_eval.core import EventResult, Face, VideoResult
from t2v_eval.metrics.correction import looks_chosen
from t2v_eval.runs.labels import Label, all_labels, read_sample


def labels_by_video(
    folder: Path, videos: Sequence[VideoResult], unsaved: Sequence[Label] = ()
) -> dict[int, list[Label]]:
    """The labels that hold for each video, by its index. A judge stands in only where no person has labelled."""
    by_story = defaultdict(list)
    for label in (*all_labels(folder), *unsaved):
        by_story[label.id, label.seed].append(label)
    found = {}
    for index, video in enumerate(videos if by_story else ()):
        own = [one for one in by_story.get((video.prompt.id, video.seed), ()) if one.applies_to(video)]
        if own := [one for one in own if one.source != "judge" and one.says_anything] or own:
            found[index] = own
    return found


def with_labels(videos: Sequence[VideoResult], labels: dict[int, list[Label]]) -> tuple[VideoResult, ...]:
    return tuple(
        replace(video, labels=tuple(_majorities(video, labels[index]))) if labels.get(index) else video
        for index, video in enumerate(videos)
    )


def provenance(folder: Path, videos: Sequence[VideoResult], labels: dict[int, list[Label]]) -> Iterator[str]:
    """Sentences on whose labels correct the scores, how they were drawn, and what is assumed."""
    used = {index: own for index, own in labels.items() if videos[index].labels}
    kinds = {(one.source, one.labeller) for own in used.values() for one in own}
    drawn = set(read_sample(folder).videos)
    on_page = {
        (videos[at].prompt.id, videos[at].seed) for at, own in used.items() if any(one.source == "page" for one in own)
    }
    yield f"Corrected scores use labels on {len(used):,} of {len(videos):,} videos."
    if drawn:
        left = f"; the {len(drawn - on_page)} of them with no label are assumed to be like the rest" * bool(
            drawn - on_page
        )
        yield f"`label --budget` drew {len(drawn):,} at random{left}."
    if on_page - drawn:
        yield "Labels were made in the page's random order; any video that was skipped is assumed to be like the rest."
    if any(source == "file" for source, _ in kinds):
        yield "Imported labels are assumed to be of videos drawn at random, and made without the judge's verdicts."
    for name in sorted(name for source, name in kinds if source == "judge"):
        yield f"The judge {name} stands in for people, on videos assumed to be drawn at random. Its own errors remain."
    if partial := sum(len(videos[index].labels) < len(videos[index].prompt.events) for index in used):
        yield f"{partial:,} labelled videos have an unsure or tied event, and correct only scores of single events."
    if looks_chosen(videos):
        yield "The judge scores the labelled videos unlike the rest. They do not look random: distrust the correction."


def _majorities(video: VideoResult, labels: Sequence[Label]) -> Iterator[EventResult]:
    """Each event that most of its labellers decided one way. Someone who labelled it twice counts once."""
    for index, event in enumerate(video.prompt.events):
        voters = {one.labeller.casefold(): one for one in labels if one.shown[index] is not None}.values()
        ballots = tuple(bool(one.shown[index]) for one in voters)
        if 2 * sum(ballots) != len(ballots):
            done = 2 * sum(ballots) > len(ballots)
            seen = Counter(one.observed[index] for one in voters if index in one.observed)
            face = Face(observed=seen.most_common(1)[0][0]) if seen else None
            yield EventResult(event, done, float(done), sum(ballots) / len(ballots), None, None, face, ballots, index)
