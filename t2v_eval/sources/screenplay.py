"""Turns a screenplay's scenes into stories, whatever file format they came in, and picks those fit to use."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from t2v_eval.core import LEFT_OUT, Beat, Dropped, Opening, Source, Story
from t2v_eval.english.clauses import unfinished
from t2v_eval.english.dictionary import parts_of_speech
from t2v_eval.english.nouns import a, listed
from t2v_eval.sources.prose.acts import ONGOING, beats_of, on_screen_from_the_start
from t2v_eval.sources.prose.lexicon import EXPLICIT, feeling, sentences
from t2v_eval.sources.prose.people import MENTION, People
from t2v_eval.world.director import ref
from t2v_eval.world.filmable import clothing

HEADING = re.compile(r"(?:(?:INT|EXT|EST|I|E)\.?/?){1,2}[. -]+", re.IGNORECASE)
_UNSEEN_SPEAKER = re.compile(r"\bVOICE\b|\((?:V\.?O|O\.?S|O\.?C)\b|\((?:ON|OVER) (?:THE )?(?:PHONE|RADIO|TV)", re.I)
_BUILDINGS = re.compile(
    r"(house|home|building|apartment|office|shop|store|school|hospital|hotel|bar|restaurant|diner|church)$"
)
_WATERS = re.compile(r"(river|lake|sea|ocean|pond)$")
_TIME = r"\b(day|night|morning|afternoon|evening|dawn|dusk|later|continuous)$"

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


class Line(NamedTuple):
    """A line of a script. A "cue" names who speaks next."""

    kind: Literal["action", "cue", "parenthetical", "dialogue"]
    text: str


class ScriptScene(NamedTuple):
    id: str
    source: Source
    heading: str
    lines: list[Line]


def stories(scenes: Sequence[ScriptScene]) -> Iterator[Story | Dropped]:
    """Yield a story, or the reason for dropping it, for each scene of one script. The scenes share their people."""
    lines = [line for scene in scenes for line in scene.lines]
    speakers = [name for line in lines if line.kind == "cue" for name in _speakers(line.text)]
    people = People(speakers, "\n\n".join(line.text for line in lines if line.kind == "action"))
    for scene in scenes:
        people.forget()
        beats = _without_unseen_owners(_merge_talk(list(_beats(scene.lines, people))))
        if any(EXPLICIT.search(line.text) for line in scene.lines if line.kind != "dialogue"):
            yield Dropped(id=scene.id, reason="it has nudity or sex")
        elif not beats:
            yield Dropped(id=scene.id, reason="nobody does anything visible")
        elif all(beat.action == "talk" for beat in beats):
            yield Dropped(id=scene.id, reason="it is all talk")
        else:
            cast = people.cast(beats)
            present = on_screen_from_the_start(beats, [person.name for person in cast])
            # The stock opening has people standing, which the script may contradict.
            opening = None
            if len(present) > 1:
                opening = Opening(text=f"there are {listed([ref(name) for name in present])}")
            yield Story(
                id=scene.id,
                source=scene.source,
                setting=_setting(scene.heading),
                cast=cast,
                beats=tuple(beats),
                present=present,
                opening=opening,
            )


def _speakers(cue: str) -> list[str]:
    """Return the names in a character cue, such as "ANN AND BOB (CONT'D)". A mere voice has none."""
    name = re.sub(r"\(.*|['\u2019]S VOICE.*|\^", "", cue, flags=re.IGNORECASE).strip()
    return [] if "VOICE" in name.upper() else [part.title() for part in re.split(r" (?:AND|&) |/", name) if part]


def _setting(heading: str) -> str:
    """Return the visible place that a scene heading names: "kitchen" for "INT. ANN'S KITCHEN - DAY"."""
    prefix = HEADING.match(heading)
    place = re.split(r" -|- |[\u2013\u2014]|\(|/|,", heading[prefix.end() if prefix else 0 :].lower())[0]
    place = re.sub(_TIME, "", re.split(r"['\u2019]s? ", re.sub(r"[{}]", "", place))[-1].strip()).strip(" .")
    words = re.sub(r"^(the|an?) ", "", place).split()
    named = max((index + 1 for index, word in enumerate(words[:-1]) if not parts_of_speech(word)), default=0)
    place = " ".join(words[named:]) or "room"  # a name is not visible, and "new" is a part of "new york"
    if prefix and prefix[0].upper().startswith("E"):
        if _BUILDINGS.search(place):
            return f"street by {a(place)}"
        if _WATERS.search(place):
            return f"shore of {a(place.split()[-1])}"
    return place


def _beats(lines: Sequence[Line], people: People) -> Iterator[Beat]:
    """Yield the beats of a scene's action lines, dialogue and parentheticals. Voices off screen are skipped."""
    speaker, target, manner = None, None, "aloud"
    for kind, text in lines:
        if kind == "action":
            for sentence in sentences(text):
                yield from beats_of(people.mark(sentence))
        elif kind == "cue":
            names = [] if _UNSEEN_SPEAKER.search(text) else _speakers(text)
            speaker = people.name(names[0]) if names else None
            target, manner = None, "aloud"
            if speaker:
                people.attend(speaker)
        elif speaker and kind == "dialogue":
            yield Beat(action="talk", actor=speaker, target=target, manner=manner, words=text)
        elif speaker:
            direction = people.mark(f"{speaker} {text.strip('() ')}").removeprefix(f"{{{speaker}}} ")
            addressed = re.search(r"(?:^|, )to \{([^{}:]+)\}$", direction)
            target = addressed[1] if addressed and addressed[1] != speaker else target
            if "whisper" in direction:
                manner = "whisper"
            elif re.search("into.* phone", direction):
                manner = "phone"
            acts = [beat for beat in beats_of(f"{{{speaker}}} {direction}", ONGOING) if beat.action != "talk"]
            yield from acts
            if (emotion := feeling(direction)) and not any(beat.emotion for beat in acts):
                yield Beat(action="express", actor=speaker, emotion=emotion, derived=True)


