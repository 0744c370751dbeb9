"""Lists the videos in a folder: files, folders of frames, and frames that lie loose."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from t2v_eval.errors import InputError
from t2v_eval.matching.names import composed, split_seed, without_copy
from t2v_eval.utils.files import readable
from t2v_eval.video.kinds import FRAME_SUFFIXES, is_video, natural_order, without_suffix

MAX_DEPTH = 6
FEW_FRAMES = 4  # fewer pictures than this may as well be stills or thumbnails

_SOUND = re.compile(r"[-_. ]+(?:with[-_ ]?|no[-_ ]?)?(?:audio|sound|silent|muted)$", re.I)
_FRAME_LAST = re.compile(r"(?P<stem>.+?)(?:[-_. ]+(?P<word>frame|img|image|f))?[-_. (]*(?P<number>\d+)[_)]?", re.I)
_FRAME_FIRST = re.compile(r"(?P<word>frame|img|image|f)?[-_. ]*(?P<number>\d+)[-_. ]+(?P<stem>.+)", re.I)
_SEED_WORD = re.compile(r"(?:seed|sample|[-_. ]s)=?$", re.I)


@dataclass(frozen=True, eq=False, slots=True)
class ListedVideo:
    """One video as it lies in the folder."""

    path: Path  # of loose frames, the first
    folders: tuple[str, ...]
    name: str  # without its extension or frame number
    frames: tuple[Path, ...] = ()
    spare: bool = False  # frames beside videos, which count only for a story that has no other

    @property
    def parts(self) -> tuple[str, ...]:
        """Its folders and its name, less the marks of a copy and of a version with sound."""
        return *self.folders, _SOUND.sub("", without_copy(self.name))


@dataclass(frozen=True)
class Lister:
    """Hidden files are passed over, and with them macOS's `._` twins. So are run folders."""

    is_story: Callable[[str], bool] = lambda name: False  # whether a name is a story's, with nothing added
    has_story: Callable[[str], bool] = lambda name: False  # whether it holds one
    numbers_are: str = ""  # of pictures: "frames" or "seeds", if the user has said

    def entries(self, folder: Path, folders: tuple[str, ...] = (), above: tuple[Path, ...] = ()) -> list[ListedVideo]:
        if (real := folder.resolve()) in above or len(above) > MAX_DEPTH:
            return []
        try:
            paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
        except OSError as error:
            raise InputError(f"Cannot list {folder}: {error.strerror}.") from None
        below, videos, images = [], [], []
        for path in sorted(paths, key=natural_order):
            name = composed(readable(path.name))
            if path.is_dir():
                if not _is_run(path):
                    below += self.entries(path, (*folders, name), (*above, real))
            elif is_video(path):
                videos.append(ListedVideo(path, folders, without_suffix(name)))
            elif path.suffix.lower() in FRAME_SUFFIXES:
                images.append(ListedVideo(path, folders, without_suffix(name)))
        if videos or below:
            names = {video.name for video in videos}
            loose = self._pictures([image for image in images if image.name not in names], spare=True)
            return [*below, *self._without_twins(videos), *(one for one in loose if len(one.frames) >= FEW_FRAMES)]
        if images and folders and not self._holds_several(folders, images):
            return [ListedVideo(folder, folders[:-1], folders[-1])]
        return list(self._pictures(images))

    def _without_twins(self, videos: Sequence[ListedVideo]) -> Iterator[ListedVideo]:
        """A version with sound, or an animated poster, is the same take as the video that it is named after."""
        names = {video.name for video in videos if video.path.suffix.lower() != ".png"}
        for video in videos:
            plain = _SOUND.sub("", video.name)
            is_twin = plain != video.name or video.path.suffix.lower() == ".png"
            if not (is_twin and plain in names) or (plain != video.name and self.is_story(video.name)):
                yield video

    def _holds_several(self, folders: Sequence[str], images: Sequence[ListedVideo]) -> bool:
        """Whether a folder's pictures are named after stories, so that it is not itself one video."""
        stems = Counter(self._frame_of(image)[0] for image in images)
        if self.is_story(split_seed(folders[-1])[0]):
            return False
        if len(stems) > 1 and min(stems.values()) > 1:
            return True
        named = (n > 1 or (not stem.isdecimal() and self.is_story(split_seed(stem)[0])) for stem, n in stems.items())
        return all(named) and not any(map(self.has_story, folders))

    def _frame_of(self, image: ListedVideo) -> tuple[str, re.Match[str] | None]:
        """The name of the video that a picture is a frame of; or its own, if it is no frame."""
        if self.numbers_are != "seeds" and not self.is_story(image.name):
            last, first = _FRAME_LAST.fullmatch(image.name), _FRAME_FIRST.fullmatch(image.name)
            if last and not _SEED_WORD.search(last["stem"]) and self.has_story(last["stem"]):
                return last["stem"], last
            if first and not first["stem"].isdecimal() and self.is_story(split_seed(first["stem"])[0]):
                return first["stem"], first
        return image.name, None

    def _pictures(self, images: Sequence[ListedVideo], spare: bool = False) -> Iterator[ListedVideo]:
        sequences: defaultdict[str, list[tuple[ListedVideo, re.Match[str]]]] = defaultdict(list)
        for image in images:
            stem, found = self._frame_of(image)
            if found:
                sequences[stem].append((image, found))
            else:
                yield image
        for stem, members in sequences.items():
            pictures = [picture for picture, _ in members]
            if members[1:] and self._are_frames(pictures[0].path, [found for _, found in members], spare):
                yield ListedVideo(
                    pictures[0].path, pictures[0].folders, stem, tuple(one.path for one in pictures), spare
                )
            else:
                yield from pictures

    def _are_frames(self, example: Path, names: Sequence[re.Match[str]], spare: bool) -> bool:
        numbers = sorted(int(name["number"]) for name in names)
        steps = {later - earlier for earlier, later in pairwise(numbers)}
        if 0 in steps:  # such as each frame in two formats
            return False
        if self.numbers_are == "frames" or any(name["word"] or re.match(r"0\d", name["number"]) for name in names):
            return True
        if not (numbers[-1] - numbers[0] < 2 * len(numbers) or (len(steps) == 1 and len(numbers) > 2)):
            return False
        if len(numbers) < FEW_FRAMES and not spare:
            raise InputError(
                f"{example} is one of {len(numbers)} numbered pictures. If they are the frames of one video, add "
                "--match frames. If each is a still, add --match seeds."
            )
        return True


def _is_run(folder: Path) -> bool:
    return all(os.path.exists(folder / name) for name in ("manifest.json", "suite.jsonl", "records"))  # noqa: PTH110


def videos_in(folder: Path) -> list[Path]:
    return [entry.path for entry in Lister().entries(folder)]
