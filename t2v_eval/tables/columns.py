"""Maps the headings that people give to a table's columns, or to an object's keys, to field names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

_NUMBERED = re.compile(r"([a-z_]+?)_?(\d{1,4})(?:_([a-z_]+))?")


@lru_cache(maxsize=1024)
def plain(heading: str) -> str:
    """The heading in snake case: `Event List`, `eventList` and `event-list (optional)` all become `event_list`."""
    heading = re.sub(r"(?<=\S) *[(\[][^\d)\]]*[)\]]", "", unicodedata.normalize("NFKC", heading))
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading).casefold()).strip("_")


@dataclass(frozen=True)
class Columns:
    what: str  # what the file holds, for messages
    names: dict[str, tuple[str, ...]]  # each field and its other headings, the likeliest first
    main: str  # the field that a bare value stands for
    needs: tuple[str, ...]  # a header row has one of these
    numbered: tuple[str, ...] = ()  # fields that may come as `event 1`, `event 2`, ...
    may_nest: bool = False  # whether rows may stand in groups, whose names become their tags

    @cached_property
    def _ranks(self) -> dict[str, tuple[str, int]]:
        return {
            heading.replace("_", ""): (field, rank)
            for field, others in self.names.items()
            for rank, heading in enumerate((field, *others))
        }

    def _find(self, heading: str) -> tuple[str, int] | None:
        name = plain(heading)
        if found := self._ranks.get(name.replace("_", "")):
            return found
        if parts := _NUMBERED.fullmatch(name):  # `emotion 2` or `event 2 emotion`
            found = self._ranks.get((parts[3] or parts[1]).replace("_", ""))
            if parts[3] in ("text", "description"):
                found = self._ranks.get(parts[1])
            if found and found[0] in self.numbered:
                return f"{found[0]}#{int(parts[2])}", found[1]
        return None

    def recognises(self, headings: Iterable[object]) -> int:
        """How many fields these headings name, or 0 if they cannot be the header."""
        found = {match[0] for heading in headings if isinstance(heading, str) and (match := self._find(heading[:80]))}
        return len(found) if any(field.partition("#")[0] in self.needs for field in found) else 0

    def fields(self, headings: Sequence[str]) -> list[str | None]:
        """The field under each heading, such as `id` or `event#2`. Of two headings for one field, the likelier wins."""
        found = [self._find(heading[:80]) for heading in headings]
        best: dict[str, int] = {}
        for match in filter(None, found):
            best[match[0]] = min(match[1], best.get(match[0], match[1]))
        fields = [match[0] if match and best[match[0]] == match[1] else None for match in found]
        for field in best:
            if fields.count(field) > 1:
                twice = " and ".join(repr(name) for name, own in zip(headings, fields, strict=True) if own == field)
                raise ValueError(f"{twice} name the same thing; rename or number them")
        return fields
