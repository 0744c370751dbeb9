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
    """Copy each story's starting image into the run, unless it is there already."""
    for prompt in run.prompts:
        if prompt.image and (source := _find_image(run, prompt)) and source != _path_in_run(run, prompt):
            with replacing(_path_in_run(run, prompt)) as draft:
                shutil.copyfile(source, draft)


def first_frame(run: Run, prompt: Prompt) -> Image.Image | None:
    """Load the story's starting image, upright and in RGB. Return None if it has none."""
    if not prompt.image:
        return None
    if (file := _find_image(run, prompt)) is None:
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


def _find_image(run: Run, prompt: Prompt) -> Path | None:
    """Return the run's copy of the story's image, or else the original, if it has the recorded hash."""
    files = (_path_in_run(run, prompt), Path(prompt.image or ""))
    return next((file for file in files if file.is_file() and sha256(file) == prompt.image_sha256), None)


def _path_in_run(run: Run, prompt: Prompt) -> Path:
    return run.path / "images" / f"{slug(prompt.image_sha256[:16])}{Path(prompt.image or '').suffix}"
