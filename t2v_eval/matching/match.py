"""Pairs a folder of videos made elsewhere with a suite's stories. It never chooses between two candidates."""

import filecmp
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError, unknown
from t2v_eval.matching.best_pattern import PatternFinder
from t2v_eval.matching.clips import ClipNumber, bare_number, clip_number_of, clips_in_order, refuse_if_shots
from t2v_eval.matching.listing import ListedVideo, Lister
from t2v_eval.matching.mentions import Mentions
from t2v_eval.matching.names import Names, ambiguity_error, split_seed
from t2v_eval.matching.numbers import Match, refuse_if_settings
from t2v_eval.matching.patterns import Pattern
from t2v_eval.matching.positions import match_by_position, may_hold_index, refuse_if_other_selection
from t2v_eval.matching.video_map import read_map
from t2v_eval.sources.storyeval import file_stem
from t2v_eval.suites.job_sheet import read_stamped
from t2v_eval.utils.files import readable

_FIRST_INDEX = {"index": None, "index0": 0, "index1": 1}
WAYS = ("auto", *_FIRST_INDEX, "shots", "seeds", "frames")
_EXACT_NAMES = "each story's id or prompt"


VideoKey = tuple[str, int]  # a story's id and a seed


class OutsideVideo(NamedTuple):
    """The files of one video that was made elsewhere."""

    file: Path  # the first, if there are several
    clips: tuple[Path, ...] = ()  # if it is several clips that need joining
    frames: tuple[Path, ...] = ()  # if it is loose pictures


@dataclass
class Matching:
    """One model's videos in a folder, matched to stories and seeds."""

    model: str
    matched: dict[VideoKey, OutsideVideo] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # ids of the stories without a video
    extra: list[Path] = field(default_factory=list)  # files that match no story
    incomplete: list[VideoKey] = field(default_factory=list)  # videos that lack a clip
    reading: str = ""  # how the names were read, with an example
    in_subfolder: bool = False

    @property
    def videos(self) -> dict[VideoKey, Path]:
        """The first file of each matched video."""
        return {key: video.file for key, video in self.matched.items()}

    @property
    def stories(self) -> set[str]:
        """The ids of the stories that have a video."""
        return {story for story, _ in self.matched}

    def keep(self, stories: set[str]) -> int:
        """Drop every story that is not in `stories`, and return how many videos were dropped."""
        dropped = [key for key in self.matched if key[0] not in stories]
        for key in dropped:
            del self.matched[key]
        self.incomplete = [key for key in self.incomplete if key[0] in stories]
        self.missing = [story for story in self.missing if story in stories]
        return len(dropped)


def check_match_option(by: str) -> None:
    """Raise `InputError` unless `by` is a valid value of --match: a known word or a pattern."""
    if "{" in by:
        Pattern(by)
    elif by not in WAYS:
        raise InputError(f"{unknown('way to match', by, WAYS)} Or give a pattern, such as 'take_{{id}}_{{seed}}'.")


def counts_positions(by: str) -> bool:
    """Return whether this value of --match identifies stories by their row number."""
    return by in _FIRST_INDEX or "{index" in by


def match_videos(
    folder: Path,
    prompts: Sequence[Prompt],
    *,
    by: str = "auto",
    mapping: Path | None = None,
    model: str | None = None,
    limit: int | None = None,
    listed: Sequence[ListedVideo] | None = None,
) -> list[Matching]:
    """Match a folder's videos to stories, and return a matching for each model. With `model`, they are all that one's.

    `limit` says that numbered videos may be of only that many of the first stories. `listed` is the result of
    `list_videos`, if the caller already has it.
    """
    if listed is None:
        listed = list_videos(folder, prompts, by, mapping)
    entries = [entry for entry in listed if not entry.spare]
    mentions, guess = Mentions(prompts), None
    if mapping:
        matches = _match_by_map(mapping, folder, entries, prompts)
    elif "{" in by:
        matches = list(Pattern(by).matches(entries, prompts, mentions))
    elif by in _FIRST_INDEX:
        matches = list(match_by_position(entries, prompts, _FIRST_INDEX[by], mentions))
        refuse_if_settings(matches, "Say which with a pattern, such as '{index}_{seed}' or '{index}_{model}'.")
    else:
        names = Names(prompts)
        matches, guess = _match_exact_or_inferred(entries, prompts, names, mentions)
        _refuse_if_positions(matches, entries, prompts, mentions)
        matches = _mark_numbered_clips(matches + _match_spare_frames(listed, matches, names), prompts, by)
        if by == "auto":
            refuse_if_settings(
                matches, "For seeds add --match seeds. For a run of each, give a pattern such as '{id}_{model}'."
            )
    stories = {prompt.id: prompt for prompt in prompts}
    matches = [_with_clip_from_name(match, stories[match.story]) for match in matches]
    if not matches:
        raise _no_match_error(folder, entries, prompts, by, guess)
    if counts_positions(by):
        refuse_if_other_selection(matches, entries, prompts, limit)
    return _group_by_model(matches, entries, folder, prompts, model)


