"""Keeps a judge's answers and picture features on disk, so that a changed check pays only for what is new."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from PIL.Image import Image, new

from t2v_eval.core.record import digest
from t2v_eval.judges.base import Choice, Judge, JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge
from t2v_eval.judges.local.vision import Features, picture_key
from t2v_eval.utils.files import replacing, write_text
from t2v_eval.video.frame import Frame


def kept_judge(
    spec: str, settings: dict[str, Any], check_takes: Collection[str], out: Path
) -> tuple[Judge, dict[str, Any]]:
    """A judge whose answers are kept in `out`, and those of the settings that are the check's rather than its own."""
    for_judge = dict(settings)
    for_check = {name: for_judge.pop(name) for name in check_takes if name in for_judge}
    judge = create_judge(spec, JudgeOptions(settings=for_judge))
    keep_answers(judge, out)
    return judge, for_check


def keep_answers(judge: Judge, out: Path) -> None:
    """Keep a free judge's answers in `out`. A paid one keeps its own."""
    if not judge.profile.paid:
        from t2v_eval.judges.local.judge import LocalJudge

        _keep_choices(judge, folder := out / digest(judge.name, judge.revision, judge.settings))
        if isinstance(judge, LocalJudge):
            _keep_features(judge, folder)


def _keep_choices(judge: Judge, folder: Path) -> None:
    choose = judge.choose

    def kept(frames: Sequence[Frame], choices: Sequence[Choice], transcript: Transcript) -> list[tuple[float, ...]]:
        shown = [(picture_key(frame.image), frame.time) for frame in frames]
        file = folder / f"{digest(shown, [(choice.text, choice.options) for choice in choices])}.json"
        if not file.exists():
            write_text(file, json.dumps(choose(frames, choices, transcript)))
        return [tuple(answer) for answer in json.loads(file.read_text())]

    judge.choose = kept  # type: ignore[method-assign]


def _keep_features(judge: Any, folder: Path) -> None:
    import torch

    vision = judge.model.vision
    encode = vision.encode
    encode([new("RGB", (64, 64))])  # it learns from the first picture how this model wants its features

    def kept(images: Sequence[Image], grouped: bool = False) -> list[Features]:
        files = [folder / f"{picture_key(image)}{'+' * grouped}.pt" for image in images]
        for image, file in zip(images, files, strict=True):
            if not file.exists():
                with replacing(file) as draft:
                    torch.save(tuple(encode([image], grouped)[0]), draft)
        return [Features(*torch.load(file)) for file in files]

    vision.encode = kept
