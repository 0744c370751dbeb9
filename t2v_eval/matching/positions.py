"""Pairs numbered videos with the stories at those positions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from shlex import quote

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.listing import ListedVideo
from t2v_eval.matching.mentions import Mention, Mentions
from t2v_eval.matching.numbers import STORY_WORDS, Match, Number, NumberColumns, NumberedVideo, Place, numbers_in

# The name of a folder that may stand for a story, and not for a model.
_NUMBERED = re.compile(rf"(?:(?:{'|'.join(STORY_WORDS)}|sample(?=[-_ ]?0\d))[-_ ]?)?\d+(?:[-_ ].*)?", re.I)
_BEFORE_INDEX = STORY_WORDS | {"", "sample"}


def may_hold_index(name: str) -> bool:
    return any(not one.glued and one.word in _BEFORE_INDEX for one in numbers_in([name]).values())


def by_position(
    entries: Sequence[ListedVideo], prompts: Sequence[Prompt], first: int | None, mentions: Mentions
) -> Iterator[Match]:
    """`first` is the first story's number, if the user has said. Each model's folder is read on its own."""
    scopes = defaultdict(list)
    for entry in entries:
        depth = next((at for at, name in enumerate(entry.folders) if _NUMBERED.fullmatch(name)), len(entry.folders))
        scopes[entry.folders[:depth]].append(entry)
    for scope, own in scopes.items():
        yield from _Numbering(own, len(scope), prompts, mentions).matches(first)


def refuse_if_other_choice(
    matches: Sequence[Match], entries: Sequence[ListedVideo], prompts: Sequence[Prompt], limit: int | None
) -> None:
    """Numbers that do not end at the last story may count another choice of stories, such as a sample."""
    if not all(match.by_position_alone for match in matches):
        return
    position = {prompt.id: number for number, prompt in enumerate(prompts, 1)}
    last = max(matches, key=lambda match: position[match.story])
    reached = position[last.story]
    choose = "give the --sample, --tag or --ids with which they were made"
    if reached < len(prompts) and (limit or 0) < reached:
        raise InputError(
            f"The numbered videos end with {last.entry.path}, at story {reached} of {len(prompts)}. If they count a "
            f"choice of stories, {choose}. If they are of the first {reached}, add --limit {reached}, or "
            f"--limit {len(prompts)} to count the rest as missing."
        )
    matched = {match.entry for match in matches}
    following = _counted_on(last.entry)
    if beyond := next((one for one in entries if one not in matched and _numbers_of(one) in following), None):
        raise InputError(
            f"The numbered videos go on to {beyond.path}, past the {len(prompts)} chosen stories, so they count other "
            f"ones. Leave out the choice, or {choose}."
        )


def _numbers_of(entry: ListedVideo) -> tuple[int, ...]:
    return tuple(number.value for number in numbers_in(entry.parts).values())


def _counted_on(entry: ListedVideo) -> set[tuple[int, ...]]:
    """The numbers in its name, with each in turn raised by one."""
    numbers = _numbers_of(entry)
    return {(*numbers[:at], number + 1, *numbers[at + 1 :]) for at, number in enumerate(numbers)}


class _Numbering:
    def __init__(
        self, entries: Sequence[ListedVideo], depth: int, prompts: Sequence[Prompt], mentions: Mentions
    ) -> None:
        self._entries, self._depth, self._prompts, self._mentions = entries, depth, prompts, mentions
        self._quoted: dict[int, tuple[str, Mention]] = {}  # the prompt in a name, by the entry's index
        rows = []
        for at, entry in enumerate(entries):
            pieces = []
            for name in entry.parts[depth:]:
                if quoted := [one for one in mentions.find(name) if one.kind == "prompt"]:
                    self._quoted[at] = name, quoted[-1]
                    name = f"{name[: quoted[-1].start]}*{name[quoted[-1].end :]}"
                pieces.append(name)
            rows.append(NumberedVideo(entry, None, pieces))
        self._table = NumberColumns(rows)
        self._columns: defaultdict[Place, dict[int, Number]] = defaultdict(dict)
        for at, numbers in enumerate(self._table.numbers):
            for place, number in numbers.items():
                if number.text.isdecimal() and number.word != "seed":
                    self._columns[place][at] = number
        self._values = {place: {one.value for one in own.values()} for place, own in self._columns.items()}

    def matches(self, first: int | None) -> Iterator[Match]:
        if not (places := [place for place in sorted(self._columns) if min(self._values[place]) <= len(self._prompts)]):
            return
        borne_out = self._by_prompts(places, first)
        place, first = borne_out or (self._best(places), first)
        first = self._first(place) if first is None else first
        rows, stories, found = [], [], []
        for at, number in self._columns[place].items():
            if 0 <= number.value - first < len(self._prompts):
                entry, pieces = self._entries[at], self._table.rows[at].pieces
                stories.append((self._prompts[number.value - first].id, entry.folders[: self._depth + place[0]]))
                rows.append(
                    NumberedVideo(
                        entry, stories[-1], [""] * place[0] + list(pieces[place[0] :]) if place[0] else pieces
                    )
                )
                found += [] if place[0] else [self._table.numbers[at]]
        if not rows:
            return
        table = NumberColumns(rows, found)
        seed = table.seed_place() or next((at for at in [table.named("sample")] if at != place), None)
        pattern = _pattern(table, place, first, seed)
        for row, numbers, (story, folders) in zip(rows, table.numbers, stories, strict=True):
            own_seed = numbers[seed].value if seed in numbers and seed else None
            yield Match(row.entry, story, own_seed, folders, pattern, by_position_alone=not borne_out)

    def _by_prompts(self, places: Sequence[Place], first: int | None) -> tuple[Place, int] | None:
        """Where names also hold prompts, the numbering that agrees with them."""
        if 2 * len(self._quoted) < len(self._entries):
            return None

        def agreeing(place: Place, first: int) -> int:
            rows = ((self._quoted.get(at), one.value - first) for at, one in self._columns[place].items())
            count = len(self._prompts)
            return sum(self._mentions.fits(self._prompts[n].id, *said) for said, n in rows if said and 0 <= n < count)

        counts = {(place, n): agreeing(place, n) for place in places for n in ((0, 1) if first is None else (first,))}
        best = [way for way, count in counts.items() if count == max(counts.values())]
        if counts[best[0]] < 0.9 * len(self._quoted):
            raise InputError(
                f"Names such as {self._entries[min(self._quoted)].path} hold other prompts than the stories at their "
                "positions have. Leave out --match, to go by the prompts, or choose the stories that were numbered."
            )
        place = self._best(sorted({place for place, _ in best}))
        firsts = [n for own, n in best if own == place]
        return place, self._first(place) if firsts[1:] else firsts[0]

    def _best(self, places: Sequence[Place]) -> Place:
        """Of several numbers, the one that can only be the index."""
        count, values, examples = len(self._prompts), self._values, self._table.examples

        def width(place: Place) -> int:
            return max((len(one.text) for one in self._columns[place].values() if one.text[0] == "0"), default=1)

        tests = (
            lambda place: 2 * len(self._columns[place]) > len(self._entries),
            lambda place: (
                len(values[place]) > 1 or (not examples[place].glued and examples[place].word in _BEFORE_INDEX)
            ),
            lambda place: examples[place].word not in ("sample", "shot") or width(place) > 1,
            lambda place: examples[place].word in STORY_WORDS - {"video", "vid", "clip", "p"},
            lambda place: 2 * sum(value <= count for value in values[place]) > len(values[place]),
        )
        for test in tests:
            places = list(filter(test, places)) or places
        leader, *others = places
        if all(
            self._columns[place].keys() == self._columns[leader].keys()
            and all(self._columns[place][at].value == one.value for at, one in self._columns[leader].items())
            for place in others
        ):
            return leader
        if width(leader) > 2 and all(place[0] == leader[0] and width(place) < width(leader) for place in others):
            return leader  # an index is padded to sort, and a repeat after it is not
        varying = [place for place in places if len(values[place]) > 1]
        whole = [place for place in varying if values[place] in (set(range(count)), set(range(1, count + 1)))]
        if len(whole) == 1:
            return whole[0]
        if len(varying) == 1 and (
            leader == varying[0] or leader[0] != varying[0][0] or width(leader) < width(varying[0])
        ):
            return varying[0]
        first, second = (varying if varying[1:] else places)[:2]
        options = (quote(_pattern(self._table, *pair)) for pair in ((first, None, second), (second, None, first)))
        raise InputError(
            f"{self._entries[0].path} has several numbers, and any could be its index. Say which with "
            f"--match {' or --match '.join(options)}."
        )

    def _first(self, place: Place) -> int:
        return first_number(
            self._values[place], len(self._prompts), self._entries[0], "--match index0 or --match index1"
        )


def first_number(numbers: set[int], stories: int, example: ListedVideo, options: str) -> int:
    if 0 not in numbers and max(numbers) != stories:
        raise InputError(
            f"The videos in {example.path.parent} are numbered {min(numbers)} to {max(numbers)} for {stories} "
            f"stories, so the first story may be 0 or 1. Say which with {options}."
        )
    return int(0 not in numbers)


def _pattern(table: NumberColumns, index: Place, first: int | None, seed: Place | None) -> str:
    names = {index: f"{{index{'' if first is None else first}}}"} | ({seed: "{seed}"} if seed else {})
    return "/".join(table.pattern(names)[index[0] :])
