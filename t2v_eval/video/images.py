"""Decoding with Pillow: stills, animated images and folders of frames."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from t2v_eval.errors import Unreadable
from t2v_eval.video.kinds import frame_files
from t2v_eval.video.picture import MAX_SIDE, Picture, RawPixels, Size, check_length, check_size, opaque

FOLDER_FPS = 8

_ANIMATED = ("GIF", "WEBP", "PNG")
_FORMATS = (*_ANIMATED, "JPEG", "BMP", "TIFF")
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations


@contextmanager
def _open(path: Path, subject: str = "it") -> Iterator[Image.Image]:
    """Open an image and check its size. `subject` is what error messages call it."""
    with _errors_as_unreadable(subject), Image.open(path, formats=_FORMATS) as image:
        check_size(image.size)
        yield image


@contextmanager
def _errors_as_unreadable(subject: str) -> Iterator[None]:
    """Turn Pillow's errors for a damaged or oversized image into `Unreadable`."""
    try:
        yield
    except Image.DecompressionBombError:
        raise Unreadable(f"{subject} is over the limit of {MAX_SIDE} pixels a side") from None
    except (OSError, SyntaxError, EOFError) as error:
        raise Unreadable(f"{subject} is cut or damaged ({error})") from None


def is_image(path: Path) -> bool:
    """Whether the file is an image, going by its content, since downloads often have the wrong extension."""
    with _errors_as_unreadable("it"), suppress(UnidentifiedImageError), Image.open(path, formats=_FORMATS):
        return True
    return False


def folder_times(folder: Path) -> list[float]:
    """Return the time of each frame in a folder of images."""
    return [index / FOLDER_FPS for index in range(len(frame_files(folder)))]


def folder_pictures(folder: Path) -> Iterator[Picture]:
    """Yield a picture for each image in a folder, in natural order, after checking it for damage."""
    files = frame_files(folder)
    check_length(len(files), len(files) / FOLDER_FPS)
    for index, file in enumerate(files):
        subject = f"its frame {file.name}"
        with _open(file, subject) as image:
            image.verify()
        with _open(file, subject) as image:
            yield Picture(index / FOLDER_FPS, 1 / FOLDER_FPS, _upright_size(image), partial(_render, image, subject))


def file_pictures(path: Path) -> Iterator[Picture]:
    """Yield a picture for each frame of an animated image, or one for a still."""
    with _open(path) as image:
        # A photograph may carry a preview or a depth map as a second image.
        animated = image.format in _ANIMATED and getattr(image, "is_animated", False)
        frames = ImageSequence.Iterator(image) if animated else [image]
        for frame in frames:
            check_size(frame.size)
            frame.load()
            # Browsers show a frame with next to no delay for a tenth of a second.
            delay = frame.info.get("duration") or 0
            seconds = delay / 1000 if delay > 10 else 0.1
            yield Picture(None, seconds, _upright_size(frame), partial(_render, frame, "it"))


def _upright_size(image: Image.Image) -> Size:
    """Return the image's size after its EXIF rotation."""
    # Only formats with EXIF in the header are asked, as a PNG would be decoded to answer.
    sideways = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
    return (image.height, image.width) if sideways else image.size


def _render(image: Image.Image, subject: str, size: Size) -> RawPixels:
    """Return the image's pixels: upright, opaque and resized to `size`."""
    with _errors_as_unreadable(subject):
        return RawPixels.of(opaque(ImageOps.exif_transpose(image)).resize(size, Image.Resampling.BICUBIC))
