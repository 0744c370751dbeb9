"""Prompts and their events as plain text, for reading."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table

from t2v_eval.core import Event, Prompt
from t2v_eval.reporting import words
from t2v_eval.reporting.terminal import lines, show


def render(prompts: Sequence[Prompt]) -> str:
    closing = lines(f"{words.plural(len(prompts), 'story', 'stories')}. For JSON Lines, add -o FILE.jsonl or a pipe.")
    return show([*(Group(*_story(prompt)) for prompt in prompts), closing])


def _story(prompt: Prompt) -> Iterator[RenderableType]:
    about = [prompt.mode, *([f"{prompt.seconds:g} s"] if prompt.seconds else []), *prompt.tags]
    yield lines(f"{prompt.id} ({', '.join(about)})")
    texts = [f"Shot {number}: {shot.text}" for number, shot in enumerate(prompt.shots, 1)] or [prompt.text]
    yield Padding(lines(*texts), (0, 0, 0, 2))
    events = Table.grid(padding=(0, 1))
    for number, event in enumerate(prompt.events, 1):
        events.add_row(f"{number}.", lines(_event(event)))
    yield Padding(events, (0, 0, 0, 4))


def _event(event: Event) -> str:
    mark = "Must not happen: " if event.absent else "Withheld: " if event.withheld else ""
    states = f" (from: {event.before}; to: {event.after})" if event.before else ""
    return f"{mark}{event.text}{states}"
