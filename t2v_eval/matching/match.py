"""Pairs a folder of videos made elsewhere with a suite's stories. It never chooses between two candidates."""

import filecmp
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError, unknown
from t2v_eval.matching.best_pattern import Readings
from t2v_eval.matching.clips import ClipNumber, bare_number, in_order, part_of, refuse_if_shots
from t2v_eval.matching.listing import ListedVideo, Lister
from t2v_eval.matching.mentions import Mentions
from t2v_eval.matching.names import Names, ambiguous, split_seed
from t2v_eval.matching.numbers import Match, refuse_if_settings
from t2v_eval.matching.patterns import Pattern
from t2v_eval.matching.positions import by_position, may_hold_index, refuse_if_other_choice
from t2v_eval.matching.video_map import read_map
from t2v_eval.sources.storyeval import file_stem
from t2v_eval.suites.job_sheet import read_stamped
from t2v_eval.utils.files import readable

_FIRST_INDEX = {"index": None, "index0": 0, "index1": 1}
WAYS = ("auto", *_FIRST_INDEX, "shots", "seeds", "frames")
_USUAL = "each story's id or prompt"


@dataclass
class Matching:
    model: str
    videos: dict[tuple[str, int], Path] = field(default_factory=dict)  # by story id and seed
    missing: list[str] = field(default_factory=list)
    extra: list[Path] = field(default_factory=list)
    clips: dict[tuple[str, int], tuple[Path, ...]] = field(default_factory=dict)  # where a video is several files
    incomplete: list[tuple[str, int]] = field(default_factory=list)  # videos that lack a clip
    frames: dict[tuple[str, int], tuple[Path, ...]] = field(default_factory=dict)  # where it is loose pictures
    reading: str = ""  # how the names were read, with an example
    in_subfolder: bool = False

    def keep(self, stories: set[str]) -> int:
        """Forget the other stories, and return how many videos they had."""
        others = [key for key in self.videos if key[0] not in stories]
        for key in others:
            del self.videos[key]
        self.incomplete = [key for key in self.incomplete if key[0] in stories]
        self.missing = [story for story in self.missing if story in stories]
        return len(others)


def check_way(by: str) -> None:
    if "{" in by:
        Pattern(by)
    elif by not in WAYS:
        raise InputError(f"{unknown('way to match', by, WAYS)} Or give a pattern, such as 'take_{{id}}_{{seed}}'.")


def counts_positions(by: str) -> bool:
    return by in _FIRST_INDEX or "{index" in by


def match_videos(
    folder: Path,
    prompts: Sequence[Prompt],
    *,
    by: str = "auto",
    mapping: Path | None = None,
    model: str | None = None,
    limit: int | None = None,
) -> list[Matching]:
    """One matching for each model whose videos the folder holds. With `model`, they are all that one's.

    `limit` says that numbered videos may be of only that many of the first stories.
    """
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of videos.")
    if mapping and by != "auto":
        raise InputError("Match by --match or by --map, not by both.")
    check_way(by)
    names, mentions, guess = Names(prompts), Mentions(prompts), None
    if mapping:
        lister = Lister()
    elif counts_positions(by):
        lister = Lister(has_story=may_hold_index, numbers_are="frames")
    else:
        lister = Lister(names.is_story, lambda name: names.is_story(name) or bool(mentions.find(name)), by)
    listed = lister.entries(folder)
    entries = [entry for entry in listed if not entry.spare]
    if mapping:
        matches = _by_map(mapping, folder, entries, prompts)
    elif "{" in by:
        matches = list(Pattern(by).matches(entries, prompts, mentions))
    elif by in _FIRST_INDEX:
        matches = list(by_position(entries, prompts, _FIRST_INDEX[by], mentions))
        refuse_if_settings(matches, "Say which with a pattern, such as '{index}_{seed}' or '{index}_{model}'.")
    else:
        matches, guess = _by_names(entries, prompts, names, mentions)
        _refuse_if_positions(matches, entries, prompts, mentions)
        held = {(match.folders, match.story) for match in matches}
        spare = (match for entry in listed if entry.spare for match in _usual([entry], names))
        matches = _with_parts([*matches, *(one for one in spare if (one.folders, one.story) not in held)], prompts, by)
        if by == "auto":
            refuse_if_settings(
                matches, "For seeds add --match seeds. For a run of each, give a pattern such as '{id}_{model}'."
            )
    stories = {prompt.id: prompt for prompt in prompts}
    matches = [_with_named_part(match, stories[match.story]) for match in matches]
    if not matches:
        raise _no_match(folder, entries, prompts, by, guess)
    if counts_positions(by):
        refuse_if_other_choice(matches, entries, prompts, limit)
    return _gathered(matches, entries, folder, prompts, model)


