"""Keeps a copy of each story's first frame in the run, so that the run can move and its workers need no other file."""

import shutil
from pathlib import Path

from PIL import Image, ImageOps

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.runs.folder import Run
from t2v_eval.utils.files import replacing, sha256, slug
from t2v_eval.video.picture import opaque


def keep_first_frames(run: Run) -> None:
    for prompt in run.prompts:
        if prompt.image and (source := _file(run, prompt)) and source != _copy(run, prompt):
            with replacing(_copy(run, prompt)) as draft:
                shutil.copyfile(source, draft)


def first_frame(run: Run, prompt: Prompt) -> Image.Image | None:
    """The story's picture, upright and in RGB. None if it has none."""
    if not prompt.image:
        return None
    if (file := _file(run, prompt)) is None:
        raise InputError(
            f"The image of the story {prompt.id!r}, {prompt.image}, is missing or has changed. Its path starts at "
            "the suite's folder."
        )
    try:
        with Image.open(file) as picture:
            return opaque(ImageOps.exif_transpose(picture))
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(
            f"Cannot read the image of the story {prompt.id!r} ({error}). Save it as PNG or JPEG."
        ) from None


def _file(run: Run, prompt: Prompt) -> Path | None:
    files = (_copy(run, prompt), Path(prompt.image or ""))
    return next((file for file in files if file.is_file() and sha256(file) == prompt.image_sha256), None)


def _copy(run: Run, prompt: Prompt) -> Path:
    return run.path / "images" / f"{slug(prompt.image_sha256[:16])}{Path(prompt.image or '').suffix}"
