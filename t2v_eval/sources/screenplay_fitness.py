"""Keeps what stands without dialogue: scenes with next to none, and the silent passages of the others."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from t2v_eval.core import LEFT_OUT, Dropped, Story
from t2v_eval.sources.prose.lexicon import sentences
from t2v_eval.sources.prose.people import MENTION
from t2v_eval.sources.screenplay import Scene, stories
from t2v_eval.world.filmable import clothing, unfinished

MOST_SPOKEN = 15  # words, in one speech
MOST_BEATS = 8
LEAST_KEPT = 0.4  # of the words of the action lines

_LEAVES_A_VEHICLE = re.compile(r"\b(gets (out|off)|arrives|pulls? up|speeds|passes|catch up)\b")
_OUTSIDE = re.compile(r"\b(car|van|street|sidewalk|road|front (stairs|steps))\b")
_UNCLEAR = re.compile(
    r" [A-Z]|\b(tries|attempts) to\b|\b(looks|searches) for\b|\b(one|he|she|hers|courage)\b"
    r"|\b(photo|picture) of someone|s and [a-z]+[^s ] |^someone (reads|writes)$"
)
_UNEXPLAINED = re.compile(
    r"\b(the|someone) (machines?|equipment|controls|monitor|screen|joystick|writing|conversation)\b"
)
_STATES = re.compile(r"\b(unconscious|asleep|sleeps|bedside|electrodes)\b", re.IGNORECASE)


def selected(scenes: Sequence[Scene]) -> Iterator[Story | Dropped]:
    """Each scene, tagged if it is left out. Such a scene is followed by those of its passages that stand alone."""
    passages = {scene.id: list(_passages(scene)) for scene in scenes}
    parts = [*scenes, *(passage for own in passages.values() for passage in own)]
    staged = {story.id: story for story in stories(parts)}
    names = {person.name for story in staged.values() if isinstance(story, Story) for person in story.cast}
    for scene in scenes:
        story = staged[scene.id]
        if isinstance(story, Dropped) or not (fault := _fault(story, scene, names)):
            yield story
            continue
        yield story.model_copy(update={"tags": (LEFT_OUT + fault,)})
        for passage in passages[scene.id]:
            if isinstance(part := staged[passage.id], Story) and not _fault(part, passage, names):
                yield part.model_copy(update={"tags": ("passage",), "group": scene.id})


def _passages(scene: Scene) -> Iterator[Scene]:
    """Each run of action lines between speeches, numbered from 1."""
    runs = [list(run) for silent, run in groupby(scene.lines, key=lambda line: line.kind == "action") if silent]
    for number, run in enumerate(runs, start=1):
        if run != scene.lines:
            yield scene._replace(id=f"{scene.id}-passage{number}", lines=run)


def _fault(story: Story, scene: Scene, names: set[str]) -> str | None:
    """Why the story is left out, or None. `names` are those of everyone in the script."""
    acts = [beat for beat in story.beats if beat.action != "talk"]
    texts = [beat.text for beat in acts if beat.text]
    talks = len(story.beats) - len(acts)
    speeches = [line.text for line in scene.lines if talks and line.kind == "dialogue"]
    kept = sum(len(beat.text.split()) if beat.text else 2 for beat in acts)
    action = " ".join(line.text for line in scene.lines if line.kind == "action")
    if speeches[1:] or len(" ".join(speeches).split()) > MOST_SPOKEN:
        return "needs-dialogue"
    if len(story.beats) > MOST_BEATS:
        return "too-long"
    if len(acts) < 2:
        return "too-little-happens"
    subjects = {sentence.split()[0] for sentence in sentences(action)} & names
    lost = subjects - {person.name for person in story.cast}
    if kept < LEAST_KEPT * len(action.split()) or lost or _STATES.search(action):
        return "action-lost"
    if any(beat.emotion for beat in acts):
        return "face-without-cause"  # in a script, a face nearly always answers something said
    if any(unfinished(text) or _is_unclear(text) for text in texts):
        return "unclear-wording"
    if any(_UNEXPLAINED.search(MENTION.sub("someone", text)) for text in texts):
        return "absent-prop"
    if any(map(clothing, texts)) or re.search(r"\b(hair|takes off h(is|er))\b", action):
        return "looks-clash"
    elsewhere = _LEAVES_A_VEHICLE if story.setting in ("car", "elevator") else _OUTSIDE
    if scene.heading.upper().startswith("INT") and any(map(elsewhere.search, texts)):
        return "places-clash"
    return None


def _is_unclear(text: str) -> bool:
    """Whether it has a proper name, someone as their own object, or an aim that only the script knows."""
    named = re.findall(r"\{([^{}:]+)\}", text)
    return len(named) > len(set(named)) or bool(_UNCLEAR.search(MENTION.sub("someone", text)))