def list_videos(folder: Path, prompts: Sequence[Prompt], by: str, mapping: Path | None) -> list[ListedVideo]:
    """Check the matching options, and list a folder's videos. The stories' names tell which pictures form a video."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of videos.")
    if mapping and by != "auto":
        raise InputError("Match by --match or by --map, not by both.")
    check_match_option(by)
    if mapping:
        return Lister().entries(folder)
    if counts_positions(by):
        return Lister(has_story=may_hold_index, numbers_are="frames").entries(folder)
    names, mentions = Names(prompts), Mentions(prompts)
    return Lister(names.is_story, lambda name: names.is_story(name) or bool(mentions.find(name)), by).entries(folder)


def _match_by_map(
    mapping: Path, folder: Path, entries: Sequence[ListedVideo], prompts: Sequence[Prompt]
) -> list[Match]:
    """Match videos as the user's table of ids and files says. It may name files that the listing lacks."""
    by_path = {entry.path: entry for entry in entries}
    matches = []
    for path, story, seed, folders in read_map(mapping, folder, list(by_path), prompts):
        entry = by_path.setdefault(path, ListedVideo(path, (), path.stem))
        matches.append(Match(entry, story, seed, folders, mapping.name))
    return matches


def _match_spare_frames(listed: Sequence[ListedVideo], matches: Sequence[Match], names: Names) -> list[Match]:
    """Match the loose frames that lie beside videos, for the stories that have no video in that folder."""
    covered = {(match.folders, match.story) for match in matches}
    spare_matches: list[Match] = []
    for entry in listed:
        if entry.spare:
            spare_matches += _match_exact_names([entry], names)
    return [match for match in spare_matches if (match.folders, match.story) not in covered]


def _match_exact_or_inferred(
    entries: Sequence[ListedVideo], prompts: Sequence[Prompt], names: Names, mentions: Mentions
) -> tuple[list[Match], str | None]:
    """Match each name as a story's id or prompt, unless a pattern over the whole folder explains the names better.

    Return the matches and, if there are none, perhaps a doubtful pattern to suggest.
    """
    by_folder = defaultdict(list)
    for entry in entries:
        by_folder[entry.folders].append(entry)
    exact: list[Match] = []
    ambiguities: dict[ListedVideo, InputError] = {}
    for members in by_folder.values():
        exact += _match_exact_names(members, names, ambiguities)
    if not ambiguities and len({match.entry for match in exact}) == len(entries) and not names.may_be_misread:
        return exact, None
    readings = PatternFinder([entry for entry in entries if not read_stamped(entry.name)], prompts, mentions)
    if readings.overrules({match.entry: match.story for match in exact}, ambiguities):
        exact = []
    elif ambiguities:
        raise next(iter(ambiguities.values()))
    matches = exact + readings.matches(exact)
    return matches, None if matches else readings.guess()


def _match_exact_names(
    entries: Sequence[ListedVideo], names: Names, ambiguities: dict[ListedVideo, InputError] | None = None
) -> Iterator[Match]:
    """Match one folder's videos to stories by their own names or, if the folder is named after a story, by its name.

    A video that could belong to several stories is not matched, and its error is put into `ambiguities`.
    """
    if ambiguities is None:
        ambiguities = {}
    folders = entries[0].folders
    folder_hits = names.find(folders[-1], entries[0].path.parent) if folders else []  # each a story and a seed
    file_hits = {}
    for entry in entries:
        try:
            if by_path := names.of_path(entry.path, entry.name):
                story, seed, folders_used = by_path
                yield Match(entry, story, seed, folders[: max(0, len(folders) - folders_used)], _EXACT_NAMES)
            else:
                file_hits[entry] = names.of_file(entry.path, entry.name)
        except InputError as error:
            ambiguities[entry] = error

    if folder_hits:
        folder_story = folder_hits[0][0]
        of_other_story = {entry: hits[0][0] for entry, hits in file_hits.items() if hits and hits[0][0] != folder_story}
        if not of_other_story:
            yield from _match_by_folder_name(file_hits, folder_hits, folders[:-1])
            return
        if numbered := [entry for entry in of_other_story if entry.name.isdecimal()]:  # an id, or a seed
            ambiguity = ambiguity_error(numbered[0].path, [of_other_story[numbered[0]], folder_story])
            ambiguities.update(dict.fromkeys(file_hits, ambiguity))
            return
    for entry, hits in file_hits.items():
        for story, seed in hits:
            yield Match(entry, story, seed, folders, _EXACT_NAMES)


