"""The animatic's `Generator`: renders a prompt's story to an MP4 file."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from pydantic import Field

from t2v_eval.core import Prompt, Record, Story
from t2v_eval.errors import InputError, Refused
from t2v_eval.generators.animatic.camera import Camera
from t2v_eval.generators.animatic.director import direct
from t2v_eval.generators.base import Clip, ClipRequest, Generator, GeneratorInfo, GeneratorOptions
from t2v_eval.utils.arguments import read_settings
from t2v_eval.video.writer import write_video

DRAWING_VERSION = 1  # raise it whenever a story would be drawn differently


class AnimaticSettings(Record):
    """The keys of --set for the animatic."""

    width: int = Field(640, ge=64, le=3840, multiple_of=2)
    height: int = Field(360, ge=36, le=3840, multiple_of=2)
    fps: int = Field(12, ge=2, le=60)


class Animatic(Generator):
    """A generator that draws a prompt's structured story as a cartoon."""

    def __init__(self, name: str, options: GeneratorOptions) -> None:
        if options.checkpoint:
            raise InputError("The animatic has no weights. Leave out --checkpoint.")
        self._settings = read_settings(AnimaticSettings, options.settings, "--set")
        self.info = GeneratorInfo(
            name=name,
            kind="drawing",
            settings={**self._settings.model_dump(), "drawing": DRAWING_VERSION},
            note="The animatic is a drawing of the ground truth, not a text-to-video model.",
        )

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the prompt's text as one clip. Raises `Refused` if the prompt has no structured story."""
        _require_story(prompt)
        return (prompt.text,)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        """Animate the story and write it to `path`. The clip's details say when each beat is on screen."""
        story, fps = _require_story(request.prompt), self._settings.fps
        keyframes = direct(story)
        camera = Camera(story, keyframes.sets, (self._settings.width, self._settings.height), request.seed)
        frame_count = round(keyframes.duration * fps)

        def frames() -> Iterator[Image.Image]:
            for index in range(frame_count):
                yield camera.shoot(keyframes.at(index / fps))
                request.progress((index + 1) / frame_count)

        write_video(path, frames(), fps)
        return Clip(sent=request.text, details={"beats": [timing._asdict() for timing in keyframes.timings]})


def _require_story(prompt: Prompt) -> Story:
    """Return the prompt's structured story. Raises `Refused` if it is only text."""
    if prompt.story is None:
        raise Refused(
            f"The animatic draws structured stories, and {prompt.id!r} is only text. "
            "Use a suite that has them, such as social, social-mini, opentom, exploretom or fantom."
        )
    return prompt.story
