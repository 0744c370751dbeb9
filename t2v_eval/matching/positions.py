"""Pairs numbered videos with the stories at those positions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from shlex import quote

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.listing import ListedVideo
from t2v_eval.matching.mentions import Mention, Mentions
from t2v_eval.matching.numbers import (
    STORY_WORDS,
    Match,
    Number,
    NumberColumns,
    NumberedVideo,
    NumberPosition,
    numbers_in,
)

# The name of a folder that may stand for a story, and not for a model.
_NUMBERED_FOLDER = re.compile(rf"(?:(?:{'|'.join(STORY_WORDS)}|sample(?=[-_ ]?0\d))[-_ ]?)?\d+(?:[-_ ].*)?", re.I)
_BEFORE_INDEX = STORY_WORDS | {"", "sample"}


def may_hold_index(name: str) -> bool:
    """Whether a name has a number that could be a story's index, standing alone or after a word such as "prompt"."""
    return any(not number.touches_letters and number.word in _BEFORE_INDEX for number in numbers_in([name]).values())


def match_by_position(
    entries: Sequence[ListedVideo], prompts: Sequence[Prompt], first: int | None, mentions: Mentions
) -> Iterator[Match]:
    """Match each numbered video to the story at that position in the suite, for each model's folder separately.

    `first` is the first story's number, 0 or 1, if the user has given it.
    """
    by_model_folders = defaultdict(list)
    for entry in entries:
        model_folders = tuple(takewhile(lambda name: not _NUMBERED_FOLDER.fullmatch(name), entry.folders))
        by_model_folders[model_folders].append(entry)
    for model_folders, videos in by_model_folders.items():
        yield from _Numbering(videos, len(model_folders), prompts, mentions).matches(first)


def refuse_if_other_selection(
    matches: Sequence[Match], entries: Sequence[ListedVideo], prompts: Sequence[Prompt], limit: int | None
) -> None:
    """Raise `InputError` if the videos' numbers stop before the last story or run past it.

    They may then count another selection of stories, such as a sample. Names that also hold their prompts are safe.
    """
    if not all(match.by_position_alone for match in matches):
        return
    position = {prompt.id: number for number, prompt in enumerate(prompts, 1)}
    last = max(matches, key=lambda match: position[match.story])
    reached = position[last.story]
    hint = "give the --sample, --tag or --ids with which they were made"
    if reached < len(prompts) and (limit or 0) < reached:
        raise InputError(
            f"The numbered videos end with {last.entry.path}, at story {reached} of {len(prompts)}. If they count a "
            f"choice of stories, {hint}. If they are of the first {reached}, add --limit {reached}, or "
            f"--limit {len(prompts)} to count the rest as missing."
        )
    matched = {match.entry for match in matches}
    following = _next_numbers(last.entry)
    if beyond := next((entry for entry in entries if entry not in matched and _numbers_of(entry) in following), None):
        raise InputError(
            f"The numbered videos go on to {beyond.path}, past the {len(prompts)} chosen stories, so they count other "
            f"ones. Leave out the choice, or {hint}."
        )


def _numbers_of(entry: ListedVideo) -> tuple[int, ...]:
    return tuple(number.value for number in numbers_in(entry.parts).values())


def _next_numbers(entry: ListedVideo) -> set[tuple[int, ...]]:
    """Return the numbers that the next video's path could have: this one's, with each in turn raised by one."""
    numbers = _numbers_of(entry)
    return {(*numbers[:index], number + 1, *numbers[index + 1 :]) for index, number in enumerate(numbers)}