def _merge_talk(beats: list[Beat]) -> list[Beat]:
    """Return the beats with nearby talk merged and repeats dropped. Without sound, one exchange looks like the next."""
    kept: list[Beat] = []
    for beat in beats:
        last = kept[-1] if kept else None
        if last and last.action == beat.action == "talk" and beat.manner in (last.manner, "aloud"):
            listener = last.target or (beat.actor if beat.actor != last.actor and last.manner != "phone" else None)
            words = " ".join(filter(None, (last.words, beat.words))) or None
            kept[-1] = last.model_copy(update={"target": listener, "words": words})
        elif beat.action == "talk" and any(
            other.action == "talk" and other.manner == beat.manner for other in kept[-3:]
        ):
            continue
        elif beat not in kept[-2:]:
            kept.append(beat)
    return kept


def _without_unseen_owners(beats: list[Beat]) -> list[Beat]:
    """Replace "Ann's desk" by "the desk" if Ann only owns things, so that she is not put on screen for it."""
    seen = {name for beat in beats for name in (beat.actor, beat.target)}

    def unowned(text: str) -> str:
        return re.sub(rf"{MENTION.pattern}'s", lambda owner: owner[0] if owner[1] in seen else "the", text)

    return [beat.model_copy(update={"text": unowned(beat.text)}) if beat.text else beat for beat in beats]


def selected(scenes: Sequence[ScriptScene]) -> Iterator[Story | Dropped]:
    """Yield each scene's story, tagged if it is left out. Such a scene is followed by its passages that stand alone."""
    passages = {scene.id: list(_passages(scene)) for scene in scenes}
    parts = [*scenes, *(passage for scene_passages in passages.values() for passage in scene_passages)]
    staged = {story.id: story for story in stories(parts)}
    names = {person.name for story in staged.values() if isinstance(story, Story) for person in story.cast}
    for scene in scenes:
        story = staged[scene.id]
        if isinstance(story, Dropped) or not (fault := _reason_left_out(story, scene, names)):
            yield story
            continue
        yield story.model_copy(update={"tags": (LEFT_OUT + fault,)})
        for passage in passages[scene.id]:
            if isinstance(part := staged[passage.id], Story) and not _reason_left_out(part, passage, names):
                yield part.model_copy(update={"tags": ("passage",), "group": scene.id})


def _passages(scene: ScriptScene) -> Iterator[ScriptScene]:
    """Yield each run of action lines between speeches, numbered from 1."""
    runs = [list(run) for silent, run in groupby(scene.lines, key=lambda line: line.kind == "action") if silent]
    for number, run in enumerate(runs, start=1):
        if run != scene.lines:
            yield scene._replace(id=f"{scene.id}-passage{number}", lines=run)


def _reason_left_out(story: Story, scene: ScriptScene, names: set[str]) -> str | None:
    """Return why the story is left out, or None. `names` are those of everyone in the script."""
    acts = [beat for beat in story.beats if beat.action != "talk"]
    texts = [beat.text for beat in acts if beat.text]
    talks = len(story.beats) - len(acts)
    speeches = [line.text for line in scene.lines if talks and line.kind == "dialogue"]
    words_kept = sum(len(beat.text.split()) if beat.text else 2 for beat in acts)
    action = " ".join(line.text for line in scene.lines if line.kind == "action")
    if len(speeches) > 1 or len(" ".join(speeches).split()) > MOST_SPOKEN:
        return "needs-dialogue"
    if len(story.beats) > MOST_BEATS:
        return "too-long"
    if len(acts) < 2:
        return "too-little-happens"
    subjects = {sentence.split()[0] for sentence in sentences(action)} & names
    lost = subjects - {person.name for person in story.cast}
    if words_kept < LEAST_KEPT * len(action.split()) or lost or _STATES.search(action):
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
    """Return whether the text has a proper name, someone as their own object, or an aim that only the script knows."""
    named = re.findall(r"\{([^{}:]+)\}", text)
    return len(named) > len(set(named)) or bool(_UNCLEAR.search(MENTION.sub("someone", text)))
