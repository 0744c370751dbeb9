"""Fits the face reader's last layer to generated faces, while holding it to what it says of FER+.

    python -m scripts.calibrate_face_reader TRAINED.onnx DATA_DIR --out DIR

TRAINED.onnx is what train_face_reader wrote. DATA_DIR holds ferplus/ and clips/people/, of which only the development
groups are used. The small judge says whose face is whose, and its answers are kept in DIR.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from PIL import Image
from torch.nn.functional import cross_entropy

from scripts.ferplus import read_ferplus
from scripts.kept import kept_judge
from t2v_eval.audits.people.benchmark import face_event
from t2v_eval.audits.people.clips import is_development, read_labels
from t2v_eval.checks.asking import QuestionBatcher
from t2v_eval.checks.faces.matching import ActorMatcher, characters
from t2v_eval.checks.faces.tracker import FaceTracker, TrackerSettings
from t2v_eval.checks.faces.trained import CROP
from t2v_eval.core import EMOTIONS, Emotion, Prompt
from t2v_eval.judges.base import Judge, Transcript
from t2v_eval.judges.face_reader.network import OFFSETS, FaceNetwork
from t2v_eval.video.reader import Video

# Chosen by cross-validation over the development clips.
FERPLUS_WEIGHT, DECAY = 4.0, 0.03
FERPLUS_FACES_A_CLASS = 400


def generated_faces(folder: Path, judge: Judge) -> Iterator[tuple[Emotion, list[Image.Image]]]:
    """Each development face that shows one emotion throughout, with all its sightings."""
    tracker = FaceTracker(TrackerSettings())
    for clip in read_labels(folder)[0]:
        if not (clip.faces and is_development(clip.group)):
            continue
        figures = {track: track.clearest.figure() for track in tracker.tracks(Video(folder / clip.file))}
        cast = characters(Prompt(id=clip.file, text="", events=tuple(map(face_event, clip.faces))))
        batcher = QuestionBatcher(judge, Transcript())
        matchers = [ActorMatcher(face.actor, cast, figures, batcher) for face in clip.faces]
        matches = [matcher.matches(list(figures)) for matcher in matchers]
        if all(matches):  # or the judge has taken two people for one
            for face, tracks in zip(clip.faces, matches, strict=True):
                if len(face.emotions) == 1:
                    yield face.emotions[0], [one.square(CROP) for track in tracks for one in track.detections]


def without_last_layer(trained: Path, file: Path) -> FaceNetwork:
    """A network whose output is the features that the last layer reads."""
    model = onnx.load(trained)
    model.graph.output[0].name = model.graph.node[-1].input[0]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    del model.graph.node[-1]
    onnx.save(model, file)
    return FaceNetwork(file)


def fitted(
    weight: torch.Tensor, bias: torch.Tensor, faces: list[tuple[int, torch.Tensor]], anchors: torch.Tensor
) -> torch.Tensor:
    """The weights that suit the faces, each of which counts once, and change little on the anchors."""
    features = torch.cat([own for _, own in faces])
    labels = torch.cat([torch.full((len(own),), label) for label, own in faces])
    shares = torch.cat([torch.full((len(own),), 1 / len(own) / len(faces)) for _, own in faces])
    as_before = (anchors @ weight.T + bias).softmax(1)
    change = torch.zeros_like(weight, requires_grad=True)
    optimiser = torch.optim.LBFGS([change], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = (cross_entropy(features @ (weight + change).T + bias, labels, reduction="none") * shares).sum()
        total += FERPLUS_WEIGHT * cross_entropy(anchors @ (weight + change).T + bias, as_before)
        total += DECAY * change.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weight + change.detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trained", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    network = without_last_layer(options.trained, options.out / "features.onnx")

    def features(images: list[Image.Image]) -> torch.Tensor:
        return torch.tensor(np.array([network.output(image) for image in images]))

    judge, _ = kept_judge("auto", {}, (), options.out)
    found = generated_faces(options.data / "clips/people", judge)
    faces = [(list(EMOTIONS).index(emotion), features(images)) for emotion, images in found]
    ferplus = read_ferplus(options.data / "ferplus", "train").clear()
    classes = ferplus.votes.argmax(axis=1)
    chosen = np.concatenate([np.flatnonzero(classes == n)[:FERPLUS_FACES_A_CLASS] for n in range(len(EMOTIONS))])
    anchors = features([Image.fromarray(image) for image in ferplus.images[chosen]])

    model = onnx.load(options.trained)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    weight, bias = (onnx.numpy_helper.to_array(tensors[f"fc.{name}.half"]).astype(float) for name in ("weight", "bias"))
    new = fitted(torch.tensor(weight), torch.tensor(bias + OFFSETS), faces, anchors)
    tensors["fc.weight.half"].CopyFrom(onnx.numpy_helper.from_array(new.numpy().astype(np.float16), "fc.weight.half"))
    onnx.save(model, options.out / "reader.onnx")
    print(f"Fitted to {len(faces)} generated faces and held to {len(anchors)} of FER+: {options.out / 'reader.onnx'}")


if __name__ == "__main__":
    main()
