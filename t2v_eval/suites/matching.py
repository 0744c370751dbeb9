"""Pairs a folder of videos made elsewhere with a suite's stories. It never chooses between two candidates."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.sources.storyeval import file_stem
from t2v_eval.suites.clips import Part, bare_number, in_order, part_of, refuse_if_shots
from t2v_eval.suites.names import Names, ambiguous, split_seed
from t2v_eval.suites.video_map import read_map
from t2v_eval.video.kinds import frame_files, is_video, natural_order, without_suffix

MatchBy = Literal["auto", "index", "index0", "index1", "shots", "seeds"]

MAX_DEPTH = 6


@dataclass
class Matching:
    model: str
    videos: dict[tuple[str, int], Path] = field(default_factory=dict)  # by story id and seed
    missing: list[str] = field(default_factory=list)
    extra: list[Path] = field(default_factory=list)
    clips: dict[tuple[str, int], tuple[Path, ...]] = field(default_factory=dict)  # where a video is several files
    incomplete: list[tuple[str, int]] = field(default_factory=list)  # videos that lack a clip

    def keep(self, stories: set[str]) -> int:
        """Forget the other stories, and return how many videos they had."""
        others = [key for key in self.videos if key[0] not in stories]
        for key in others:
            del self.videos[key]
        self.incomplete = [key for key in self.incomplete if key[0] in stories]
        self.missing = [story for story in self.missing if story in stories]
        return len(others)


class _Match(NamedTuple):
    path: Path
    story: str
    seed: int | None
    folders: tuple[str, ...]  # those above it that name its model and seed
    part: Part | None = None  # None for a whole video


def match_videos(
    folder: Path, prompts: Sequence[Prompt], *, by: MatchBy = "auto", mapping: Path | None = None
) -> list[Matching]:
    """One matching for each subfolder that holds a model's videos, or one for a flat folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of videos.")
    if mapping and by != "auto":
        raise InputError("Match by index or by a map, not by both.")
    videos = list(videos_in(folder))
    by_folder: defaultdict[tuple[str, ...], list[Path]] = defaultdict(list)
    for video in videos:
        by_folder[video.relative_to(folder).parts[:-1]].append(video)
    if mapping:
        matches = [_Match(*entry) for entry in read_map(mapping, folder, videos, prompts)]
    elif not by.startswith("index"):
        names = Names(prompts)
        matches = [match for above, members in by_folder.items() for match in _by_name(members, above, names)]
        matches = _with_parts(matches, {prompt.id: prompt for prompt in prompts}, by)
    else:
        matches = [match for above, members in by_folder.items() for match in _by_index(members, above, prompts, by)]
    if not matches:
        raise _no_match(folder, videos, prompts)
    return _gathered(matches, videos, folder, prompts)


def videos_in(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Video files, and folders of frames. Hidden files are passed over, and with them macOS's `._` twins."""
    real = folder.resolve()
    if real in above or len(above) > MAX_DEPTH:
        return
    try:
        entries = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}.") from None
    videos = [
        video
        for path in sorted(entries, key=natural_order)
        for video in (videos_in(path, (*above, real)) if path.is_dir() else filter(is_video, [path]))
    ]
    # Beside videos, images are thumbnails. Alone, they are one video's frames or, at the top, a still for each story.
    images = [] if videos else frame_files(folder)
    yield from [folder] if images and above else videos or images


def _by_name(videos: list[Path], folders: tuple[str, ...], names: Names) -> Iterator[_Match]:
    """Match one folder's videos to stories by their own names or, if the folder is named after a story, by its name."""
    own = {video: names.of_file(video) for video in videos}
    shared = names.find(folders[-1], videos[0].parent) if folders else []
    others = {video: found[0][0] for video, found in own.items() if shared and found and found[0][0] != shared[0][0]}
    for video, story in others.items():
        if without_suffix(video.name).isdecimal():
            raise ambiguous(video, [story, shared[0][0]])
    for video, found in own.items():
        if not shared or others:
            yield from (_Match(video, story, seed, folders) for story, seed in found)
            continue
        name = without_suffix(video.name)
        inner = int(name) if name.isdecimal() else found[0][1] if found else split_seed(name)[1]
        yield from (_Match(video, story, inner if seed is None else seed, folders[:-1]) for story, seed in shared)


