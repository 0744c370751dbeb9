"""Chooses among a suite's stories."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from pydantic import ConfigDict, Field, ValidationError, field_validator

from t2v_eval.core import LEFT_OUT, Prompt, Record, Suite, digest
from t2v_eval.errors import InputError, unknown
from t2v_eval.utils import log


class SelectionOptions(TypedDict, total=False):
    """The arguments by which any function that reads stories chooses among them."""

    tags: str | Sequence[str]  # stories with any of these
    ids: str | Sequence[str]  # of stories, or of pairs of twins
    max_events: int | None  # that must happen
    sample: int | None
    sample_seed: int
    all: bool  # also the stories that a benchmark leaves out by default


class Selection(Record):
    model_config = ConfigDict(extra="forbid")

    tags: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    max_events: int | None = Field(default=None, ge=1)
    sample: int | None = Field(default=None, ge=1)
    sample_seed: int = 0
    all: bool = False

    @field_validator("tags", "ids", mode="before")
    @classmethod
    def _as_texts(cls, value: Any) -> list[str]:
        several = isinstance(value, Iterable) and not isinstance(value, str)
        return [] if value is None else [str(one) for one in (value if several else [value])]

    @staticmethod
    def of(options: SelectionOptions) -> "Selection":
        if strange := options.keys() - Selection.model_fields.keys():
            raise TypeError(f"unexpected keyword argument {min(strange)!r}")
        try:
            return Selection.model_validate(options)
        except ValidationError as error:
            fault = error.errors()[0]
            option = str(fault["loc"][0]).replace("_", "-")
            raise InputError(f"--{option} {fault['input']!r}: {fault['msg'].lower()}.") from None

    @property
    def narrows(self) -> bool:
        return bool(self.tags or self.ids or self.max_events or self.sample)

    def __str__(self) -> str:
        given = {"tag": ",".join(self.tags), "ids": ",".join(self.ids[:3]) + ",..." * (len(self.ids) > 3)}
        numbers = {"max-events": self.max_events, "sample": self.sample, "sample-seed": self.sample_seed}
        return " ".join(f"--{option} {value}" for option, value in (given | numbers).items() if value)

    def check(self, prompts: Sequence[Prompt]) -> None:
        """Raise `InputError` for a tag or id that no story has, since the result would silently lack those."""
        tags, ids = {tag for one in prompts for tag in one.tags}, {name for one in prompts for name in _names(one)}
        folded = set(map(_folded, tags))
        if strange := [tag for tag in _listed(self.tags, tags) if _folded(tag) not in folded]:
            raise (
                unknown("tag", strange[0], tags) if tags else InputError("These stories have no tags. Leave out --tag.")
            )
        if strange := [name for name in _listed(self.ids, ids) if name not in ids]:
            raise unknown("story id", strange[0], ids)

    def pick(self, prompts: Sequence[Prompt]) -> list[Prompt]:
        """The chosen stories, in their order. One that is left out by default comes back if it is asked for."""
        tags = {_folded(tag) for tag in _listed(self.tags, {tag for one in prompts for tag in one.tags})}
        ids = set(_listed(self.ids, {name for one in prompts for name in _names(one)}))
        named = {tag for tag in tags if tag.startswith(LEFT_OUT)}
        fitting = [
            prompt
            for prompt in prompts
            for own in [set(map(_folded, prompt.tags))]
            if (not tags or tags & own) and (not ids or ids.intersection(_names(prompt)))
            if self.all or ids or not prompt.left_out or named & own
            if len(prompt.required) <= (self.max_events or len(prompt.events))
        ]
        return self._sampled(fitting, self.sample) if self.sample else fitting

    def apply(self, suite: Suite) -> Suite:
        """The suite with its choice made. It keeps the other stories, which a run may hold already."""
        held = {prompt.id for prompt in suite.prompts}
        drawn = self.pick([*suite.prompts, *(prompt for prompt in suite.told_only if prompt.id not in held)])
        chosen = [prompt for prompt in drawn if prompt.id in held]
        if self.sample and len(chosen) < len(drawn):
            log.info("Of the %d stories that are drawn in both modes, %d can be implied.", len(drawn), len(chosen))
        twins = Counter(prompt.twin.pair for prompt in chosen if prompt.twin and prompt.mode == "implied")
        if self.tags and (alone := sum(count == 1 for count in twins.values())):
            log.warning(
                "%d stories are chosen without their twins, and alone they can be passed by a stock ending. To rank "
                "on twin pairs, choose by a tag that both twins have, such as a family's.",
                alone,
            )
        if not chosen:
            raise InputError(
                f"No story of {suite.name} is chosen by {self}."
                if self.narrows
                else f"{suite.name} leaves out all its "
                "stories by default, as unfit for a video. Add --all to take them."
            )
        return suite.model_copy(update={"chosen": frozenset(prompt.id for prompt in chosen)})

    def _sampled(self, prompts: Sequence[Prompt], count: int) -> list[Prompt]:
        """Twins are drawn together, so there may be one fewer. The draw goes by id, and not by the stories' order."""
        units = defaultdict(set)
        for prompt in prompts:
            units[_names(prompt)[-1]].add(prompt.id)
        drawn: set[str] = set()
        for name in sorted(units, key=lambda name: digest(self.sample_seed, name)):
            if len(drawn) + len(units[name]) <= count:
                drawn |= units[name]
        drawn = drawn or units[min(units, key=lambda name: digest(self.sample_seed, name), default="")]
        return [prompt for prompt in prompts if prompt.id in drawn]


def _folded(tag: str) -> str:
    return tag.casefold().replace("_", "-")


def _names(prompt: Prompt) -> list[str]:
    return [prompt.id, prompt.twin.pair] if prompt.twin else [prompt.id]


def _listed(given: Iterable[str], known: set[str]) -> list[str]:
    """The names, split at commas unless the comma is part of one."""
    return [name for text in given for name in ([text] if text in known else map(str.strip, text.split(","))) if name]