def _by_map(mapping: Path, folder: Path, entries: Sequence[ListedVideo], prompts: Sequence[Prompt]) -> list[Match]:
    known = {entry.path: entry for entry in entries}
    return [
        Match(
            known.get(path) or known.setdefault(path, ListedVideo(path, (), path.stem)),
            story,
            seed,
            folders,
            mapping.name,
        )
        for path, story, seed, folders in read_map(mapping, folder, list(known), prompts)
    ]


def _by_names(
    entries: Sequence[ListedVideo], prompts: Sequence[Prompt], names: Names, mentions: Mentions
) -> tuple[list[Match], str | None]:
    """Names of the usual forms are read one by one, unless a pattern of the whole folder explains them better.

    Where nothing matches, there may be a doubtful pattern to suggest.
    """
    by_folder = defaultdict(list)
    for entry in entries:
        by_folder[entry.folders].append(entry)
    usual: list[Match] = []
    doubts: dict[ListedVideo, InputError] = {}
    for members in by_folder.values():
        usual += _usual(members, names, doubts)
    if not doubts and len({match.entry for match in usual}) == len(entries) and not names.may_be_misread:
        return usual, None
    readings = Readings([entry for entry in entries if not read_stamped(entry.name)], prompts, mentions)
    if readings.overrules({match.entry: match.story for match in usual}, doubts):
        usual = []
    elif doubts:
        raise next(iter(doubts.values()))
    matches = usual + readings.matches(usual)
    return matches, None if matches else readings.guess()


def _usual(
    entries: Sequence[ListedVideo], names: Names, doubts: dict[ListedVideo, InputError] | None = None
) -> Iterator[Match]:
    """Match one folder's videos to stories by their own names or, if the folder is named after a story, by its name."""
    folders, doubts = entries[0].folders, {} if doubts is None else doubts
    shared = names.find(folders[-1], entries[0].path.parent) if folders else []
    own = {}
    for entry in entries:
        try:
            if by_path := names.of_path(entry.path, entry.name):
                yield Match(entry, by_path[0], by_path[1], folders[: max(0, len(folders) - by_path[2])], _USUAL)
            else:
                own[entry] = names.of_file(entry.path, entry.name)
        except InputError as error:
            doubts[entry] = error
    others = {entry: found[0][0] for entry, found in own.items() if shared and found and found[0][0] != shared[0][0]}
    if numbered := [entry for entry in others if entry.name.isdecimal()]:
        doubts |= dict.fromkeys(own, ambiguous(numbered[0].path, [others[numbered[0]], shared[0][0]]))
    elif not shared or others:
        yield from (Match(entry, *one, folders, _USUAL) for entry, found in own.items() for one in found)
    else:
        seeds = {
            entry: int(entry.name) if entry.name.isdecimal() else found[0][1] if found else split_seed(entry.name)[1]
            for entry, found in own.items()
        }
        if list(seeds.values()).count(None) < 2 or shared[0][1] is not None:  # else a pattern must tell them apart
            for entry, inner in seeds.items():
                yield from (Match(entry, one, inner if n is None else n, folders[:-1], _USUAL) for one, n in shared)


def _refuse_if_positions(
    matches: Sequence[Match], entries: Sequence[ListedVideo], prompts: Sequence[Prompt], mentions: Mentions
) -> None:
    """Where ids are numbers from 1 and files are numbered from 0, or the reverse, each story would get the next's."""
    by_id = {match.entry: match.story for match in matches}
    if not (0 < len(by_id) < len(entries) and all(story.isdecimal() for story in by_id.values())):
        return
    by_index: dict[ListedVideo, str] = {}
    with suppress(InputError):
        by_index = {match.entry: match.story for match in by_position(entries, prompts, None, mentions)}
    if len(by_index) == len(entries) and (other := next((one for one in by_id if by_id[one] != by_index[one]), None)):
        pattern = next(match.reading for match in matches if match.entry is other)
        raise InputError(
            f"{other.path} could belong to {by_id[other]!r} by its id or to {by_index[other]!r} by its position. Say "
            f"which with --match {quote('{id}' if pattern == _USUAL else pattern)} or --match index."
        )


