"""Tests a judge: whether it gets its frames, and how it judges drawn clips whose right verdicts are known."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from PIL import Image, ImageDraw

from t2v_eval.api.selftest.results import MemoryMeter, StepResult, raising_mistyped, skipped_for_cost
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
    """Test one judge on the control clips, yield each step's result, and cache its speed for later forecasts."""
    settings = {key: value for key, value in config.settings.items() if key != "batch_api"}  # it cannot wait a day
    with raising_mistyped():
        scorer = VideoScorer(config.model_copy(update={"settings": settings}), budget)
    judge = scorer.judge
    judge.votes = 1  # each clip is asked about once, so a server need not cache its frames
    clips = {name: _draw_control_clip(folder, first, last) for name, (first, last, _) in CONTROLS.items()}
    with closing(judge), MemoryMeter() as memory:
        if not (judge.is_free or may_pay):
            usage_per_clip = scorer.events.estimate(scorer.open(clips["red"]), PROMPT)
            yield skipped_for_cost(Usage.total([usage_per_clip] * (len(clips) + 1)).cost)
            return
        judge.check()
        started = time.monotonic()
        if proof := judge.prove(len(scorer.events.frames(scorer.open(clips["red"]), PROMPT))):
            if problem := proof.fault or proof.doubt:
                yield StepResult("frames", "failed", f"On a made-up clip {problem}.")
            else:
                detail = f"{judge.name} gets all {proof.frames} frames, in order, and answers as asked"
                yield StepResult("frames", "ok", detail)
            if proof.fault:
                return
        if (difference := judge.sharing_fault()) is not None:
            yield _sharing_step(difference)
        loading_seconds = time.monotonic() - started
        seconds, usage, mistakes = [], Usage(), []
        for name, (_, _, shows_event) in CONTROLS.items():
            started = time.monotonic()
            result = scorer.run(EVENTS, scorer.open(clips[name]), PROMPT)
            seconds.append(time.monotonic() - started)
            usage += result.usage
            if result.status != "scored":
                yield StepResult("controls", "failed", f"{result.status}: {result.reason}")
                return
            if (result.findings[0].p > 0.5) != shows_event:
                mistakes.append(f"{'misses it' if shows_event else 'sees it'} in the clip '{name}'")
        peak_memory = str(memory)
    yield _controls_step(mistakes, folder)
    paid = judge.profile.paid
    device = "the server" if paid else str(judge.environment().get("device", "this machine"))
    typical = median(seconds)
    detail = f"{typical:.1f} s a video of one event on {device}, after {loading_seconds:.1f} s to start"
    yield StepResult("time", "ok", detail)
    yield StepResult("memory", "ok", peak_memory)
    if budget.spent and paid:
        yield StepResult("money", "ok", f"${budget.spent:.4f} spent so far, at list prices")
    per_request = sum(seconds) / max(usage.requests, 1)
    timing = MeasuredSpeed(seconds=per_request if paid else typical, device=device, on_gpu=not paid and device != "cpu")
    cache.keep(timing, *judge_key(judge.name, judge.server))
    if config.judge == "auto" and timing.on_gpu:  # for a plan on a login node, where it names another model
        cache.keep(timing, *judge_key("auto"))


def _sharing_step(difference: str) -> StepResult:
    """Report whether a local judge answers alike when its questions share one pass over the frames."""
    if difference:
        detail = f"Shared and separate passes differ: {difference}. Use --judge-set share=false."
        return StepResult("sharing", "failed", detail)
    return StepResult("sharing", "ok", "shared and separate passes agree")


def _controls_step(mistakes: list[str], folder: Path) -> StepResult:
    """Report the judge's mistakes on the control clips, or that it made none."""
    event = PROMPT.events[0].text
    if mistakes:
        detail = f"Asked for '{event}', it {' and '.join(mistakes)}. The clips are in {folder}."
        return StepResult("controls", "failed", detail)
    return StepResult("controls", "ok", f"sees '{event}', and not its reverse or a circle that stays red")


def _draw_control_clip(folder: Path, first: str, last: str) -> Path:
    """Write a clip of a drifting circle that changes from the colour `first` to `last` half way. Return its path."""

    def frame(number: int) -> Image.Image:
        picture = Image.new("RGB", _SIZE, "white")
        ImageDraw.Draw(picture).circle((190 + 4 * number, 144), 100, COLOURS[first if 2 * number < _FRAMES else last])
        return picture

    with replacing(file := folder / f"control-{first}-{last}.mp4") as draft:
        write_video(draft, map(frame, range(_FRAMES)), _FPS)
    return file
