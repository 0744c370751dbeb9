"""What every kind of video yields as it is decoded, and the limits that all of them keep to."""

from collections.abc import Callable
from typing import NamedTuple

from PIL import Image

from t2v_eval.errors import Unreadable

Size = tuple[int, int]

MAX_BYTES = 32 << 30
MAX_SIDE = 8192
MAX_SECONDS = 2 * 3600
MAX_FRAMES = 500_000


class RawPixels(NamedTuple):
    """RGB pixels on their way out of a decoder process. Making an image of them there would cost two more copies."""

    size: Size
    stride: int
    data: bytes

    @classmethod
    def of(cls, image: Image.Image) -> "RawPixels":
        """Return the raw pixels of an RGB image."""
        return cls(image.size, 3 * image.width, image.tobytes())

    def image(self) -> Image.Image:
        return Image.frombytes("RGB", self.size, self.data, "raw", "RGB", self.stride)


class Picture(NamedTuple):
    """A frame whose pixels are converted only if it is wanted."""

    time: float | None  # None if the file does not say
    duration: float
    size: Size  # as displayed
    render: Callable[[Size], RawPixels]


def check_size(size: Size) -> None:
    """Raise `Unreadable` if a frame is over the size limit."""
    if max(size) > MAX_SIDE:
        raise Unreadable(f"its frames are {size[0]}x{size[1]}; the limit is {MAX_SIDE} pixels a side")


def check_length(frames: int, seconds: float) -> None:
    """Raise `Unreadable` if a video is over the limit on frames or on duration."""
    if frames > MAX_FRAMES or seconds > MAX_SECONDS:
        raise Unreadable(f"it is longer than the limit of {MAX_SECONDS // 3600} hours or {MAX_FRAMES:,} frames")


def opaque(image: Image.Image) -> Image.Image:
    """Return the image in 8-bit RGB, on white where it is transparent."""
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda value: value / 257)
    if not image.has_transparency_data:
        return image.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
