"""Prompts and their events as plain text, for reading."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table

from t2v_eval.core import Event, Prompt
from t2v_eval.reporting import words
from t2v_eval.reporting.terminal import lines, show


def render(prompts: Sequence[Prompt]) -> str:
    """Return the prompts with their numbered events, followed by their count."""
    closing = lines(f"{words.plural(len(prompts), 'story', 'stories')}. For JSON Lines, add -o FILE.jsonl or a pipe.")
    return show([*(Group(*_story_parts(prompt)) for prompt in prompts), closing])


def _story_parts(prompt: Prompt) -> Iterator[RenderableType]:
    """Yield a prompt's heading, its text or shots, and its numbered events."""
    about: list[str] = [prompt.mode]
    if prompt.seconds:
        about.append(f"{prompt.seconds:g} s")
    about += prompt.tags
    yield lines(f"{prompt.id} ({', '.join(about)})")
    texts = [f"Shot {number}: {shot.text}" for number, shot in enumerate(prompt.shots, 1)] or [prompt.text]
    yield Padding(lines(*texts), (0, 0, 0, 2))
    events = Table.grid(padding=(0, 1))
    for number, event in enumerate(prompt.events, 1):
        events.add_row(f"{number}.", lines(_event_text(event)))
    yield Padding(events, (0, 0, 0, 4))


def _event_text(event: Event) -> str:
    """Return an event's text, marked if it is absent or withheld, with its states before and after."""
    text = event.text
    if event.absent:
        text = f"Must not happen: {text}"
    elif event.withheld:
        text = f"Withheld: {text}"
    if event.before:
        text += f" (from: {event.before}; to: {event.after})"
    return text
