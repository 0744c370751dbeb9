"""The gallery's data: a light index to filter on, and the evidence, which is read a page at a time."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from t2v_eval.core import Answer, EventResult, Finding, Prompt, RunResult, Verdict, VideoResult
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.summary import completion
from t2v_eval.reporting.media import has_video

Json = dict[str, Any]
StoryVideos = list[tuple[int, VideoResult]]  # one story's videos, each with the number of its run
LONGEST_EXCHANGE = 6000


def groups(runs: Sequence[RunResult]) -> list[list[StoryVideos]]:
    """The stories in the suite's order, twins together with the true belief first."""
    stories: dict[Hashable, StoryVideos] = defaultdict(list)
    for number, run in enumerate(runs):
        for video in run.videos:
            stories[video.prompt.story_key].append((number, video))
    grouped = defaultdict(list)
    for key, told in stories.items():
        twin = _prompt(told).twin
        grouped[twin.pair if twin else key].append(told)
    return [sorted(group, key=_is_false_belief) for group in grouped.values()]


def index(told: StoryVideos) -> Json:
    prompt = _prompt(told)
    return {
        "id": prompt.id,
        "text": prompt.text,
        "source": prompt.source and prompt.source.name,
        "tags": prompt.tags,
        "twin": prompt.twin and prompt.twin.belief,
        "emotions": sorted({event.emotion for event in prompt.events if event.emotion and not event.absent}),
        "videos": [
            {"run": run, "status": video.status, "score": completion(video) if video.scored else None}
            | ({"split": True} if any(len(set(event.ballots)) > 1 for event in video.events) else {})
            for run, video in told
        ],
    }


def evidence(told: StoryVideos, address: Callable[[VideoResult], str | None]) -> Json:
    prompt = _prompt(told)
    return {
        "events": [event.as_dict() for event in prompt.events],
        "videos": [
            {
                "seed": video.seed,
                "reason": video.reason,
                "file": video.file and video.file.name,
                "src": address(video) if has_video(video) else None,
                "prompt": video.prompt.text if video.prompt.text != prompt.text else None,
                "events": [_event(event) for event in video.events],
                "votes": [_vote(video.prompt, vote) for vote in video.votes],
            }
            for _, video in told
        ],
    }


def _prompt(told: StoryVideos) -> Prompt:
    return told[0][1].prompt


def _is_false_belief(told: StoryVideos) -> bool:
    twin = _prompt(told).twin
    return twin is not None and twin.belief == "false"


def _event(result: EventResult) -> Json:
    found: Json = {"done": result.done, "p": round(result.p, 3), "start": result.start, "end": result.end}
    if result.change:
        found["change"] = [one.as_dict() for one in result.change]
    if face := result.face:
        found["face"] = {"observed": face.observed, "time": face.time, "box": face.box, "person": face.right_person}
        found["face"] |= face.model_dump(include={"onset", "strength", "held", "unsure"})
        found["face"]["baseline"] = face.baseline and {"time": face.baseline.time, "box": face.baseline.box}
        found["face"]["timeline"] = [(one.time, one.probabilities) for one in face.timeline]
    return found | {"ballots": result.ballots, "index": result.index}


def _vote(prompt: Prompt, vote: Verdict) -> Json:
    return {
        "status": vote.status,
        "reason": vote.reason,
        "frames": vote.frames,
        "scores": {describe(name).title: score for name, score in vote.scores.items()},
        "findings": [_finding(finding) for finding in vote.findings],
        "answers": [_answer(prompt, answer) for answer in vote.answers],
        "exchanges": [[_shorten(exchange.sent), _shorten(exchange.received)] for exchange in vote.exchanges],
    }


def _finding(finding: Finding) -> Json:
    return {"p": round(finding.p, 3), "reason": finding.reason}


def _answer(prompt: Prompt, answer: Answer) -> Json:
    question, p = prompt.questions[answer.question], max(answer.probabilities)
    chosen = [option for option, own in zip(question.options, answer.probabilities, strict=True) if own == p]
    return {"question": question.text, "way": answer.way, "wanted": question.answer, "chosen": " or ".join(chosen)}


def _shorten(text: str) -> str:
    """A long text without its middle, since a reply's verdict comes last."""
    half = LONGEST_EXCHANGE // 2
    return text if len(text) <= LONGEST_EXCHANGE else f"{text[:half]}\n[... the rest is in the run ...]\n{text[-half:]}"
