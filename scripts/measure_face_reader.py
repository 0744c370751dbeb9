"""Measures the trained face reader on FER+, and the face detectors on small, turned and dim faces. No judge is loaded.

    python -m scripts.measure_face_reader DATA_DIR [--half choosing] [--part reader detectors]

DATA_DIR holds ferplus/ and clips/faces/.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter
from scipy.stats import binomtest

from scripts.ferplus import Faces, as_detection, read_ferplus
from t2v_eval.checks.faces.timeline import SegmentReading
from t2v_eval.core import EMOTIONS
from t2v_eval.judges.face_reader.reader import TrainedReader
from t2v_eval.video.faces.detectors import create_detector
from t2v_eval.video.faces.tracking import whole_frames
from t2v_eval.video.frame import Frame

Change = Callable[[Image.Image], Image.Image]
BACKGROUND = (150, 160, 170)
LONDON_FACE = 0.39  # of a portrait's width
# Model-labelled: those of the first 384 held-out faces that are in half or full profile.
TURNED = [6, 15, 24, 36, 37, 66, 67, 94, 101, 102, 104, 109, 118, 155, 169, 201, 204, 208, 219, 230, 232, 262, 270, 294]
TURNED += [298, 310, 312, 323, 336, 339, 358, 362]


def share(right: int, count: int) -> str:
    """Format a proportion with its Wilson interval."""
    low, high = binomtest(right, count).proportion_ci(method="wilson")
    return f"{right}/{count} = {right / count:.3f} ({low:.2f} to {high:.2f})"


def print_confusion(wanted: Sequence[str], seen: Sequence[str | None]) -> None:
    """Print a Markdown confusion matrix of labelled against observed emotions, with accuracy and mean recall."""
    pairs, columns = list(zip(wanted, seen, strict=True)), [*EMOTIONS, *{None} & set(seen)]
    headings = " | ".join(column or "no face" for column in columns)
    print(f"| Labelled | {headings} | Recall |\n{'|---' * (len(columns) + 2)}|")
    recalls = []
    for emotion in EMOTIONS:
        recalls.append(pairs.count((emotion, emotion)) / wanted.count(emotion))
        counts = " | ".join(str(pairs.count((emotion, column))) for column in columns)
        print(f"| {emotion} | {counts} | {recalls[-1]:.2f} |")
    right = sum(label == observed for label, observed in pairs)
    print(f"accuracy {share(right, len(pairs))}, mean recall {np.mean(recalls):.3f}", flush=True)


def _emotions_seen(rows: Sequence[np.ndarray | None], slight_smile: float = 1) -> np.ndarray:
    """Return the emotion that each row of probabilities shows as a photograph, or None where no face was read."""
    (segment,) = whole_frames([Frame(Image.new("RGB", (1, 1)))]).segments(1)
    seen = np.full(len(rows), None)
    for index, row in enumerate(rows):
        if row is not None:
            seen[index] = SegmentReading(segment, dict(zip(EMOTIONS, row, strict=True)), slight_smile=slight_smile).seen
    return seen


def measure_reader(faces: Faces) -> None:
    """Print the trained reader's accuracy on these faces, as they are and when degraded."""
    reader = TrainedReader()
    rows = reader.read([as_detection(Image.fromarray(image)) for image in faces.images])
    wanted, seen = np.array(list(EMOTIONS))[faces.votes.argmax(axis=1)], _emotions_seen(rows)
    clear = faces.votes.max(axis=1) > 0.5
    sure = np.array([row is not None and row.max() >= 0.5 for row in rows])
    for title, kept, read in (
        ("A clear majority", clear, seen),
        ("The same, counting slight smiles as on a photograph", clear, _emotions_seen(rows, reader.slight_smile)),
        ("Any top vote among the seven", faces.votes.sum(axis=1) > 0.5, seen),
    ):
        print(f"\n{title}")
        print_confusion(wanted[kept].tolist(), read[kept].tolist())
    for title, kept in (("sure", clear & sure), ("unsure", clear & ~sure)):
        print(f"clear majority, reader {title}: {share(int((wanted == seen)[kept].sum()), int(kept.sum()))}")
    print(f"one voter agrees with the majority that they are part of: {faces.votes.max(axis=1)[clear].mean():.3f}")
    changes: dict[str, Change] = {
        "24 px": lambda face: face.resize((24, 24), Image.Resampling.LANCZOS),
        "blurred by 1 px": lambda face: face.filter(ImageFilter.GaussianBlur(1)),
        "a fifth of the light": lambda face: ImageEnhance.Brightness(face).enhance(0.2),
        "tilted by 20 degrees": lambda face: face.rotate(20, Image.Resampling.BILINEAR, fillcolor=128),
    }
    for title, change in changes.items():
        changed = [as_detection(change(Image.fromarray(image))) for image in faces.images[clear][::3]]
        again = _emotions_seen(reader.read(changed))
        print(f"every third, {title}: {share(int((wanted[clear][::3] == again).sum()), len(again))}", flush=True)


def measure_detectors(folder: Path, faces: Faces) -> None:
    """Print how often each detector finds a face that is pasted in the middle of a 720p frame."""
    rows = map(json.loads, (folder / "labels.jsonl").read_text().splitlines())
    sitters = [Image.open(folder / row["file"]) for row in rows if row["subset"] == "london"]
    wild = [Image.fromarray(image).resize((160, 160), Image.Resampling.BICUBIC) for image in faces.images]

    def sized(pixels: int) -> list[Image.Image]:
        return [sitter.resize((round(pixels / LONDON_FACE),) * 2, Image.Resampling.LANCZOS) for sitter in sitters]

    sets = {f"London, {pixels} px": sized(pixels) for pixels in (28, 40, 120, 500)} | {
        "tilted by 30 degrees": [
            sitter.rotate(30, Image.Resampling.BILINEAR, fillcolor=BACKGROUND) for sitter in sitters
        ],
        "a tenth of the light": [ImageEnhance.Brightness(sitter).enhance(0.1) for sitter in sitters],
        "FER+, 160 px, as they come": wild[:100],
        "FER+, 160 px, in half or full profile": [wild[number] for number in TURNED],
    }
    for detector in map(create_detector, ("auto", "cascade")):
        start = time.process_time()
        for title, pictures in sets.items():
            detected = []
            for picture in pictures:
                frame = Image.new("RGB", (1280, 720), BACKGROUND)
                frame.paste(picture, ((1280 - picture.width) // 2, (720 - picture.height) // 2))
                near = [np.hypot(x - 640, y - 360) < picture.width / 4 for x, y, _ in detector.find(frame)]
                detected.append(near == [True])
            print(
                f"{detector.name}, {title}: found once and nothing else {share(sum(detected), len(detected))}",
                flush=True,
            )
        print(f"{detector.name}: {(time.process_time() - start) / sum(map(len, sets.values())):.3f} s a frame")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=["choosing", "held-out"], default="held-out", help="for the reader")
    parser.add_argument("--part", nargs="+", choices=["reader", "detectors"], default=["reader", "detectors"])
    options = parser.parse_args()
    if "reader" in options.part:
        measure_reader(read_ferplus(options.data / "ferplus", options.half))
    if "detectors" in options.part:
        measure_detectors(options.data / "clips/faces", read_ferplus(options.data / "ferplus", "held-out"))


if __name__ == "__main__":
    main()
