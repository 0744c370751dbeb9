"""Fits the face reader's linear layer to FER+ and to generated faces.

    python -m scripts.fit_face_reader DATA_DIR --out DIR

DATA_DIR holds ferplus/ and clips/people/, of which only the development groups are used. The small judge says whose
face is whose. Its answers and the features of FER+ are kept in DIR, so use a new DIR after training the network again.
It takes about 20 minutes on two cores with bfloat16, and writes DIR/layer.npz.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import cross_entropy, normalize
from transformers import AutoTokenizer, SiglipTextModel

from scripts.ferplus import as_detection, read_ferplus
from scripts.kept import kept_judge
from t2v_eval.audits.people.benchmark import face_event
from t2v_eval.audits.people.clips import is_development, read_labels
from t2v_eval.checks.asking import QuestionBatcher
from t2v_eval.checks.faces.matching import ActorMatcher, characters
from t2v_eval.checks.faces.tracker import FaceTracker, TrackerSettings
from t2v_eval.core import EMOTIONS, Emotion, Prompt
from t2v_eval.judges.base import Judge, Transcript
from t2v_eval.judges.face_reader.encoder import REPOSITORY, REVISION
from t2v_eval.judges.face_reader.reader import TrainedReader
from t2v_eval.video.faces.detection import Detection
from t2v_eval.video.reader import Video

PHOTOGRAPHS_PER_EMOTION = 1000
CAPTIONS = (
    "a photo of a {} face.",
    "a close-up of a {} person.",
    "a person who looks {}.",
    "a {} woman.",
    "a {} man.",
    "a face with a {} expression.",
)
ADJECTIVES = {
    "happy": ("happy", "smiling", "joyful", "cheerful"),
    "sad": ("sad", "crying", "sorrowful", "unhappy"),
    "angry": ("angry", "furious", "enraged", "scowling"),
    "fear": ("scared", "frightened", "terrified", "fearful"),
    "disgust": ("disgusted", "revolted", "grossed out", "repulsed"),
    "surprise": ("surprised", "astonished", "amazed", "shocked"),
    "neutral": ("neutral", "calm", "expressionless", "serious"),
}

# Chosen by cross-validation over the development groups, and on the choosing half of FER+'s validation set.
NETWORK_WEIGHT, CAPTION_WEIGHT, GENERATED_WEIGHT, DECAY = 0.65, 120.0, 0.15, 3e-4
OFFSETS = {"happy": -0.55, "angry": 0.15, "fear": 0.25, "disgust": 0.9, "neutral": 0.1}  # added to the fitted bias


class Examples(NamedTuple):
    """Faces to fit to: their features, the wanted probabilities, and weights that add up to 1."""

    features: torch.Tensor
    targets: torch.Tensor
    weights: torch.Tensor


def mean_embeddings(caption_lists: Sequence[Sequence[str]]) -> torch.Tensor:
    """Return a row for each list of captions: the mean of their unit-length embeddings."""
    model = SiglipTextModel.from_pretrained(REPOSITORY, revision=REVISION)
    tokenizer = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
    means = []
    for captions in caption_lists:
        tokens = tokenizer(list(captions), padding="max_length", max_length=64, return_tensors="pt")
        with torch.no_grad():
            means.append(normalize(model(**tokens).pooler_output).mean(dim=0))
    return torch.stack(means)


def starting_weight() -> torch.Tensor:
    """Return the layer that adds the network's logits to the embedding's likeness to captions of each emotion."""
    captions = [[caption.format(word) for word in ADJECTIVES[emotion] for caption in CAPTIONS] for emotion in EMOTIONS]
    directions = normalize(mean_embeddings(captions))
    directions -= directions.mean(dim=0)
    return torch.hstack([NETWORK_WEIGHT * torch.eye(len(EMOTIONS)), CAPTION_WEIGHT * directions]).double()


def read_photographs(folder: Path, reader: TrainedReader) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and the vote shares of FER+'s first training faces of each emotion."""
    faces = read_ferplus(folder, "train")
    is_usable, top_vote = faces.votes.sum(axis=1) > 0.5, faces.votes.argmax(axis=1)
    backgrounds = np.random.default_rng(0).integers(30, 200, len(faces.images)).tolist()
    features, votes = [], []
    for emotion in range(len(EMOTIONS)):
        chosen = np.flatnonzero(is_usable & (top_vote == emotion))[:PHOTOGRAPHS_PER_EMOTION]
        detections = [as_detection(Image.fromarray(faces.images[index]), backgrounds[index]) for index in chosen]
        features.append(reader.features(detections))
        votes.append(faces.votes[chosen] / faces.votes[chosen].sum(axis=1, keepdims=True))
    return np.concatenate(features), np.concatenate(votes)


