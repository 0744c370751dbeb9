"""Fits the face reader's filter, which tells faces from the other things that a detector finds.

    python -m scripts.fit_face_filter DATA_DIR --out DIR

DATA_DIR holds ferplus/ and clips/people/, of which only the development groups are used. It takes about 10 minutes on
two cores, and writes DIR/filter.npz.
"""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import softplus

from scripts.ferplus import as_detection, read_ferplus
from scripts.fit_face_reader import mean_embeddings
from t2v_eval.audits.people.clips import is_development, read_labels
from t2v_eval.checks.faces.tracker import FaceTracker, TrackerSettings
from t2v_eval.core import EMOTIONS
from t2v_eval.judges.face_reader.reader import HEAD_CROP, TrainedReader
from t2v_eval.video.faces.detection import SMALLEST_FACE, Detection, FaceBox
from t2v_eval.video.reader import Video

PHOTOGRAPHS_PER_EMOTION, BACKGROUNDS_PER_CLIP = 15, 8
FACE_CAPTIONS = (
    "a photo of a face.",
    "a close-up of a person's face.",
    "a blurry photo of a face.",
    "a face in profile.",
    "a photo of a woman's face.",
    "a photo of a man's face.",
)
OTHER_CAPTIONS = (
    "a photo of a hand.",
    "a photo of an object.",
    "the back of a head.",
    "a blurry photo of nothing.",
    "a close-up of clothes.",
    "a photo of a place.",
    "a photo of a plant.",
    "a photo of an ear.",
)
CAPTION_WEIGHT, DECAY = 100.0, 1e-4  # chosen by cross-validation over the development groups


def photographs(folder: Path) -> list[Detection]:
    """Return a few of FER+'s training faces of each emotion, so that a contorted face is still a face."""
    faces = read_ferplus(folder, "train").clear()
    chosen = []
    for emotion in range(len(EMOTIONS)):
        chosen += list(faces.images[faces.votes.argmax(axis=1) == emotion][:PHOTOGRAPHS_PER_EMOTION])
    return [as_detection(Image.fromarray(image)) for image in chosen]


def backgrounds(detections: Sequence[Detection], random: np.random.Generator) -> list[Detection]:
    """Return random squares from these detections' frames, whose crops hold none of the detections."""
    squares = []
    for _ in range(50 * BACKGROUNDS_PER_CLIP):
        frame = detections[int(random.integers(len(detections)))].frame
        width, height = frame.image.size
        size = math.exp(random.uniform(math.log(SMALLEST_FACE), math.log(min(width, height) / 2)))
        box = FaceBox(random.uniform(0, width), random.uniform(0, height), size)
        faces = [detection.face_box for detection in detections if detection.frame.index == frame.index]
        if all(max(abs(box.x - x), abs(box.y - y)) > (HEAD_CROP * size + side) / 2 for x, y, side in faces):
            squares.append(Detection(frame, box))
    return squares[:BACKGROUNDS_PER_CLIP]


def generated_examples(folder: Path, reader: TrainedReader) -> tuple[np.ndarray, np.ndarray]:
    """Return the features of the most prominent face in each clip with a labelled face, and those of backgrounds."""
    tracker, random = FaceTracker(TrackerSettings()), np.random.default_rng(0)
    faces, others = [], []
    for clip in read_labels(folder)[0]:
        if not (clip.faces and is_development(clip.group)):
            continue
        tracks = tracker.tracks(Video(folder / clip.file))
        faces.append(reader.features(tracks[0].detections))
        if squares := backgrounds([detection for track in tracks for detection in track.detections], random):
            others.append(reader.features(squares))
    return np.concatenate(faces), np.concatenate(others)


def fit(faces: torch.Tensor, others: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the weight and bias of a logistic regression on embeddings, held close to the captions' direction."""
    face_captions, other_captions = mean_embeddings([FACE_CAPTIONS, OTHER_CAPTIONS]).double()
    start = CAPTION_WEIGHT * (face_captions - other_captions)
    centre = (faces.mean(dim=0) + others.mean(dim=0)) / 2
    change, bias = torch.zeros_like(start, requires_grad=True), torch.zeros(1, dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.LBFGS([change, bias], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        on_faces, on_others = ((rows - centre) @ (start + change) + bias for rows in (faces, others))
        total = softplus(-on_faces).mean() + softplus(on_others).mean() + DECAY * change.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    weight = start + change.detach()
    return weight, bias.detach() - weight @ centre


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    reader = TrainedReader()
    faces, others = generated_examples(options.data / "clips/people", reader)
    faces = np.concatenate([faces, reader.features(photographs(options.data / "ferplus"))])
    print(f"{len(faces)} faces and {len(others)} backgrounds")
    embedding = slice(len(EMOTIONS), None)  # the network has seen nothing but faces
    weight, bias = fit(torch.tensor(faces[:, embedding]), torch.tensor(others[:, embedding]))
    np.savez(options.out / "filter.npz", weight=weight[None].float().numpy(), bias=bias.float().numpy())


if __name__ == "__main__":
    main()