def _with_parts(matches: list[_Match], prompts: dict[str, Prompt], by: MatchBy) -> list[_Match]:
    """Mark the files that are one clip of a video."""
    numbered = {one: one.seed for one in matches if one.seed is not None and one.seed == bare_number(one.path)}
    if by == "auto":
        refuse_if_shots([(one.path, prompts[one.story], number) for one, number in numbered.items()])
    return [
        one._replace(seed=None, part=Part(numbered[one], len(prompts[one.story].shots) or 1))
        if by == "shots" and one in numbered
        else one._replace(part=part_of(one.path, prompts[one.story]))
        for one in matches
    ]


def _by_index(videos: list[Path], folders: tuple[str, ...], prompts: Sequence[Prompt], by: MatchBy) -> Iterator[_Match]:
    numbers = _numbers(videos)
    present = set(numbers.values())
    if by == "index" and present and 0 not in present and max(present) != len(prompts):
        raise InputError(
            f"The videos in {videos[0].parent} are numbered {min(present)} to {max(present)} for {len(prompts)} "
            "stories, so the first story may be 0 or 1. Say which with --match index0 or --match index1."
        )
    first = 0 if by == "index0" or (by == "index" and 0 in present) else 1
    for video, number in numbers.items():
        if 0 <= number - first < len(prompts):
            yield _Match(video, prompts[number - first].id, split_seed(without_suffix(video.name))[1], folders)


def _numbers(videos: list[Path]) -> dict[Path, int]:
    """Each video's number: of several in its name, the one that differs between videos."""
    found = {video: re.findall(r"\d+", split_seed(without_suffix(video.name))[0]) for video in videos}
    found = {video: numbers for video, numbers in found.items() if numbers}
    columns = list(zip(*found.values(), strict=False))
    varying = [place for place, column in enumerate(columns) if len(set(column)) > 1]
    if found and max(map(len, found.values())) > 1 and len(varying) != 1:
        name = max(found, key=lambda video: len(found[video]))
        raise InputError(f"{name} has several numbers, and any could be its index. Rename the videos, or use --map.")
    return {video: int(numbers[varying[0] if varying else 0]) for video, numbers in found.items()}


def _model_and_seed(folders: Sequence[str], root: Path) -> tuple[str, int | None]:
    parts = [split_seed(name) for name in folders]
    seeds = [seed for _, seed in parts if seed is not None]
    return "/".join(name for name, _ in parts if name) or root.resolve().name, seeds[-1] if seeds else None


def _gathered(matches: list[_Match], videos: list[Path], folder: Path, prompts: Sequence[Prompt]) -> list[Matching]:
    position = {prompt.id: place for place, prompt in enumerate(prompts)}
    found: dict[str, Matching] = {}
    files: defaultdict[tuple[str, str, int], dict[Part, Path]] = defaultdict(dict)
    for match in sorted(matches, key=lambda match: (position[match.story], match.seed or 0)):
        model, folder_seed = _model_and_seed(match.folders, folder)
        seed = (match.seed or 0) if folder_seed is None else folder_seed
        found.setdefault(model, Matching(model))
        rival = files[model, match.story, seed].setdefault(match.part or Part(1, 1), match.path)
        if rival != match.path:
            raise InputError(
                f"Both {rival} and {match.path} are videos of {match.story!r} with seed {seed}. "
                "Remove one, give one a seed as in NAME_seed1, or use --map."
            )
    for (model, story, seed), parts in files.items():
        if clips := in_order(story, parts):
            found[model].videos[story, seed] = clips[0]
            found[model].clips |= {(story, seed): clips} if clips[1:] else {}
        else:
            found[model].incomplete.append((story, seed))
    matchings = sorted(found.values(), key=lambda matching: matching.model)
    for matching in matchings:
        present = {story for story, _ in matching.videos}
        matching.missing = [prompt.id for prompt in prompts if prompt.id not in present]
    used = {match.path for match in matches}
    for video in videos:
        if video not in used:
            model, _ = _model_and_seed(video.relative_to(folder).parts[:-1], folder)
            found.get(model, matchings[0]).extra.append(video)
    return matchings


def _no_match(folder: Path, videos: list[Path], prompts: Sequence[Prompt]) -> InputError:
    expected = dict.fromkeys(f"{name}.mp4" for prompt in prompts[:1] for name in (prompt.id, file_stem(prompt.text)))
    holds = f"{folder} holds no videos"
    if videos:
        holds = f"None of the {len(videos)} videos in {folder} matches a story; one is {videos[0].name!r}"
    return InputError(
        f"{holds}. Expected a name such as {' or '.join(map(repr, expected))}. "
        "For numbered files use --match index, and for any others --map."
    )
