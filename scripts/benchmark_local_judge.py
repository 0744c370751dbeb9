"""A local judge's speed, each time beside its baseline, and how long the command takes to start.

    python scripts/benchmark_local_judge.py CLIP CLIP CLIP CLIP [--judge J] [--part PART ...]

The baseline is one full forward pass for each question, with the same model, frames and precision.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.verdict import EVENTS as EVENTS_CHECK
from t2v_eval.core.verdict import EXPRESSIONS, CheckResult
from t2v_eval.judges.base import Choice, JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge
from t2v_eval.judges.local.judge import LocalJudge
from t2v_eval.utils.budget import Budget
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

PARTS = ("questions", "score", "floor", "start")
EIGHT_FRAMES = Sampling(8, max_side=512)
EVENTS = [
    "A woman opens a box",
    "The woman takes out a red ball",
    "A dog runs into the room",
    "The woman throws the ball",
    "The dog catches the ball",
    "The woman leaves the room",
    "A bear reaches for honey",
    "A boy climbs a tree",
    "A man pours water into a glass",
    "A car drives over a bridge",
    "A bird lands on a branch",
    "A cat jumps onto a table",
]
SMILE = Event(text="The person smiles", kind="expression", actor="the person", emotion="happy")


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """Call `work`, and return its seconds and its result."""
    start = time.perf_counter()
    result = work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start, result


def story(actions: int, *more: Event) -> Prompt:
    return Prompt(id="story", text="A story", events=(*(Event(text=text) for text in EVENTS[:actions]), *more))


def yes_probabilities(judge: LocalJudge, clip: Path, events: Sequence[str]) -> list[float]:
    """Ask whether eight frames of the clip show each event, and return the probabilities of yes."""
    questions = [Choice(f'Does this video show "{event}"?') for event in events]
    return [yes for yes, _ in judge.choose(Video(clip).sample(EIGHT_FRAMES), questions, Transcript())]


def checks_of(prompt: Prompt) -> list[str]:
    return [EVENTS_CHECK, EXPRESSIONS] if prompt.expressions else [EVENTS_CHECK]


def prefetch(scorer: VideoScorer, video: Video, prompt: Prompt) -> None:
    for name in checks_of(prompt):
        scorer.checks[name].prefetch(video, prompt)


def vote(scorer: VideoScorer, video: Video, prompt: Prompt) -> list[CheckResult]:
    """Run the checks that the prompt needs on the video, once."""
    results = [scorer.run(name, video, prompt) for name in checks_of(prompt)]
    assert all(result.status == "scored" for result in results), results
    return results


def command(*arguments: str | Path) -> None:
    """Run t2v-eval with these arguments in a new process."""
    subprocess.run([sys.executable, "-m", "t2v_eval", *arguments], check=True, capture_output=True)


def warmed(judge: Any, clip: Path) -> LocalJudge:
    """Return the judge, loaded and past its slow first pass, which is on a picture that no timed work meets again."""
    assert isinstance(judge, LocalJudge), "name a local judge"
    judge.choose([Frame(Video(clip).sample(Sampling(1, max_side=100))[0].image)], [Choice("Is it?")], Transcript())
    return judge


class Benchmark:
    """Each method named in `PARTS` times one thing and prints the result."""

    def __init__(self, clips: list[Path], spec: str) -> None:
        self.clips, self.spec = clips, spec

    def judge(self, **settings: Any) -> LocalJudge:
        return warmed(create_judge(self.spec, JudgeOptions(settings=settings)), self.clips[0])

    def scorer(self, **settings: Any) -> VideoScorer:
        scorer = VideoScorer(JudgeConfig(judge=self.spec, settings=settings), Budget())
        warmed(scorer.judge, self.clips[0])
        return scorer

    def questions(self) -> None:
        """Time 12 questions on one clip with shared passes, against a full pass for each."""
        plain, theirs = timed(partial(yes_probabilities, self.judge(share=False), self.clips[0], EVENTS))
        shared, ours = timed(partial(yes_probabilities, judge := self.judge(), self.clips[0], EVENTS))
        gap = max(abs(p_shared - p_plain) for p_shared, p_plain in zip(ours, theirs, strict=True))
        print(judge.name, judge.environment(), f"{torch.get_num_threads()} threads")
        print(f"12 questions: {shared:.1f} s against {plain:.1f} s, {plain / shared:.1f}x; largest gap in p {gap:.1g}")

    def score(self) -> None:
        """Time the whole `score` command, with imports and loading, against unshared passes on a loaded model."""
        with tempfile.TemporaryDirectory() as scratch:
            videos, suite = Path(scratch, "videos"), Path(scratch, "suite.jsonl")
            videos.mkdir()
            rows = []
            for number, clip in enumerate(self.clips):
                shutil.copy(clip, videos / f"s{number}{clip.suffix}")
                rows.append({"id": f"s{number}", "prompt": f"Story {number}", "events": EVENTS[number % 7 :][:6]})
            suite.write_text("\n".join(map(json.dumps, rows)))
            options = ("--suite", suite, "--out", Path(scratch, "run"), "--judge", self.spec)
            ours, _ = timed(lambda: command("score", videos, *options))
        judge = self.judge(share=False)
        plain, _ = timed(
            lambda: [yes_probabilities(judge, c, row["events"]) for c, row in zip(self.clips, rows, strict=True)]
        )
        print(f"score, {len(rows)} videos of 6 events: {ours:.1f} s against {plain:.1f} s, {plain / ours:.1f}x")

    def floor(self) -> None:
        """Time a vote against the vision encoder's part of it, which is the least that it could take."""
        for name, prompt in (("3 actions", story(3)), ("3 actions and an expression", story(3, SMILE))):
            for clip in self.clips:
                looking, asking, vision, pictures = self._vote_in_parts(clip, prompt)
                whole, floor = looking + asking, f"{vision:.1f} s to encode its {pictures} pictures"
                ratios = f"{whole / vision:.2f}x; {asking / vision:.2f}x without decoding and finding faces"
                print(f"{name}, {clip.name[:24]}: {whole:.1f} s against {floor}, {ratios}")

    def _vote_in_parts(self, clip: Path, prompt: Prompt) -> tuple[float, float, float, int]:
        """Seconds to decode and find faces, seconds for the rest, and the vision encoder's seconds and pictures."""
        scorer, passes = self.scorer(), []
        assert isinstance(scorer.judge, LocalJudge)
        vision = scorer.judge.model.vision
        encode = vision.encode

        def clocked(images: Sequence[Image], grouped: bool = False) -> Any:
            seconds, features = timed(lambda: encode(images, grouped))
            passes.append((seconds, len(images)))
            return features

        vision.encode = clocked  # type: ignore[method-assign]
        video = scorer.open(clip)
        looking, _ = timed(lambda: prefetch(scorer, video, prompt))
        asking, _ = timed(lambda: vote(scorer, video, prompt))
        return looking, asking, sum(seconds for seconds, _ in passes), sum(count for _, count in passes)

    def start(self) -> None:
        """Time how long the quickest commands take to start and finish."""
        for arguments in (["--help"], ["list", "models"], ["list", "suites"], ["list", "judges"]):
            seconds = statistics.median(timed(partial(command, *arguments))[0] for _ in range(7))
            print(f"{' '.join(arguments)}: {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--judge", default="auto")
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    benchmark = Benchmark(options.clips, options.judge)
    for part in options.part:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