def photograph_examples(folder: Path, reader: TrainedReader, cache: Path) -> Examples:
    """Return FER+'s faces, weighted so that each emotion counts alike. Their features are kept in `cache`."""
    if not cache.exists():
        features, votes = read_photographs(folder, reader)
        np.savez(cache, features=features, votes=votes)
    with np.load(cache) as kept:
        targets = torch.tensor(kept["votes"])
        weights = targets @ (1 / targets.mean(dim=0))
        return Examples(torch.tensor(kept["features"]), targets, weights / weights.sum())


def generated_faces(folder: Path, judge: Judge) -> Iterator[tuple[Emotion, list[Detection]]]:
    """Yield each face of the development groups with its emotion and all its detections."""
    tracker = FaceTracker(TrackerSettings())
    for clip in read_labels(folder)[0]:
        if not (clip.faces and is_development(clip.group)):
            continue
        figures = {track: track.clearest.figure() for track in tracker.tracks(Video(folder / clip.file))}
        cast = characters(Prompt(id=clip.file, text="", events=tuple(map(face_event, clip.faces))))
        batcher = QuestionBatcher(judge, Transcript())
        matches = [ActorMatcher(face.actor, cast, figures, batcher).matches(list(figures)) for face in clip.faces]
        if all(matches):  # or the judge has taken two people for one
            for face, tracks in zip(clip.faces, matches, strict=True):
                detections = [detection for track in tracks for detection in track.detections]
                yield face.marked[0] if face.marked else "neutral", detections


def generated_examples(folder: Path, judge: Judge, reader: TrainedReader, start: torch.Tensor) -> Examples:
    """Return the detections of the generated faces, weighted so that each face counts alike.

    The labels do not say when a face shows its emotion, so it is taken to be in the half that `start` finds likeliest.
    """
    features, targets, weights = [], [], []
    for emotion, detections in generated_faces(folder, judge):
        rows, column = torch.tensor(reader.features(detections)), list(EMOTIONS).index(emotion)
        if emotion != "neutral":
            chances = (rows @ start.T).softmax(dim=1)[:, column]
            rows = rows[chances >= chances.median()]
        features.append(rows)
        targets.append(torch.eye(len(EMOTIONS))[column].expand(len(rows), -1))
        weights.append(torch.full((len(rows),), 1 / len(rows)))
    print(f"{len(features)} generated faces")
    return Examples(torch.cat(features), torch.cat(targets).double(), torch.cat(weights) / len(features))


def fit(start: torch.Tensor, photographs: Examples, generated: Examples) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the weight and bias that suit the examples, with the embedding's weights held close to `start`."""
    centre = photographs.features.mean(dim=0)  # the optimiser converges slowly on features that are not centred
    is_free = torch.arange(start.shape[1]) >= len(EMOTIONS)  # the network has seen FER+, so a fit would overrate it
    change = torch.zeros_like(start, requires_grad=True)
    bias = torch.zeros(len(EMOTIONS), dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.LBFGS([change, bias], max_iter=500, line_search_fn="strong_wolfe")

    def error_on(examples: Examples) -> torch.Tensor:
        logits = (examples.features - centre) @ (start + change * is_free).T + bias
        return (cross_entropy(logits, examples.targets, reduction="none") * examples.weights).sum()

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = error_on(photographs) + GENERATED_WEIGHT * error_on(generated) + DECAY * change.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    weight = start + change.detach() * is_free
    offsets = torch.tensor([OFFSETS.get(emotion, 0) for emotion in EMOTIONS])
    return weight, bias.detach() - weight @ centre + offsets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    reader, start = TrainedReader(), starting_weight()
    judge, _ = kept_judge("auto", {}, (), options.out)
    photographs = photograph_examples(options.data / "ferplus", reader, options.out / "photographs.npz")
    generated = generated_examples(options.data / "clips/people", judge, reader, start)
    weight, bias = fit(start, photographs, generated)
    np.savez(options.out / "layer.npz", weight=weight.float().numpy(), bias=bias.float().numpy())


if __name__ == "__main__":
    main()
