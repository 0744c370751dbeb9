"""What the gallery shows of a story's videos. It is read a page at a time, so it may be large."""

from collections.abc import Callable
from dataclasses import replace

from t2v_eval.core import Answer, EventResult, Face, Prompt, Verdict, VideoResult
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.votes import successful
from t2v_eval.reporting.gallery import Json, StoryVideos, prompt_of
from t2v_eval.reporting.media import Shown
from t2v_eval.reporting.outcomes import PairVerdicts, label_of
from t2v_eval.reporting.privacy import without_paths

LONGEST_EXCHANGE = 6000


def evidence(told: StoryVideos, show: Callable[[VideoResult], Shown], pairs: PairVerdicts) -> Json:
    prompt = prompt_of(told)
    return {
        "events": [event.as_dict() for event in prompt.events],
        "videos": [
            {
                **show(video)._asdict(),
                "pair": pair._asdict() if (pair := pairs.get(id(stored))) else None,
                "why": video.reason,
                "file": video.file and video.file.name,
                "prompt": video.prompt.text if video.prompt.text != prompt.text else None,
                "withheld": [at for at, event in enumerate(video.prompt.events) if event.withheld],
                "events": [_event(event, video) for event in video.events],
                "votes": [_vote(video.prompt, vote) for vote in video.votes],
            }
            for _, stored in told
            for video in [replace(stored, votes=tuple(stored.votes))]  # a large run's are on disk
        ],
    }


def _event(result: EventResult, video: VideoResult) -> Json:
    found: Json = {"done": result.done, "p": round(result.p, 3), "start": result.start, "end": result.end}
    if result.change:
        found["change"] = [one.as_dict() for one in result.change]
    if result.face:
        found["face"] = _face(result.face)
    found |= {"reason": _deciding_reason(result, video), "label": label_of(result, video)}
    return found | {"ballots": result.ballots, "index": result.index}


def _deciding_reason(result: EventResult, video: VideoResult) -> str:
    """The words of the first vote that agrees with the verdict."""
    votes = [dict(enumerate(vote.findings)) for vote in successful(video.votes)] or [v.partial for v in video.votes]
    findings = [own[result.index] for own in votes if result.index in own]
    agreeing = (one for one, yes in zip(findings, result.ballots, strict=False) if yes == result.done)
    return next((_shorten(one.reason) for one in agreeing if one.reason), "")


def _face(face: Face) -> Json:
    found = face.model_dump(include={"observed", "time", "box", "onset", "strength", "held", "unsure", "probabilities"})
    return found | {
        "person": face.right_person,
        "baseline": face.baseline and face.baseline.model_dump(),
        "timeline": [(one.time, one.probabilities) for one in face.timeline],
    }


def _vote(prompt: Prompt, vote: Verdict) -> Json:
    return {
        "status": vote.status,
        "reason": without_paths(vote.reason),
        "frames": vote.frames,
        "scores": {describe(name).title: score for name, score in vote.scores.items()},
        "findings": [{"p": round(finding.p, 3), "reason": finding.reason} for finding in vote.findings],
        "answers": [_answer(prompt, answer) for answer in vote.answers],
        "exchanges": [[_shorten(exchange.sent), _shorten(exchange.received)] for exchange in vote.exchanges],
    }


def _answer(prompt: Prompt, answer: Answer) -> Json:
    question, p = prompt.questions[answer.question], max(answer.probabilities)
    chosen = [option for option, own in zip(question.options, answer.probabilities, strict=True) if own == p]
    return {"question": question.text, "way": answer.way, "wanted": question.answer, "chosen": " or ".join(chosen)}


def _shorten(text: str) -> str:
    """A long text without its middle, since a reply's verdict comes last."""
    half = LONGEST_EXCHANGE // 2
    return text if len(text) <= LONGEST_EXCHANGE else f"{text[:half]}\n[... the rest is in the run ...]\n{text[-half:]}"
