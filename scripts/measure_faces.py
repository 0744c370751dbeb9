"""Measures the expression and identity checks on faces whose truth is known.

    python -m scripts.measure_faces DATA_DIR --out DIR [--judge J] [--judge-set KEY=VALUE] [--part london ...]

DATA_DIR holds ferplus/, clips/faces/ and clips/people/. The judge's answers are kept in DIR, so the same command goes
on where it stopped. `--judge-set face_reader=judge` measures the judge's own reading.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from scripts.ferplus import Part, read_ferplus
from scripts.kept import kept_judge
from scripts.measure_face_reader import BACKGROUND, print_confusion, share
from t2v_eval.audits.people.benchmark import face_event
from t2v_eval.audits.people.clips import is_development, read_labels
from t2v_eval.checks.expressions import ExpressionCheck
from t2v_eval.checks.identity import IdentityCheck
from t2v_eval.cli.options import parse_settings
from t2v_eval.core.emotions import EMOTIONS, Emotion
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.verdict import CheckResult, Finding
from t2v_eval.generators import animatic
from t2v_eval.generators.base import ClipRequest, GeneratorOptions
from t2v_eval.judges.base import Transcript
from t2v_eval.suites.load import load_suite
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

Trials = Iterator[tuple[str, bool]]  # the name of a figure, and one trial's outcome

SIZE, FPS, SECONDS_A_POSE = (1280, 720), 4, 1.5
PORTRAIT = 384  # pixels, at which a London face is about 128 wide: a tenth of the frame
FER_FACE, MOST_OF_A_CLASS = 160, 40
# Model-labelled from the pictures. The other sitters are women.
MEN = {f"london-{n:03}" for n in (24, 29, 44, 69, 119, 125, 128, 130, 140, 143, 173)}

_opened = lru_cache(maxsize=1)(Video)  # a clip that is asked about twice is searched for faces once


def write_scene(path: Path, *people: Sequence[Image.Image], side: int = PORTRAIT, sways: bool = False) -> Path:
    """A 720p clip in which the people stand from left to right, each going through their portraits in turn."""
    frames, random = [], np.random.default_rng(0)
    for poses in zip(*people, strict=True):
        for _ in range(round(FPS * SECONDS_A_POSE)):
            frames.append(frame := Image.new("RGB", SIZE, BACKGROUND))
            for place, portrait in enumerate(poses, 1):
                tilt, zoom, shift = random.uniform(-1, 1, 3) * (5, 0.05, 10) * sways
                shown = portrait.convert("RGB").resize((round(side * (1 + zoom)),) * 2)
                shown = shown.rotate(tilt, Image.Resampling.BILINEAR, fillcolor=BACKGROUND)
                frame.paste(shown, (round(SIZE[0] * place / (len(poses) + 1) - side / 2 + shift), SIZE[1] - PORTRAIT))
    write_video(path, frames, FPS)
    return path


def asking_for(emotion: Emotion, actor: str = "the person") -> Prompt:
    """Return a prompt whose only event is that the actor shows this emotion."""
    event = Event(text=f"{actor} looks {emotion}", kind="expression", actor=actor, emotion=emotion)
    return Prompt(id="trial", text=event.text, events=(event,))


def reacting_with(emotion: Emotion, actor: str = "the person") -> Prompt:
    """Return a prompt in which the expression follows another event, so that it must be a change."""
    prompt = asking_for(emotion, actor)
    return prompt.model_copy(update={"events": (Event(text="A bell rings"), *prompt.events)})


def flawed(image: Image.Image, flaw: str) -> Image.Image:
    """Return the image blurred, overexposed or darkened, as `flaw` says."""
    if flaw == "blurred":
        return image.filter(ImageFilter.GaussianBlur(image.width / 60))
    return ImageEnhance.Brightness(image).enhance({"bright": 2.0, "dark": 0.1}[flaw])


class Bench:
    """Each public method is one part of the measurement, and yields the outcomes of its trials."""

    def __init__(self, data: Path, out: Path, judge: str, settings: dict[str, Any], half: Part) -> None:
        self._data, self._faces, self._out, self._settings, self._half = data, data / "clips/faces", out, settings, half
        self._labels = [json.loads(line) for line in (self._faces / "labels.jsonl").read_text().splitlines()]
        self._judge, for_check = kept_judge(judge, settings, ExpressionCheck.Settings.model_fields, out)
        self.expressions = ExpressionCheck(self._judge, for_check)

    def london(self) -> Trials:
        """Still portraits of the London sitters, each asked for a smile."""
        for row in self._subset("london"):
            finding = self._finding(self._faces / row["file"], asking_for("happy"))
            yield "smile credited if and only if posed", (finding.p > 0.5) == (row["emotion"] == "happy")
            yield "right of seven", _observed(finding) == row["emotion"]
            odds = finding.face.probabilities if finding.face else {}
            yield "right of the two", bool(odds) and (odds["happy"] > odds["neutral"]) == (row["emotion"] == "happy")

    def smiles(self) -> Trials:
        """Each sitter going from neutral to a smile, and the reverse, asked for a smile as a reaction."""
        for name, poses in self._sitters.items():
            finding = self._finding(self._scene(f"smile-{name}", poses, sways=True), reacting_with("happy"))
            yield "credited", finding.p > 0.5
            yield "credited, with its onset right", finding.p > 0.5 and 0 <= (finding.start or 0) - SECONDS_A_POSE < 0.5
            finding = self._finding(self._scene(f"fade-{name}", poses[::-1], sways=True), reacting_with("happy"))
            yield "credited if played backwards", finding.p > 0.5

    def ferplus(self) -> Trials:
        """Someone's neutral face, then a face of each class in its place. All are asked for the same emotion."""
        wanted, seen = [], []
        for emotion, faces in self._ferplus.items():
            for number, face in enumerate(faces[:MOST_OF_A_CLASS]):
                poses = [self._ferplus["neutral"][-1 - number], face]
                clip = self._scene(f"{self._half}-{emotion}-{number}", poses, side=FER_FACE)
                wanted.append(emotion)
                seen.append(_observed(self._finding(clip, reacting_with("happy"))))
                yield "right of seven", seen[-1] == emotion
        print_confusion(wanted, seen)

    def unchanged(self) -> Trials:
        """One picture throughout, swaying. The check is asked for whatever it saw, which is the most that can pass."""
        sitters = [(f"{name}-{n}", poses[n], PORTRAIT) for name, poses in self._sitters.items() for n in (0, 1)]
        others = [
            (f"{self._half}-{emotion}-{n}", face, FER_FACE)
            for emotion, faces in self._ferplus.items()
            for n, face in enumerate(faces[:12])
        ]
        for name, face, side in sitters + others:
            clip = self._scene(f"unchanged-{name}", [face, face], side=side, sways=True)
            seen = _observed(self._finding(clip, asking_for("happy")))
            passes = seen is not None and seen != "neutral" and self._finding(clip, reacting_with(seen)).p > 0.5
            yield f"{'London' if side == PORTRAIT else 'FER+'}, a reaction passes", passes

    def flaws(self) -> Trials:
        """One smile throughout, in a clip whose first half is blurred, overexposed or nearly black."""
        for name, (_, smile) in self._sitters.items():
            for flaw in ("blurred", "bright", "dark"):
                clip = self._scene(f"{flaw}-{name}", [flawed(smile, flaw), smile])
                yield "passes as a reaction", self._finding(clip, reacting_with("happy")).p > 0.5
                state = self._finding(clip, asking_for("happy"))
                yield "observed", _observed(state) == "happy"
                if _observed(state) == "happy":
                    yield "of those, passes as a state", state.p > 0.5

    def people(self) -> Trials:
        """The generated faces of one half of the groups, each asked for what its label says."""
        folder = self._data / "clips/people"
        for clip in read_labels(folder)[0]:
            if clip.faces and is_development(clip.group) == (self._half == "choosing"):
                prompt = Prompt(id=clip.file, text="", events=tuple(map(face_event, clip.faces)))
                findings = self._verdict(self.expressions, folder / clip.file, prompt).findings
                for index, face in enumerate(clip.faces):
                    kind, observed = "marked" if face.marked else "neutral", _observed(findings[index])
                    yield f"{kind}, observed rightly", observed in (face.marked or ["neutral"])
                    yield f"{kind}, {'talking' if face.talking else 'silent'}", observed in (face.marked or ["neutral"])
                    yield "no face matched", observed is None

    def pairs(self) -> Trials:
        """A woman and a man, of whom one smiles. The side and the smiler alternate."""
        women, men = ([name for name in self._sitters if (name in MEN) == wanted] for wanted in (False, True))
        for number, (woman, man) in enumerate(zip(women, men, strict=False)):
            cast = [("the woman", woman), ("the man", man)]
            (smiler, first), (other, second) = cast[::-1] if number % 2 else cast
            people = [self._sitters[first], self._sitters[second][:1] * 2]
            clip = self._scene(f"pair-{number}", *(people[::-1] if number % 4 > 1 else people))
            yield "smile credited to the smiler", self._finding(clip, asking_for("happy", smiler)).p > 0.5
            yield "smile refused to the other", self._finding(clip, asking_for("happy", other)).p <= 0.5

    def acted(self) -> Trials:
        """Held to the crowd's votes on the silent recording, or where there are none to what the actor was told."""
        for row in (row for row in self._labels if row["media"] == "video"):
            emotion = row.get("original_recording", row).get("face_only_majority", [row.get("emotion")])[0]
            finding = self._finding(self._faces / row["file"], asking_for(emotion))
            kind = "regenerated lips" if "original_recording" in row else "recorded"
            yield f"{kind}, observed rightly", _observed(finding) == emotion
            yield f"{kind}, credited", finding.p > 0.5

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
                credited = self._finding(clip, asked).p > 0.5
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

    @cached_property
    def _ferplus(self) -> dict[str, list[Image.Image]]:
        faces = read_ferplus(self._data / "ferplus", self._half).clear()
        classes = faces.votes.argmax(axis=1)
        return {name: list(map(Image.fromarray, faces.images[classes == n])) for n, name in enumerate(EMOTIONS)}

    def _subset(self, name: str) -> list[dict[str, Any]]:
        return [row for row in self._labels if row["subset"] == name]

    def _scene(self, name: str, *people: Sequence[Image.Image], **how: Any) -> Path:
        """Return the path of the named clip, writing it first if it is not there."""
        path = self._out / f"{name}.mp4"
        return path if path.exists() else write_scene(path, *people, **how)

    def _finding(self, clip: Path, prompt: Prompt) -> Finding:
        """Run the expression check for a prompt with one expression, and return its finding."""
        (finding,) = self._verdict(self.expressions, clip, prompt).findings.values()
        return finding

    def _verdict(self, check: ExpressionCheck | IdentityCheck, clip: Path, prompt: Prompt) -> CheckResult:
        return check.run(_opened(clip), prompt, Transcript())


def _observed(finding: Finding) -> Emotion | None:
    return finding.face.observed if finding.face else None


def main() -> None:
    """Run the parts named on the command line, and print the share of trials that pass for each figure."""
    parts = ["people", "london", "smiles", "ferplus", "unchanged", "flaws", "pairs", "acted", "drawn", "identity"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--half", choices=["choosing", "held-out"], default="held-out", help="of FER+ and of the people"
    )
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--judge", default="auto")
    parser.add_argument("--judge-set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--part", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    bench = Bench(options.data, options.out, options.judge, parse_settings(options.judge_set), options.half)
    print(options.judge, options.judge_set, bench.expressions.settings)
    for part in options.part:
        trials: Callable[[], Trials] = getattr(bench, part)
        outcomes = defaultdict(list)
        for figure, outcome in trials():
            outcomes[figure].append(outcome)
        for figure, results in outcomes.items():
            print(f"{part}: {figure}: {share(sum(results), len(results))}", flush=True)


if __name__ == "__main__":
    main()