def _match_by_folder_name(
    file_hits: Mapping[ListedVideo, Sequence[tuple[str, int | None]]],
    folder_hits: Sequence[tuple[str, int | None]],
    parents: tuple[str, ...],
) -> Iterator[Match]:
    """Match videos to the story that their folder is named after, with the seed from its name or else from theirs."""
    file_seeds: dict[ListedVideo, int | None] = {}
    for entry, hits in file_hits.items():
        if entry.name.isdecimal():
            file_seeds[entry] = int(entry.name)
        elif hits:
            file_seeds[entry] = hits[0][1]
        else:
            file_seeds[entry] = split_seed(entry.name)[1]
    if list(file_seeds.values()).count(None) > 1 and folder_hits[0][1] is None:
        return  # a pattern must tell them apart
    for entry, file_seed in file_seeds.items():
        for story, folder_seed in folder_hits:
            yield Match(entry, story, file_seed if folder_seed is None else folder_seed, parents, _EXACT_NAMES)


def _refuse_if_positions(
    matches: Sequence[Match], entries: Sequence[ListedVideo], prompts: Sequence[Prompt], mentions: Mentions
) -> None:
    """Raise `InputError` if numbered files that were matched by id fit better as row numbers.

    Where ids count from 1 and files from 0, or the reverse, each story would otherwise get its neighbour's video.
    """
    by_id = {match.entry: match.story for match in matches}
    if not (0 < len(by_id) < len(entries) and all(story.isdecimal() for story in by_id.values())):
        return
    by_index: dict[ListedVideo, str] = {}
    with suppress(InputError):
        by_index = {match.entry: match.story for match in match_by_position(entries, prompts, None, mentions)}
    if len(by_index) != len(entries):
        return
    for entry, story in by_id.items():
        if story != by_index[entry]:
            pattern = next(match.reading for match in matches if match.entry is entry)
            raise InputError(
                f"{entry.path} could belong to {story!r} by its id or to {by_index[entry]!r} by its position. Say "
                f"which with --match {quote('{id}' if pattern == _EXACT_NAMES else pattern)} or --match index."
            )


def _mark_numbered_clips(matches: Sequence[Match], prompts: Sequence[Prompt], by: str) -> list[Match]:
    """With --match shots, turn a name's bare number from a seed into a clip number. With auto, refuse if unclear."""
    stories = {prompt.id: prompt for prompt in prompts}
    numbers = {}
    for match in matches:
        if match.seed is None:
            continue
        if match.bare or (match.reading == _EXACT_NAMES and match.seed == bare_number(match.entry.name)):
            numbers[match] = match.seed
    if by == "auto":
        refuse_if_shots([(match.entry.path, stories[match.story], number) for match, number in numbers.items()])
    marked = []
    for match in matches:
        if by == "shots" and match in numbers:
            clip = ClipNumber(numbers[match], len(stories[match.story].shots) or 1)
            marked.append(match._replace(seed=None, part=clip))
        else:
            marked.append(match)
    return marked


def _with_clip_from_name(match: Match, prompt: Prompt) -> Match:
    """Return the match with the clip number that its file name states, if it has none yet."""
    return match if match.part else match._replace(part=clip_number_of(match.entry.name, prompt))


def _model_and_seed(folders: Sequence[str]) -> tuple[str, int | None]:
    """Split subfolder names into a model's name, joined by slashes, and the innermost seed that they state."""
    parts = [split_seed(name) for name in folders]
    seeds = [seed for _, seed in parts if seed is not None]
    return "/".join(name for name, _ in parts if name), seeds[-1] if seeds else None