class _Numbering:
    """Finds which number in the names of one model's videos is the story's index, and matches the videos by it."""

    def __init__(
        self, entries: Sequence[ListedVideo], depth: int, prompts: Sequence[Prompt], mentions: Mentions
    ) -> None:
        """`depth` is how many leading folders name the model, and so hold no index."""
        self._entries, self._depth, self._prompts, self._mentions = entries, depth, prompts, mentions
        self._prompt_in_name: dict[int, tuple[str, Mention]] = {}  # the prompt in a name, by the entry's index
        rows = []
        for index, entry in enumerate(entries):
            pieces = []
            for name in entry.parts[depth:]:
                if prompt_mentions := [mention for mention in mentions.find(name) if mention.kind == "prompt"]:
                    self._prompt_in_name[index] = name, prompt_mentions[-1]
                    name = f"{name[: prompt_mentions[-1].start]}*{name[prompt_mentions[-1].end :]}"
                pieces.append(name)
            rows.append(NumberedVideo(entry, None, pieces))
        self._table = NumberColumns(rows)
        # The numbers that could be the index, by their position and then by the entry's index.
        self._columns: defaultdict[NumberPosition, dict[int, Number]] = defaultdict(dict)
        for index, numbers in enumerate(self._table.numbers):
            for position, number in numbers.items():
                if number.text.isdecimal() and number.word != "seed":
                    self._columns[position][index] = number
        self._values = {
            position: {number.value for number in column.values()} for position, column in self._columns.items()
        }

    def matches(self, first: int | None) -> Iterator[Match]:
        """Yield a match for each video whose index is a story's. `first` is the first story's number, if known."""
        candidates = [
            position for position in sorted(self._columns) if min(self._values[position]) <= len(self._prompts)
        ]
        if not candidates:
            return
        confirmed = self._index_confirmed_by_prompts(candidates, first)
        if confirmed:
            index_position, first = confirmed
        else:
            index_position = self._choose_index_position(candidates)
        if first is None:
            first = self._first_index(index_position)

        model_depth = index_position[0]  # the parts of the path above the index name the model, and hold no seed
        rows, stories, known_numbers = [], [], []
        for row_index, number in self._columns[index_position].items():
            if not 0 <= number.value - first < len(self._prompts):
                continue
            entry = self._entries[row_index]
            story = (self._prompts[number.value - first].id, entry.folders[: self._depth + model_depth])
            pieces = [
                "" if depth < model_depth else piece for depth, piece in enumerate(self._table.rows[row_index].pieces)
            ]
            stories.append(story)
            rows.append(NumberedVideo(entry, story, pieces))
            if model_depth == 0:  # the pieces are unchanged, so their numbers need not be found again
                known_numbers.append(self._table.numbers[row_index])
        if not rows:
            return

        table = NumberColumns(rows, known_numbers)
        seed_position = table.find_seed_position()
        if seed_position is None and table.position_after("sample") != index_position:
            seed_position = table.position_after("sample")
        pattern = _index_pattern(table, index_position, first, seed_position)
        for row, numbers, (story_id, folders) in zip(rows, table.numbers, stories, strict=True):
            seed = numbers[seed_position].value if seed_position and seed_position in numbers else None
            yield Match(row.entry, story_id, seed, folders, pattern, by_position_alone=not confirmed)

    def _index_confirmed_by_prompts(
        self, positions: Sequence[NumberPosition], first: int | None
    ) -> tuple[NumberPosition, int] | None:
        """Return the index's position and first number that agree best with the prompts in the names.

        Returns None if fewer than half of the names hold a prompt, and raises `InputError` if no numbering agrees.
        """
        if 2 * len(self._prompt_in_name) < len(self._entries):
            return None
        starts = (0, 1) if first is None else (first,)
        counts = {
            (position, start): self._count_agreeing(position, start) for position in positions for start in starts
        }
        most = max(counts.values())
        if most < 0.9 * len(self._prompt_in_name):
            raise InputError(
                f"Names such as {self._entries[min(self._prompt_in_name)].path} hold other prompts than the stories at "
                "their positions have. Leave out --match, to go by the prompts, or choose the stories that were "
                "numbered."
            )
        best = [numbering for numbering, count in counts.items() if count == most]
        chosen = self._choose_index_position(sorted({position for position, _ in best}))
        best_starts = [start for position, start in best if position == chosen]
        return chosen, best_starts[0] if len(best_starts) == 1 else self._first_index(chosen)

    def _count_agreeing(self, position: NumberPosition, first: int) -> int:
        """Count the names that hold the prompt of the story which their number at `position` points to."""
        count = 0
        for row_index, number in self._columns[position].items():
            story_index = number.value - first
            if row_index in self._prompt_in_name and 0 <= story_index < len(self._prompts):
                name, mention = self._prompt_in_name[row_index]
                if self._mentions.fits(self._prompts[story_index].id, name, mention):
                    count += 1
        return count

    def _choose_index_position(self, positions: Sequence[NumberPosition]) -> NumberPosition:
        """Return the position of the number that is the story's index. Raises `InputError` if several could be."""
        positions = self._likeliest_positions(positions)
        leader, *others = positions
        if all(self._value_by_row(position) == self._value_by_row(leader) for position in others):
            return leader
        width = self._padded_width
        if width(leader) > 2 and all(
            position[0] == leader[0] and width(position) < width(leader) for position in others
        ):
            return leader  # an index is padded to sort, and a repeat after it is not
        varying = [position for position in positions if len(self._values[position]) > 1]
        count = len(self._prompts)
        full_ranges = (set(range(count)), set(range(1, count + 1)))
        complete = [position for position in varying if self._values[position] in full_ranges]
        if len(complete) == 1:
            return complete[0]
        if len(varying) == 1:
            (only,) = varying
            if only == leader or only[0] != leader[0] or width(only) > width(leader):
                return only
        first, second = varying[:2] if len(varying) > 1 else positions[:2]
        first_option = quote(_index_pattern(self._table, first, None, second))
        second_option = quote(_index_pattern(self._table, second, None, first))
        raise InputError(
            f"{self._entries[0].path} has several numbers, and any could be its index. Say which with "
            f"--match {first_option} or --match {second_option}."
        )

    def _likeliest_positions(self, positions: Sequence[NumberPosition]) -> Sequence[NumberPosition]:
        """Narrow down the positions by each sign of an index in turn. A sign that none of them has is passed over."""
        values, examples = self._values, self._table.examples

        def is_in_most_names(position: NumberPosition) -> bool:
            return 2 * len(self._columns[position]) > len(self._entries)

        def varies_or_stands_alone(position: NumberPosition) -> bool:
            number = examples[position]
            return len(values[position]) > 1 or (not number.touches_letters and number.word in _BEFORE_INDEX)

        def is_no_sample_or_shot(position: NumberPosition) -> bool:
            return examples[position].word not in ("sample", "shot") or self._padded_width(position) > 1

        def follows_story_word(position: NumberPosition) -> bool:
            return examples[position].word in STORY_WORDS - {"video", "vid", "clip", "p"}

        def is_mostly_in_range(position: NumberPosition) -> bool:
            return 2 * sum(value <= len(self._prompts) for value in values[position]) > len(values[position])

        signs = (is_in_most_names, varies_or_stands_alone, is_no_sample_or_shot, follows_story_word, is_mostly_in_range)
        for has_sign in signs:
            positions = list(filter(has_sign, positions)) or positions
        return positions

    def _value_by_row(self, position: NumberPosition) -> dict[int, int]:
        return {row_index: number.value for row_index, number in self._columns[position].items()}

    def _padded_width(self, position: NumberPosition) -> int:
        """Return the width to which the numbers at this position are padded with zeros, or 1 if they are not."""
        return max(
            (len(number.text) for number in self._columns[position].values() if number.text[0] == "0"), default=1
        )

    def _first_index(self, position: NumberPosition) -> int:
        return infer_first_index(
            self._values[position], len(self._prompts), self._entries[0], "--match index0 or --match index1"
        )


def infer_first_index(numbers: set[int], stories: int, example: ListedVideo, options: str) -> int:
    """Return the first story's number, 0 or 1. If the numbers allow both, raise an error that offers `options`."""
    if 0 not in numbers and max(numbers) != stories:
        raise InputError(
            f"The videos in {example.path.parent} are numbered {min(numbers)} to {max(numbers)} for {stories} "
            f"stories, so the first story may be 0 or 1. Say which with {options}."
        )
    return 0 if 0 in numbers else 1


def _index_pattern(table: NumberColumns, index: NumberPosition, first: int | None, seed: NumberPosition | None) -> str:
    """Write a numbering as the text that `--match` takes, such as `video_{index0}_{seed}`."""
    placeholders = {index: "{index}" if first is None else f"{{index{first}}}"}
    if seed:
        placeholders[seed] = "{seed}"
    return "/".join(table.templates(placeholders)[index[0] :])
