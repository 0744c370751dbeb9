"""Lists the videos in a folder: files, folders of frames, and frames that lie loose."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from t2v_eval.errors import InputError
from t2v_eval.matching.names import split_seed, to_nfc, without_copy_mark
from t2v_eval.utils.files import readable
from t2v_eval.video.kinds import FRAME_SUFFIXES, is_video, natural_order, without_suffix

MAX_DEPTH = 6
FEW_FRAMES = 4  # fewer pictures than this may as well be stills or thumbnails

_SOUND_SUFFIX = re.compile(r"[-_. ]+(?:with[-_ ]?|no[-_ ]?)?(?:audio|sound|silent|muted)$", re.I)
_FRAME_LAST = re.compile(r"(?P<stem>.+?)(?:[-_. ]+(?P<word>frame|img|image|f))?[-_. (]*(?P<number>\d+)[_)]?", re.I)
_FRAME_FIRST = re.compile(r"(?P<word>frame|img|image|f)?[-_. ]*(?P<number>\d+)[-_. ]+(?P<stem>.+)", re.I)
_SEED_WORD = re.compile(r"(?:seed|sample|[-_. ]s)=?$", re.I)


@dataclass(frozen=True, eq=False, slots=True)
class ListedVideo:
    """One video in a folder: a file, a folder of frames, or a sequence of loose frames."""

    path: Path  # of loose frames, the first
    folders: tuple[str, ...]
    name: str  # without its extension or frame number
    frames: tuple[Path, ...] = ()
    spare: bool = False  # frames beside videos, which count only for a story that has no other

    @property
    def parts(self) -> tuple[str, ...]:
        """Its folders and its name, less the marks of a copy and of a version with sound."""
        return *self.folders, _SOUND_SUFFIX.sub("", without_copy_mark(self.name))


@dataclass(frozen=True)
class Lister:
    """Lists a folder's videos. It skips hidden files, including macOS's `._` files, and run folders."""

    is_story: Callable[[str], bool] = lambda name: False  # whether a name is a story's, with nothing added
    has_story: Callable[[str], bool] = lambda name: False  # whether it holds one
    numbers_are: str = ""  # of pictures: "frames" or "seeds", if the user has said

    def entries(self, folder: Path, folders: tuple[str, ...] = (), above: tuple[Path, ...] = ()) -> list[ListedVideo]:
        """List the videos in a folder and its subfolders.

        The recursion passes on the names of the `folders` so far, and the real paths `above`, to stop at looping links.
        """
        if (real := folder.resolve()) in above or len(above) > MAX_DEPTH:
            return []
        try:
            paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
        except OSError as error:
            raise InputError(f"Cannot list {folder}: {error.strerror}.") from None
        from_subfolders, videos, images = [], [], []
        for path in sorted(paths, key=natural_order):
            name = to_nfc(readable(path.name))
            if path.is_dir():
                if not _is_run(path):
                    from_subfolders += self.entries(path, (*folders, name), (*above, real))
            elif is_video(path):
                videos.append(ListedVideo(path, folders, without_suffix(name)))
            elif path.suffix.lower() in FRAME_SUFFIXES:
                images.append(ListedVideo(path, folders, without_suffix(name)))
        if videos or from_subfolders:
            names = {video.name for video in videos}
            loose = self._group_frames([image for image in images if image.name not in names], spare=True)
            return [
                *from_subfolders,
                *self._without_duplicates(videos),
                *(sequence for sequence in loose if len(sequence.frames) >= FEW_FRAMES),
            ]
        if images and folders and not self._holds_several_videos(folders, images):
            return [ListedVideo(folder, folders[:-1], folders[-1])]
        return list(self._group_frames(images))

    def _without_duplicates(self, videos: Sequence[ListedVideo]) -> Iterator[ListedVideo]:
        """Skip each version with sound, or animated PNG poster, that lies beside the video which it is named after."""
        names = {video.name for video in videos if video.path.suffix.lower() != ".png"}
        for video in videos:
            base_name = _SOUND_SUFFIX.sub("", video.name)
            is_variant = base_name != video.name or video.path.suffix.lower() == ".png"
            if not (is_variant and base_name in names) or (base_name != video.name and self.is_story(video.name)):
                yield video

    def _holds_several_videos(self, folders: Sequence[str], images: Sequence[ListedVideo]) -> bool:
        """Whether a folder's pictures are of several videos or stories, and not the frames of one video."""
        if self.is_story(split_seed(folders[-1])[0]):
            return False
        stems = Counter(self._split_frame_name(image)[0] for image in images)
        if len(stems) > 1 and min(stems.values()) > 1:
            return True
        lone_stems = [stem for stem, count in stems.items() if count == 1]
        all_name_stories = all(not stem.isdecimal() and self.is_story(split_seed(stem)[0]) for stem in lone_stems)
        return all_name_stories and not any(map(self.has_story, folders))

    def _split_frame_name(self, image: ListedVideo) -> tuple[str, re.Match[str] | None]:
        """Return the name of the video that a picture is a frame of, and the regex match with the frame's number.

        For a picture that is not named like a frame, return its own name and None.
        """
        if self.numbers_are != "seeds" and not self.is_story(image.name):
            number_last, number_first = _FRAME_LAST.fullmatch(image.name), _FRAME_FIRST.fullmatch(image.name)
            if number_last and not _SEED_WORD.search(number_last["stem"]) and self.has_story(number_last["stem"]):
                return number_last["stem"], number_last
            if (
                number_first
                and not number_first["stem"].isdecimal()
                and self.is_story(split_seed(number_first["stem"])[0])
            ):
                return number_first["stem"], number_first
        return image.name, None

    def _group_frames(self, images: Sequence[ListedVideo], spare: bool = False) -> Iterator[ListedVideo]:
        """Yield each sequence of numbered frames as one video, and every other picture as it is."""
        sequences: defaultdict[str, list[tuple[ListedVideo, re.Match[str]]]] = defaultdict(list)
        for image in images:
            stem, frame_name = self._split_frame_name(image)
            if frame_name:
                sequences[stem].append((image, frame_name))
            else:
                yield image
        for stem, members in sequences.items():
            pictures = [picture for picture, _ in members]
            first = pictures[0]
            if len(pictures) > 1 and self._are_frames(first.path, [frame_name for _, frame_name in members], spare):
                yield ListedVideo(first.path, first.folders, stem, tuple(picture.path for picture in pictures), spare)
            else:
                yield from pictures

    def _are_frames(self, example: Path, names: Sequence[re.Match[str]], spare: bool) -> bool:
        """Whether numbered pictures are one video's frames, and not stills. Raises if there are too few to tell."""
        numbers = sorted(int(name["number"]) for name in names)
        steps = {later - earlier for earlier, later in pairwise(numbers)}
        if 0 in steps:  # such as each frame in two formats
            return False
        if self.numbers_are == "frames" or any(name["word"] or re.match(r"0\d", name["number"]) for name in names):
            return True
        is_dense = numbers[-1] - numbers[0] < 2 * len(numbers)
        is_evenly_spaced = len(steps) == 1 and len(numbers) > 2
        if not (is_dense or is_evenly_spaced):
            return False
        if len(numbers) < FEW_FRAMES and not spare:
            raise InputError(
                f"{example} is one of {len(numbers)} numbered pictures. If they are the frames of one video, add "
                "--match frames. If each is a still, add --match seeds."
            )
        return True


def _is_run(folder: Path) -> bool:
    return all(os.path.exists(folder / name) for name in ("manifest.json", "suite.jsonl", "records"))  # noqa: PTH110