def _group_by_model(
    matches: Sequence[Match],
    entries: Sequence[ListedVideo],
    folder: Path,
    prompts: Sequence[Prompt],
    one_model: str | None,
) -> list[Matching]:
    """Group the matched files into videos, and those into a matching per model, with what is missing or extra."""
    position = {prompt.id: index for index, prompt in enumerate(prompts)}
    folder_name = readable(folder.resolve().name)
    by_model: dict[str, Matching] = {}
    files: defaultdict[tuple[str, str, int], dict[ClipNumber, Match]] = defaultdict(dict)
    for match in sorted(matches, key=lambda match: (position[match.story], match.seed or 0)):
        subfolder, folder_seed = _model_and_seed(match.folders)
        model = one_model or subfolder or folder_name
        seed = (match.seed or 0) if folder_seed is None else folder_seed
        if model not in by_model:
            by_model[model] = Matching(model, reading=_describe_match(match, seed), in_subfolder=bool(subfolder))
        first = files[model, match.story, seed].setdefault(match.part or ClipNumber(1, 1), match)
        if first.entry is not match.entry:
            _refuse_unless_copy(first, match, seed)
    for (model, story, seed), parts in files.items():
        if video := _video_from_parts(story, parts):
            by_model[model].matched[story, seed] = video
        else:
            by_model[model].incomplete.append((story, seed))
    matchings = sorted(by_model.values(), key=lambda matching: matching.model)
    for matching in matchings:
        present = matching.stories
        matching.missing = [prompt.id for prompt in prompts if prompt.id not in present]
    used = {match.entry for match in matches}
    for entry in entries:
        if entry not in used:
            model = _model_and_seed(entry.folders)[0] or folder_name
            by_model.get(model, matchings[0]).extra.append(entry.path)
    return matchings


def _describe_match(match: Match, seed: int) -> str:
    """Say how names were read, with this match as the example."""
    example = f"{'/'.join((*match.entry.folders, readable(match.entry.path.name)))!r}"
    example += f" and the next {len(match.entry.frames) - 1} frames are" if match.entry.frames else " is"
    return f"{match.reading}, so {example} {match.story!r}, seed {seed}"


def _video_from_parts(story: str, parts: Mapping[ClipNumber, Match]) -> OutsideVideo | None:
    """Return the video that these clips form, or None if a clip is missing."""
    clips = clips_in_order(story, {part: match.entry.path for part, match in parts.items()})
    if not clips:
        return None
    frames = next((match.entry.frames for match in parts.values() if match.entry.frames), ())
    if len(clips) == 1:
        return OutsideVideo(clips[0], frames=frames)
    if frames:
        raise InputError(f"The shots of {story!r}, such as {clips[0]}, are loose frames. Give each a folder.")
    return OutsideVideo(clips[0], clips=clips)


def _refuse_unless_copy(first: Match, second: Match, seed: int) -> None:
    """Raise `InputError` for two files of one story and seed, unless they are copies in different folders.

    A story that is in two categories may have the same video in the folder of each.
    """
    both = f"Both {first.entry.path} and {second.entry.path} are videos of {first.story!r} with seed {seed}."
    if _model_and_seed(first.folders)[0] == _model_and_seed(second.folders)[0]:
        raise InputError(f"{both} Remove one, give one a seed as in NAME_seed1, or use a pattern with --match.")
    if first.entry.frames or not filecmp.cmp(first.entry.path, second.entry.path, shallow=False):
        raise InputError(f"{both} If each folder is a model, it is named after its folder. Leave out --model.")


def _no_match_error(
    folder: Path, entries: Sequence[ListedVideo], prompts: Sequence[Prompt], by: str, guess: str | None
) -> InputError:
    """Build the error for a folder in which no video matches a story, with advice that fits `by`."""
    if not entries:
        return InputError(f"{folder} holds no videos. Give a folder with files such as {prompts[0].id + '.mp4'!r}.")
    example = "/".join((*entries[0].folders, readable(entries[0].path.name)))
    problem = f"None of the {len(entries)} videos in {folder} matches a story; one is {example!r}."
    if "{" in by:
        return InputError(f"{problem} Hold it against --match {quote(by)}; the first story is {prompts[0].id!r}.")
    if by in _FIRST_INDEX:
        return InputError(
            f"{problem} Expected a number up to {len(prompts)} in each name. Leave out --match to go by ids and "
            "prompts, or use --map."
        )
    expected = dict.fromkeys(f"{name}.mp4" for name in (prompts[0].id, file_stem(prompts[0].text)))
    hint = f"They may be named by --match {quote(guess)}. " if guess else ""
    return InputError(
        f"{problem} Expected a name such as {' or '.join(map(repr, expected))}. "
        f"{hint}For numbered files use --match index, and for any others --map."
    )
