"""The benchmark's labels, and its clips: downloaded from their publishers or taken from a local copy."""

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, TypeVar
from urllib.parse import quote

from PIL import Image
from pydantic import Field, ValidationError

from t2v_eval.core import Emotion, Record, digest
from t2v_eval.errors import InputError, ItemError
from t2v_eval.sources.files import BY_HAND, fetch
from t2v_eval.utils import files, log
from t2v_eval.utils.text import read_text
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

PUBLISHERS = "https://raw.githubusercontent.com"
SHIPPED = Path(__file__).parent
_SHORT_SIDE = 480  # the clips were labelled at no more than this
_DOWNLOADS_AT_ONCE = 8

Row = TypeVar("Row", bound=Record)


class Origin(Record):
    """Where a clip is published on GitHub, and its hash."""

    repo: str
    commit: str
    path: str
    sha256: str


class LabelledFace(Record):
    actor: str
    emotions: tuple[Emotion, ...]  # in order of time
    talking: bool = False

    @property
    def marked(self) -> list[Emotion]:
        """Its distinct emotions other than neutral."""
        return [emotion for emotion in dict.fromkeys(self.emotions) if emotion != "neutral"]


class LabelledClip(Record):
    file: str
    group: str
    faces: tuple[LabelledFace, ...] = ()
    source: Origin | None = None
    kept_width: float = 1


class Pair(Record):
    """An event that a clip shows, and how to make a copy that does not."""

    file: str
    group: str
    event: str
    altered: Literal["reversed", "cut"] = Field(alias="copy")
    keep: tuple[float, float] = (0, 0)  # the seconds of a cut copy


def is_development(group: str) -> bool:
    """Whether this group is in the half on which the small judge's constants and the trained reader were fitted."""
    return zlib.crc32(group.encode()) % 2 == 0


def read_labels(local: Path | None) -> tuple[list[LabelledClip], list[Pair]]:
    """Read the labelled clips and the pairs: from the local copy if it has labels, and otherwise the shipped ones."""
    folder = local if local and (local / "labels.jsonl").is_file() else SHIPPED
    pairs = folder / "pairs.jsonl"
    return _read_json_lines(folder / "labels.jsonl", LabelledClip), _read_json_lines(
        pairs, Pair
    ) if pairs.is_file() else []


def _read_json_lines(file: Path, kind: type[Row]) -> list[Row]:
    rows = []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        try:
            if line.strip():
                rows.append(kind.model_validate_json(line))
        except ValidationError as error:
            first_error = error.errors()[0]
            where = ".".join(map(str, first_error["loc"]))
            raise InputError(
                f"{file}, line {number}: {where} {first_error['msg']}. Mend it, or remove the file."
            ) from None
    return rows


def find_clips(clips: Sequence[LabelledClip], local: Path | None, folder: Path) -> dict[str, Path]:
    """Return the paths of the available clips by name, from `local` or else downloaded into `folder`."""
    if local:
        return {clip.file: local / clip.file for clip in clips if (local / clip.file).is_file()}
    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
        paths = list(pool.map(lambda clip: _download(clip, folder), clips))
    return {clip.file: path for clip, path in zip(clips, paths, strict=True) if path}


def _download(clip: LabelledClip, folder: Path) -> Path | None:
    """Download a clip into `folder` unless it is there, and return its path. On failure, warn and return None."""
    source = clip.source
    assert source
    path = folder / f"{source.sha256[:16]}.mp4"
    if not path.exists():
        try:
            video = Video(fetch(f"{PUBLISHERS}/{source.repo}/{source.commit}/{quote(source.path)}", source.sha256))
            write_video(path, (_as_labelled(frame.image, clip) for frame in video.frames()), video.info.fps)
        except (InputError, ItemError) as error:
            log.warning("%s is left out. %s", clip.file, str(error).removesuffix(BY_HAND).strip())
            return None
    return path


def _as_labelled(image: Image.Image, clip: LabelledClip) -> Image.Image:
    """Crop and shrink a frame to what the labeller was shown."""
    image = image.crop((round(image.width * (1 - clip.kept_width)), 0, image.width, image.height))
    scale = min(1, _SHORT_SIDE / min(image.size))
    return image.resize((round(image.width * scale), round(image.height * scale)), Image.Resampling.BICUBIC)


def altered_copy(pair: Pair, clip: Path, folder: Path) -> Path:
    """Write the reversed or cut copy that lacks the pair's event, and return its path.

    Raises `ItemError` if the clip cannot be read.
    """
    path = folder / f"{digest(files.sha256(clip), pair.altered, pair.keep)[:16]}.mp4"
    if not path.exists():
        video = Video(clip)
        frames = list(video.frames())
        if pair.altered == "reversed":
            frames.reverse()
        else:
            frames = [frame for frame in frames if pair.keep[0] <= (frame.time or 0) <= pair.keep[1]]
        write_video(path, [frame.image for frame in frames], video.info.fps)
    return path
