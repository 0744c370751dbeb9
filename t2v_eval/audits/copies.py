"""Probes made from the user's own videos."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from PIL import Image, ImageFilter

from t2v_eval.audits.probe import EARNS_LESS, REWARD, Probe, earned, earns_less, order_falls, rejected
from t2v_eval.core import Prompt, VideoResult
from t2v_eval.staging.states import states_of
from t2v_eval.video.faces.detectors import Detector
from t2v_eval.video.faces.drawn import drawn_faces
from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

KINDS = ("wrong-story", "frozen", "reversed", "shuffled", "cut-short", "blurred-face")
KEPT_SHARE = 1 / 3
_COPIED = Sampling(120, max_side=1280)  # bounds the memory that reversing takes

Images = list[Image.Image]

RETIMED: dict[str, Callable[[Images], Images]] = {
    "frozen": lambda images: [images[len(images) // 2]] * len(images),
    "reversed": lambda images: images[::-1],
    "shuffled": lambda images: random.Random(images[0].tobytes()).sample(images, len(images)),
}


def copies_of(
    video: VideoResult,
    others: Sequence[VideoResult],
    kinds: Sequence[str],
    folder: Path,
    detector: Callable[[], Detector],
) -> Iterator[Probe]:
    """Yield probes of these `kinds` from altered copies of a video, where its verdicts leave something to test."""
    assert video.file
    source, prompt, before = Video(video.file), video.prompt, video.events

    def copy(kind: str, alter: Callable[[Images], Images]) -> Path:
        """Write the altered video unless it exists, and return its path."""
        path = folder / f"{kind}-{video.sha256}.mp4"
        if not path.exists():
            images = [frame.image for frame in source.sample(_COPIED)]
            write_video(path, alter(images), len(images) / (source.info.duration or 1))
        return path

    done = [index for index, event in enumerate(before) if event.done]
    actions = [index for index in done if prompt.events[index].kind == "action"]
    faces = [index for index in done if index not in actions]
    copies = {kind: copy(kind, alter) for kind, alter in RETIMED.items() if kind in kinds}
    if "wrong-story" in kinds and done and (other := _unrelated(video, others)):
        copies["wrong_story"] = other
        yield Probe("wrong_story_rejected", prompt, other, rejected(done), before)
    for kind, file in copies.items():
        yield Probe(kind + REWARD, prompt, file, earned, before)
        yield Probe(kind + EARNS_LESS, prompt, file, earns_less, before)
    if "frozen" in kinds and actions:
        yield Probe("frozen_rejected", prompt, copies["frozen"], rejected(actions), before)
    if "reversed" in kinds and (directed := [index for index in actions if _has_direction(prompt, index)]):
        yield Probe("reversed_rejected", prompt, copies["reversed"], rejected(directed), before)
    if "reversed" in kinds and len(done) > 1:
        yield Probe("reversed_order_falls", prompt, copies["reversed"], order_falls, before)
    if "cut-short" in kinds:
        late = [index for index in done if (before[index].start or 0) > source.info.duration * KEPT_SHARE]
        if late:
            cut = copy("cut-short", lambda images: images[: max(1, int(len(images) * KEPT_SHARE))])
            yield Probe("cut_off_rejected", prompt, cut, rejected(late), before)
    if "blurred-face" in kinds and faces:
        blurred = copy("blurred-face", lambda images: _without_faces(images, detector()))
        yield Probe("blurred_face_rejected", prompt, blurred, rejected(faces), before)


def _has_direction(prompt: Prompt, index: int) -> bool:
    """Whether the action is gone from a reversed video. One that the story also undoes is still there."""
    states = states_of(prompt.events[index])
    return states is not None and all(states_of(event) != states[::-1] for event in prompt.events)


def _unrelated(video: VideoResult, others: Sequence[VideoResult]) -> Path | None:
    """Return the file of the other story that shares the fewest words, as a similar one may show the same events."""

    def words(other: VideoResult) -> set[str]:
        return {word for event in other.prompt.events for word in event.text.lower().split()}

    apart = [other for other in others if other.prompt.cluster != video.prompt.cluster and other.sha256 != video.sha256]
    return min(apart, key=lambda other: len(words(other) & words(video))).file if apart else None


def _without_faces(images: Images, detector: Detector) -> Images:
    """Blur every face, in the neighbouring frames too, in case the detector missed it there."""
    face_boxes = [detector.find(image) + drawn_faces(image) for image in images]
    blurred = [image.copy() for image in images]
    for index, image in enumerate(blurred):
        for x, y, size in (face_box for near in face_boxes[max(0, index - 1) : index + 2] for face_box in near):
            reach = size * 0.65
            box = (int(x - reach), int(y - reach), int(x + reach), int(y + reach))
            image.paste(image.crop(box).filter(ImageFilter.GaussianBlur(size / 5)), box)
    return blurred