def _with_parts(matches: Sequence[Match], prompts: Sequence[Prompt], by: str) -> list[Match]:
    """Mark the numbered files that are one clip of a video."""
    stories = {prompt.id: prompt for prompt in prompts}
    numbered = {
        one: one.seed
        for one in matches
        if one.seed is not None and (one.bare or (one.reading == _USUAL and one.seed == bare_number(one.entry.name)))
    }
    if by == "auto":
        refuse_if_shots([(one.entry.path, stories[one.story], number) for one, number in numbered.items()])
    return [
        one._replace(seed=None, part=ClipNumber(numbered[one], len(stories[one.story].shots) or 1))
        if by == "shots" and one in numbered
        else one
        for one in matches
    ]


def _with_named_part(match: Match, prompt: Prompt) -> Match:
    """A name that says which clip it is does so however it was matched."""
    return match if match.part else match._replace(part=part_of(match.entry.name, prompt))


def _model_and_seed(folders: Sequence[str]) -> tuple[str, int | None]:
    parts = [split_seed(name) for name in folders]
    seeds = [seed for _, seed in parts if seed is not None]
    return "/".join(name for name, _ in parts if name), seeds[-1] if seeds else None


def _gathered(
    matches: Sequence[Match],
    entries: Sequence[ListedVideo],
    folder: Path,
    prompts: Sequence[Prompt],
    one_model: str | None,
) -> list[Matching]:
    position = {prompt.id: place for place, prompt in enumerate(prompts)}
    top = readable(folder.resolve().name)
    found: dict[str, Matching] = {}
    files: defaultdict[tuple[str, str, int], dict[ClipNumber, Match]] = defaultdict(dict)
    for match in sorted(matches, key=lambda match: (position[match.story], match.seed or 0)):
        subfolder, folder_seed = _model_and_seed(match.folders)
        model, seed = one_model or subfolder or top, (match.seed or 0) if folder_seed is None else folder_seed
        if model not in found:
            example = f"{'/'.join((*match.entry.folders, readable(match.entry.path.name)))!r}"
            example += f" and the next {len(match.entry.frames) - 1} frames are" if match.entry.frames else " is"
            reading = f"{match.reading}, so {example} {match.story!r}, seed {seed}"
            found[model] = Matching(model, reading=reading, in_subfolder=bool(subfolder))
        rival = files[model, match.story, seed].setdefault(match.part or ClipNumber(1, 1), match)
        if rival.entry is not match.entry:
            _refuse_unless_copy(rival, match, seed)
    for (model, story, seed), parts in files.items():
        if clips := in_order(story, {part: match.entry.path for part, match in parts.items()}):
            frames = [match.entry.frames for match in parts.values() if match.entry.frames]
            if frames and clips[1:]:
                raise InputError(f"The shots of {story!r}, such as {clips[0]}, are loose frames. Give each a folder.")
            found[model].videos[story, seed] = clips[0]
            found[model].clips |= {(story, seed): clips} if clips[1:] else {}
            found[model].frames |= {(story, seed): frames[0]} if frames else {}
        else:
            found[model].incomplete.append((story, seed))
    matchings = sorted(found.values(), key=lambda matching: matching.model)
    for matching in matchings:
        present = {story for story, _ in matching.videos}
        matching.missing = [prompt.id for prompt in prompts if prompt.id not in present]
    used = {match.entry for match in matches}
    for entry in entries:
        if entry not in used:
            found.get(_model_and_seed(entry.folders)[0] or top, matchings[0]).extra.append(entry.path)
    return matchings


def _refuse_unless_copy(first: Match, second: Match, seed: int) -> None:
    """A story that is in two categories may have the same video in the folder of each."""
    both = f"Both {first.entry.path} and {second.entry.path} are videos of {first.story!r} with seed {seed}."
    if _model_and_seed(first.folders)[0] == _model_and_seed(second.folders)[0]:
        raise InputError(f"{both} Remove one, give one a seed as in NAME_seed1, or use a pattern with --match.")
    if first.entry.frames or not filecmp.cmp(first.entry.path, second.entry.path, shallow=False):
        raise InputError(f"{both} If each folder is a model, it is named after its folder. Leave out --model.")


def _no_match(
    folder: Path, entries: Sequence[ListedVideo], prompts: Sequence[Prompt], by: str, guess: str | None
) -> InputError:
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
    mend = f"They may be named by --match {quote(guess)}. " if guess else ""
    return InputError(
        f"{problem} Expected a name such as {' or '.join(map(repr, expected))}. "
        f"{mend}For numbered files use --match index, and for any others --map."
    )
