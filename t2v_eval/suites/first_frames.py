"""Locates the pictures that stories' videos start from."""

from pathlib import Path

from t2v_eval.core import Prompt
from t2v_eval.utils.files import sha256


def with_first_frame(prompt: Prompt, folder: Path) -> Prompt:
    """Return the prompt with its picture's absolute path and hash. A relative path starts at `folder`.

    A missing picture is no error yet, since videos made elsewhere can be scored without it.
    """
    if not prompt.image:
        return prompt
    file = (folder / Path(prompt.image.replace("\\", "/")).expanduser()).absolute()
    return prompt.model_copy(update={"image": str(file), "image_sha256": sha256(file) if file.is_file() else ""})
