"""Maps the headings that people give to a table's columns, or to an object's keys, to field names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

_NUMBERED = re.compile(r"([a-z_]+?)_?(\d{1,4})(?:_([a-z_]+))?")


@lru_cache(maxsize=1024)
def plain(heading: str) -> str:
    """Return a heading in snake case: `Event List`, `eventList` and `event-list (optional)` all give `event_list`."""
    heading = re.sub(r"(?<=\S) *[(\[][^\d)\]]*[)\]]", "", unicodedata.normalize("NFKC", heading))
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading).casefold()).strip("_")


@dataclass(frozen=True)
class Columns:
    """The fields of one kind of table, and the headings that each may have."""

    what: str  # what the file holds, for messages
    names: dict[str, tuple[str, ...]]  # each field and its other headings, the likeliest first
    main: str  # the field that a bare value stands for
    needs: tuple[str, ...]  # a header row has one of these
    numbered: tuple[str, ...] = ()  # fields that may come as `event 1`, `event 2`, ...
    may_nest: bool = False  # whether rows may stand in groups, whose names become their tags

    @cached_property
    def _ranks(self) -> dict[str, tuple[str, int]]:
        """The field and rank of each known heading, without underscores. Rank 0 is the likeliest heading."""
        return {
            heading.replace("_", ""): (field, rank)
            for field, others in self.names.items()
            for rank, heading in enumerate((field, *others))
        }

    def _field_and_rank(self, heading: str) -> tuple[str, int] | None:
        """Return the field that a heading names, such as `event#2` for `event 2`, with the heading's rank, or None."""
        name = plain(heading)
        if match := self._ranks.get(name.replace("_", "")):
            return match
        if parts := _NUMBERED.fullmatch(name):  # `emotion 2` or `event 2 emotion`
            match = self._ranks.get((parts[3] or parts[1]).replace("_", ""))
            if parts[3] in ("text", "description"):
                match = self._ranks.get(parts[1])
            if match and match[0] in self.numbered:
                return f"{match[0]}#{int(parts[2])}", match[1]
        return None

    def count_fields(self, headings: Iterable[object]) -> int:
        """Count the fields that these headings name. Returns 0 if they lack all of `needs`, and so are no header."""
        fields = set()
        for heading in headings:
            if isinstance(heading, str) and (match := self._field_and_rank(heading[:80])):
                fields.add(match[0])
        has_needed_field = any(field.partition("#")[0] in self.needs for field in fields)
        return len(fields) if has_needed_field else 0

    def fields(self, headings: Sequence[str]) -> list[str | None]:
        """Return the field under each heading, such as `id` or `event#2`, or None for a heading that is not used.

        Of two headings for one field the likelier wins. Raises `ValueError` if they are equally likely.
        """
        matches = [self._field_and_rank(heading[:80]) for heading in headings]
        best_rank: dict[str, int] = {}
        for field, rank in filter(None, matches):
            best_rank[field] = min(rank, best_rank.get(field, rank))
        fields = [match[0] if match and best_rank[match[0]] == match[1] else None for match in matches]
        for field in best_rank:
            if fields.count(field) > 1:
                repeated = [repr(heading) for heading, name in zip(headings, fields, strict=True) if name == field]
                raise ValueError(f"{' and '.join(repeated)} name the same thing; rename or number them")
        return fields
