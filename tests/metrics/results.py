"""Small results, written out by the flags that a judge gave."""

from pathlib import Path

from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.result import RunResult, VideoResult
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Finding, Verdict
from t2v_eval.metrics.summary import summarise
from t2v_eval.metrics.votes import count_votes


def story(events=3, id="s", **fields):
    events = [Event(text=f"Event {n}") for n in range(events)] if isinstance(events, int) else events
    return Prompt(id=id, text=f"The story of {id}.", events=events, **fields)


def vote(*findings, **fields):
    return Verdict(findings=[one if isinstance(one, Finding) else Finding(p=one) for one in findings], **fields)


def video(prompt, *votes, rule="unanimous", seed=0):
    events = count_votes(prompt, votes, rule)
    return VideoResult(prompt, seed, "scored" if events else "missing", events=events, votes=votes)


def values(*videos, unscored="skip"):
    return {name: score.value for name, score in summarise(videos, unscored).items()}


def run(videos, unscored="skip"):
    metrics = summarise(videos, unscored)
    return RunResult(
        Path(), "m", "suite", None, "unanimous", unscored, tuple(videos), {}, metrics, None, 0, Usage(), ()
    )
