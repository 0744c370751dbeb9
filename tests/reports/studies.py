"""Invented runs on the built-in stories, with every kind of verdict."""

import random

from scripts.synthetic_runs import FACE_BOX, INVENTED, write_run
from t2v_eval.core import EMOTIONS, Answer, CheckResult, Face, Finding
from t2v_eval.suites.load import load_suite
from t2v_eval.suites.selection import Selection

JUDGE = INVENTED.model_copy(update={"votes": 1})


def stories(suite, count, mode="told"):
    chosen = {one.id for one in Selection(sample=count).pick(load_suite(suite).prompts)}
    return [one for one in load_suite(suite, mode).prompts if one.id in chosen]


def votes(skill, refused=()):
    """A false belief or an implied prompt halves the skill."""

    def cast(item):
        prompt = item.prompt
        if (prompt.id, item.seed) in refused:
            return [CheckResult(status="judge_refused", reason=f"filter {item.seed}")]
        rng = random.Random(f"{skill} {prompt.id} {prompt.mode} {item.seed}")
        own = skill / (1 + (prompt.mode == "implied")) / (1 + bool(prompt.twin and prompt.twin.belief == "false"))
        findings = {}
        for at, event in enumerate(prompt.events):
            yes, face = rng.random() < own, None
            if event.emotion:
                seen = (
                    event.emotion
                    if yes
                    else rng.choice([one for one in (*EMOTIONS, None) if one not in event.emotions])
                )
                face = Face(observed=seen, time=1 if seen else None, box=FACE_BOX, right_person=rng.random() < 0.8)
            findings[at] = Finding(p=yes, start=at / 4 if yes else None, face=face)
        answers = [
            Answer(question=at, way="direct", probabilities=[rng.random() for _ in one.options])
            for at, one in enumerate(prompt.questions)
            if one.options
        ]
        return [CheckResult(findings=findings, answers=answers)]

    return cast


def write(folder, prompts, clip, skill, *, missing=(), refused=(), **more):
    def video(item):
        return (item.prompt.id, item.seed) not in missing and clip

    return write_run(folder, prompts, video, votes(skill, refused), instrument=JUDGE, **more).path
