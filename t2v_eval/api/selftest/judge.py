"""Has a judge prove itself, and judge drawn clips whose right verdicts are known."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from PIL import Image, ImageDraw

from t2v_eval.api.selftest.results import MemoryMeter, StepResult, reading_options, unpaid
from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import EVENTS, Event, Prompt, Usage
from t2v_eval.engine.forecast import MeasuredSpeed, judge_key
from t2v_eval.judges.proof import COLOURS
from t2v_eval.utils import cache
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import replacing
from t2v_eval.video.writer import write_video

_SIZE, _FRAMES, _FPS = (512, 288), 32, 8
PROMPT = Prompt(
    id="control",
    text="A red circle turns blue.",
    events=(Event(text="A red circle turns blue", before="the circle is red", after="the circle is blue"),),
)
# Each clip's colours, and whether it shows the event.
CONTROLS = {"red to blue": ("red", "blue", True), "blue to red": ("blue", "red", False), "red": ("red", "red", False)}


def try_judge(config: JudgeConfig, folder: Path, budget: Budget, may_pay: bool) -> Iterator[StepResult]:
    settings = {key: value for key, value in config.settings.items() if key != "batch_api"}  # it cannot wait a day
    with reading_options():
        scorer = VideoScorer(config.model_copy(update={"settings": settings}), budget)
    judge, clips = scorer.judge, {name: _draw(folder, *colours[:2]) for name, colours in CONTROLS.items()}
    with closing(judge), MemoryMeter() as memory:
        if not (judge.is_free or may_pay):
            each = scorer.events.estimate(scorer.open(clips["red"]), PROMPT)
            yield unpaid(Usage.total([each] * (len(clips) + 1)).cost)
            return
        judge.check()
        started = time.monotonic()
        if proof := judge.prove(len(scorer.events.frames(scorer.open(clips["red"]), PROMPT))):
            if problem := proof.fault or proof.doubt:
                yield StepResult("frames", "failed", f"On a made-up clip {problem}.")
            else:
                yield StepResult(
                    "frames", "ok", f"{judge.name} gets all {proof.frames} frames, in order, and answers as asked"
                )
            if proof.fault:
                return
        if (fault := judge.sharing_fault()) is not None:
            differ = f"Shared and separate passes differ: {fault}. Use --judge-set share=false."
            yield StepResult(
                "sharing", "failed" if fault else "ok", differ if fault else "shared and separate passes agree"
            )
        loading, seconds, usage, wrong = time.monotonic() - started, [], Usage(), []
        for name, file in clips.items():
            started = time.monotonic()
            result = scorer.run(EVENTS, scorer.open(file), PROMPT)
            seconds.append(time.monotonic() - started)
            usage += result.usage
            if result.status != "scored":
                yield StepResult("controls", "failed", f"{result.status}: {result.reason}")
                return
            if (result.findings[0].p > 0.5) != CONTROLS[name][2]:
                wrong.append(f"{'misses it' if CONTROLS[name][2] else 'sees it'} in the clip '{name}'")
        used = str(memory)
    event = PROMPT.events[0].text
    if wrong:
        yield StepResult(
            "controls", "failed", f"Asked for '{event}', it {' and '.join(wrong)}. The clips are in {folder}."
        )
    else:
        yield StepResult("controls", "ok", f"sees '{event}', and not its reverse or a circle that stays red")
    paid = judge.profile.paid
    device = "the server" if paid else str(judge.environment().get("device", "this machine"))
    typical = sorted(seconds)[1]
    yield StepResult("time", "ok", f"{typical:.1f} s a video of one event on {device}, after {loading:.1f} s to start")
    yield StepResult("memory", "ok", used)
    if budget.spent and paid:
        yield StepResult("money", "ok", f"${budget.spent:.4f} spent so far, at list prices")
    each_request = sum(seconds) / max(usage.requests, 1)
    timing = MeasuredSpeed(
        seconds=each_request if paid else typical, device=device, on_gpu=not paid and device != "cpu"
    )
    cache.keep(timing, *judge_key(judge.name, judge.server))
    if config.judge == "auto" and timing.on_gpu:  # for a plan on a login node, where it names another model
        cache.keep(timing, *judge_key("auto"))


def _draw(folder: Path, first: str, last: str) -> Path:
    """A circle that drifts across the picture, and has the second colour from half way."""

    def frame(number: int) -> Image.Image:
        picture = Image.new("RGB", _SIZE, "white")
        ImageDraw.Draw(picture).circle((190 + 4 * number, 144), 100, COLOURS[first if 2 * number < _FRAMES else last])
        return picture

    with replacing(file := folder / f"control-{first}-{last}.mp4") as draft:
        write_video(draft, map(frame, range(_FRAMES)), _FPS)
    return file
