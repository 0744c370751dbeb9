"""Measures the expression and identity checks on faces whose truth is known.

    python -m scripts.measure_faces FACES_DIR --out DIR [--judge J] [--judge-set KEY=VALUE] [--part london ...]

FACES_DIR holds the pictures and a labels.jsonl with `file`, `subset`, `emotion` and `actor`. The judge's answers are
kept in DIR, so the same command goes on where it stopped.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from PIL import Image
from scipy.stats import binomtest

from scripts.kept import kept_judge
from t2v_eval.checks.expressions import ExpressionCheck
from t2v_eval.checks.faces import reading
from t2v_eval.checks.identity import IdentityCheck
from t2v_eval.cli.options import parse_settings
from t2v_eval.core.emotions import Emotion
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.verdict import CheckResult, Finding
from t2v_eval.generators import animatic
from t2v_eval.generators.base import ClipRequest, GeneratorOptions
from t2v_eval.judges.base import Transcript
from t2v_eval.suites.load import load_suite
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

Trials = Iterator[tuple[str, bool]]  # the name of a figure, and one trial's outcome

SIZE, FPS, SECONDS_A_POSE = (1280, 720), 8, 1.5
PORTRAIT = 384  # pixels, at which a London face is about 128 wide: a tenth of the frame
WORDINGS = ("Does {who} look {adjective}?", "Is {who} {adjective}?", "Is the expression of {who} {adjective}?")
WEIGHTS = (0, 0.25, 0.5, 1, 2)
# Model-labelled from the pictures. The other sitters are women.
MEN = {f"london-{n:03}" for n in (24, 29, 44, 69, 119, 125, 128, 130, 140, 143, 173)}


def write_scene(path: Path, *people: Sequence[Image.Image]) -> Path:
    """A 720p clip in which the people stand from left to right, each going through their portraits in turn."""
    frames = []
    for poses in zip(*people, strict=True):
        frame = Image.new("RGB", SIZE, (150, 160, 170))
        for place, portrait in enumerate(poses, 1):
            centre = SIZE[0] * place // (len(poses) + 1)
            frame.paste(portrait.resize((PORTRAIT, PORTRAIT)), (centre - PORTRAIT // 2, SIZE[1] - PORTRAIT))
        frames += [frame] * round(FPS * SECONDS_A_POSE)
    write_video(path, frames, FPS)
    return path


def asking_for(emotion: Emotion, actor: str = "the person") -> Prompt:
    event = Event(text=f"{actor} looks {emotion}", kind="expression", actor=actor, emotion=emotion)
    return Prompt(id="trial", text=event.text, events=(event,))


class Bench:
    def __init__(self, faces: Path, out: Path, judge: str, settings: dict[str, Any]) -> None:
        self._faces, self._out, self._settings = faces, out, settings
        self._labels = [json.loads(line) for line in (faces / "labels.jsonl").read_text().splitlines()]
        self._judge, for_check = kept_judge(judge, settings, ExpressionCheck.Settings.model_fields, out)
        self.expressions = ExpressionCheck(self._judge, for_check)

    def london(self) -> Trials:
        for row in self._subset("london"):
            found = self._find(self._faces / row["file"], asking_for("happy"))
            yield "smile credited if and only if posed", (found.p > 0.5) == (row["emotion"] == "happy")
            yield "right of seven", _observed(found) == row["emotion"]
            odds = found.face.probabilities if found.face else {}
            yield "right of the two", bool(odds) and (odds["happy"] > odds["neutral"]) == (row["emotion"] == "happy")

    def small(self) -> Trials:
        """Every other clip runs from the smile to the neutral face."""
        for number, (name, poses) in enumerate(self._sitters.items()):
            smile_first = number % 2 == 1
            found = self._find(self._scene(f"small-{name}", poses[::-1] if smile_first else poses), asking_for("happy"))
            credited = found.p > 0.5 and found.start is not None and found.end is not None
            halves = credited and (found.start or 0) < SECONDS_A_POSE, credited and (found.end or 0) >= SECONDS_A_POSE
            yield "half of the clip read rightly", halves[0] == smile_first
            yield "half of the clip read rightly", halves[1] != smile_first
            yield "both halves read rightly", halves == (smile_first, not smile_first)

    def pairs(self) -> Trials:
        """A woman and a man, of whom one smiles. The side and the smiler alternate."""
        women, men = ([name for name in self._sitters if (name in MEN) == wanted] for wanted in (False, True))
        for number, (woman, man) in enumerate(zip(women, men, strict=False)):
            cast = [("the woman", woman), ("the man", man)]
            (smiler, first), (other, second) = cast[::-1] if number % 2 else cast
            people = [self._sitters[first], self._sitters[second][:1] * 2]
            clip = self._scene(f"pair-{number}", *(people[::-1] if number % 4 > 1 else people))
            yield "smile credited to the smiler", self._find(clip, asking_for("happy", smiler)).p > 0.5
            yield "smile refused to the other", self._find(clip, asking_for("happy", other)).p <= 0.5

    def fer2013(self) -> Trials:
        """Every picture is asked for the same emotion, so the label cannot leak."""
        for row in self._subset("fer2013"):
            found = self._find(self._faces / row["file"], asking_for("happy"))
            yield "right of seven", _observed(found) == row["emotion"]

    def held_out(self) -> Trials:
        """Each person is read with the wording and weight that do best on everyone else, in both sets."""
        rows = self._subset("london") + self._subset("fer2013")
        videos, prompt = [Video(self._faces / row["file"]) for row in rows], asking_for("happy")
        right = {}
        for wording, weight in product(WORDINGS, WEIGHTS):
            with mock.patch.multiple(reading, _ABOUT_EACH=wording, _LIST_WEIGHT=weight):
                verdicts = [self.expressions.run(video, prompt, Transcript()) for video in videos]
            seen = [_observed(verdict.findings[0]) for verdict in verdicts]
            right[wording, weight] = np.array(seen) == [row["emotion"] for row in rows]
        people = np.array([row.get("actor") or row["file"] for row in rows])
        subsets = np.array([row["subset"] for row in rows])
        for place, row in enumerate(rows):
            others = [(people != people[place]) & (subsets == subset) for subset in set(subsets)]
            merit = {way: sum(outcomes[some].mean() for some in others) for way, outcomes in right.items()}
            best = max(merit, key=merit.__getitem__)
            yield f"{row['subset']}, right of seven", bool(right[best][place])
            yield "the default is chosen", best == (reading._ABOUT_EACH, reading._LIST_WEIGHT)

    def acted(self) -> Trials:
        for row in self._subset("crema_d"):
            emotion = row["face_only_majority"][0]
            yield "the crowd's emotion credited", self._find(self._faces / row["file"], asking_for(emotion)).p > 0.5

    def drawn(self) -> Trials:
        """The first story of each emotion in social-mini, as written and with the expression given to someone else."""
        generator, seen = animatic.create("animatic", GeneratorOptions()), set()
        for prompt in load_suite("social-mini").prompts:
            wanted = [event for event in prompt.events if event.emotion]
            if len(wanted) != 1 or wanted[0].emotion in seen or not prompt.story or len(prompt.story.cast) < 2:
                continue
            seen.add((event := wanted[0]).emotion)
            if not (clip := self._out / f"drawn-{prompt.id}.mp4").exists():
                generator.make(ClipRequest(prompt=prompt, text=prompt.text, seed=0, workdir=self._out), clip)
            other = next(character.label for character in prompt.story.cast if character.label != event.actor)
            for actor in (event.actor, other)[: 1 if event.emotion == "neutral" else 2]:
                asked = prompt.model_copy(
                    update={"events": (event.model_copy(update={"actor": actor, "cause": None}),)}
                )
                credited = self._find(clip, asked).p > 0.5
                yield ("credited", credited) if actor == event.actor else ("refused to the other", not credited)

    def identity(self) -> Trials:
        """One sitter in two poses, or replaced half-way by the next of the same gender, in the same white shirt."""
        check = IdentityCheck(self._judge, {k: v for k, v in self._settings.items() if k == "face_detector"})
        names = sorted(self._sitters, key=MEN.__contains__)
        for name, following in zip(names, names[1:] + names[:1], strict=True):
            neutral, smile = self._sitters[name]
            for kept, second in ((True, smile), (False, self._sitters[following][1])):
                clip = self._scene(f"identity-{name}-{kept}", [neutral, second])
                score = self._verdict(check, clip, asking_for("happy")).score
                yield f"{'kept look' if kept else 'swap'} told at 0.75", score is not None and (score > 0.75) == kept

    @cached_property
    def _sitters(self) -> dict[str, list[Image.Image]]:
        """Each London sitter, neutral and then smiling."""
        sitters = defaultdict(list)
        for row in sorted(self._subset("london"), key=lambda row: (row["actor"], row["emotion"] == "happy")):
            sitters[row["actor"]].append(Image.open(self._faces / row["file"]).convert("RGB"))
        return sitters

    def _subset(self, name: str) -> list[dict[str, Any]]:
        return [row for row in self._labels if row["subset"] == name]

    def _scene(self, name: str, *people: Sequence[Image.Image]) -> Path:
        path = self._out / f"{name}.mp4"
        return path if path.exists() else write_scene(path, *people)

    def _find(self, clip: Path, prompt: Prompt) -> Finding:
        return self._verdict(self.expressions, clip, prompt).findings[0]

    def _verdict(self, check: ExpressionCheck | IdentityCheck, clip: Path, prompt: Prompt) -> CheckResult:
        return check.run(Video(clip), prompt, Transcript())


def _observed(finding: Finding) -> Emotion | None:
    return finding.face.observed if finding.face else None


def main() -> None:
    parts = ["london", "small", "pairs", "fer2013", "held-out", "acted", "drawn", "identity"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--judge", default="auto")
    parser.add_argument("--judge-set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--part", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    bench = Bench(options.faces, options.out, options.judge, parse_settings(options.judge_set))
    print(options.judge, options.judge_set, bench.expressions.settings)
    for part in options.part:
        trials: Callable[[], Trials] = getattr(bench, part.replace("-", "_"))
        outcomes = defaultdict(list)
        for figure, outcome in trials():
            outcomes[figure].append(outcome)
        for figure, each in outcomes.items():
            low, high = binomtest(right := sum(each), len(each)).proportion_ci(method="wilson")
            print(
                f"{part}: {figure}: {right}/{len(each)} = {right / len(each):.2f} ({low:.2f} to {high:.2f})", flush=True
            )


if __name__ == "__main__":
    main()
