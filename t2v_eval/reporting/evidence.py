"""What the gallery shows of a story's videos. It is read a page at a time, so it may be large."""

from collections.abc import Callable
from dataclasses import replace

from t2v_eval.core import Answer, EventResult, Face, Prompt, Verdict, VideoResult
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.votes import successful
from t2v_eval.reporting.gallery import Json, StoryVideos, prompt_of
from t2v_eval.reporting.media import Shown
from t2v_eval.reporting.outcomes import PairVerdict, PairVerdicts, label_of
from t2v_eval.reporting.privacy import without_paths

LONGEST_EXCHANGE = 6000


def evidence(story_videos: StoryVideos, show: Callable[[VideoResult], Shown], pairs: PairVerdicts) -> Json:
    """Return a story's events and the evidence on each of its videos. `show` stores a video for the page."""
    prompt = prompt_of(story_videos)
    return {
        "events": [event.as_dict() for event in prompt.events],
        "videos": [_video_evidence(video, prompt, show, pairs.get(id(video))) for _, video in story_videos],
    }


def _video_evidence(
    video: VideoResult, story_prompt: Prompt, show: Callable[[VideoResult], Shown], pair: PairVerdict | None
) -> Json:
    """Return a video's address, verdicts and votes. Its prompt is given only if it differs from the story's."""
    video = replace(video, votes=tuple(video.votes))  # a large run's are on disk, so read them once
    return {
        **show(video)._asdict(),
        "pair": pair._asdict() if pair else None,
        "why": video.reason,
        "file": video.file and video.file.name,
        "prompt": video.prompt.text if video.prompt.text != story_prompt.text else None,
        "withheld": [index for index, event in enumerate(video.prompt.events) if event.withheld],
        "events": [_event_evidence(event, video) for event in video.events],
        "votes": [_vote_evidence(video.prompt, vote) for vote in video.votes],
    }


def _event_evidence(result: EventResult, video: VideoResult) -> Json:
    """Return an event's verdict, with the judge's reason, what it saw, and the labellers' answer."""
    fields: Json = {"done": result.done, "p": round(result.p, 3), "start": result.start, "end": result.end}
    if result.change:
        fields["change"] = [observation.as_dict() for observation in result.change]
    if result.face:
        fields["face"] = _face_evidence(result.face)
    fields |= {"reason": _deciding_reason(result, video), "label": label_of(result, video)}
    return fields | {"ballots": result.ballots, "index": result.index}


def _deciding_reason(result: EventResult, video: VideoResult) -> str:
    """Return the first reason given for an event by a vote that agrees with its verdict, or an empty string."""
    findings_by_vote = [dict(enumerate(vote.findings)) for vote in successful(video.votes)]
    if not findings_by_vote:
        findings_by_vote = [vote.partial for vote in video.votes]
    event_findings = [findings[result.index] for findings in findings_by_vote if result.index in findings]
    for finding, ballot in zip(event_findings, result.ballots, strict=False):
        if ballot == result.done and finding.reason:
            return _shorten(finding.reason)
    return ""


def _face_evidence(face: Face) -> Json:
    """Return what the page shows of a face: its emotion, place and timeline."""
    fields = face.model_dump(
        include={"observed", "time", "box", "onset", "strength", "held", "unsure", "probabilities"}
    )
    return fields | {
        "person": face.right_person,
        "baseline": face.baseline and face.baseline.model_dump(),
        "timeline": [(moment.time, moment.probabilities) for moment in face.timeline],
    }


def _vote_evidence(prompt: Prompt, vote: Verdict) -> Json:
    """Return one vote's findings and answers, and what was sent to the judge and received."""
    return {
        "status": vote.status,
        "reason": without_paths(vote.reason),
        "frames": vote.frames,
        "scores": {describe(name).title: score for name, score in vote.scores.items()},
        "findings": [{"p": round(finding.p, 3), "reason": finding.reason} for finding in vote.findings],
        "answers": [_answer_evidence(prompt, answer) for answer in vote.answers],
        "exchanges": [[_shorten(exchange.sent), _shorten(exchange.received)] for exchange in vote.exchanges],
    }


def _answer_evidence(prompt: Prompt, answer: Answer) -> Json:
    """Return a question with its wanted option, and the options that the judge found likeliest."""
    question, highest = prompt.questions[answer.question], max(answer.probabilities)
    chosen = [
        option
        for option, probability in zip(question.options, answer.probabilities, strict=True)
        if probability == highest
    ]
    return {"question": question.text, "way": answer.way, "wanted": question.answer, "chosen": " or ".join(chosen)}


def _shorten(text: str) -> str:
    """Cut the middle out of a long text. Its end is kept, since a reply's verdict comes last."""
    half = LONGEST_EXCHANGE // 2
    return text if len(text) <= LONGEST_EXCHANGE else f"{text[:half]}\n[... the rest is in the run ...]\n{text[-half:]}"
