"""Turns a story into the prompt that a generator reads and the events that a judge looks for."""

from collections.abc import Sequence
from itertools import groupby

from t2v_eval.core import Dropped, Event, Mode, Prompt, Question, Shot, Story
from t2v_eval.staging import casting, continuity, wording
from t2v_eval.staging.continuity import SceneState
from t2v_eval.staging.narrator import PERSON, Narrator, capitalised, labelled, main_beat
from t2v_eval.world.filmable import unfilmable

ONE_CLIP = 5  # a story of more events is also cut into shots
ONE_SHOT = 4

Groups = Sequence[tuple[int, ...]]


def stage(story: Story, mode: Mode = "told") -> Prompt | Dropped:
    """The story as a prompt, or the reason that it cannot be filmed. Staging a staged story changes nothing."""
    if reason := _obstacle(story):
        return Dropped(id=story.id, reason=reason)
    story = casting.cast(story)
    moments, groups = continuity.moments(story), continuity.event_beats(story)
    return Prompt(
        id=story.id,
        text=Narrator(story, moments, "rich", mode).passage(groups),
        short=Narrator(story, moments, "brief", mode).passage(groups),
        events=_distinct([_event(story, moments, groups, index, mode) for index in range(len(groups))]),
        shots=tuple(_shot(story, moments, groups, cut, mode) for cut in _cuts(story, moments, groups)),
        questions=tuple(_question(question, story) for question in story.questions),
        source=story.source,
        mode=mode,
        tags=story.tags,
        group=story.group,
        twin=story.twin,
        story=story,
    )


def _obstacle(story: Story) -> str | None:
    names = [character.name for character in story.cast]
    if not story.beats:
        return "nothing visible happens"
    if not story.setting.strip():
        return "it has no setting"
    if len(names) > casting.MOST_PEOPLE:
        return f"more than {casting.MOST_PEOPLE} people cannot be told apart"
    if len(set(names)) < len(names):
        return "two characters share a name"
    if any(set(name) & set("{}:") or not name for name in names):
        return "a name is empty or has a brace or a colon"
    texts = [story.setting, *(text for q in story.questions for text in (q.text, q.answer, *q.options))]
    named = set(story.present)
    for index, beat in enumerate(story.beats):
        if beat.action == "act" and not beat.text:
            return "an act has no text"
        if beat.action == "express" and not (beat.emotion and beat.actor):
            return "an expression has no face or no emotion"
        if beat.cause is not None and not 0 <= beat.cause < index:
            return "a reaction comes before its cause"
        if reason := unfilmable(PERSON.sub("someone", beat.text or "")):
            return f"a beat has {reason.partition(' (')[0]}"
        named.update(filter(None, (beat.actor, beat.target)))
        texts += filter(None, (beat.text, beat.thing, beat.room, beat.place.name if beat.place else None))
    named.update(found[1] for text in texts for found in PERSON.finditer(text))
    if strangers := sorted(named - set(names)):
        return f"{strangers[0]!r} is not in the cast"
    return None


def _event(story: Story, moments: Sequence[SceneState], groups: Groups, index: int, mode: Mode) -> Event:
    group = groups[index]
    main = main_beat(story, group)
    beat, beats = story.beats[main], [story.beats[member] for member in group]
    is_face = beat.action == "express"
    cause = next((number for number, other in enumerate(groups[:index]) if beat.cause in other), None)
    return Event(
        text=capitalised(labelled(wording.sentence(beats, moments[main], "plain", ""), story)),
        kind="expression" if is_face else "action",
        actor=labelled(wording.person(beat.actor), story) if beat.actor else None,
        emotion=beat.emotion if is_face else None,
        cause=index - 1 if cause is None and is_face and index else cause,
        derived=any(member.derived for member in beats),
        withheld=mode == "implied" and any(member.inferred for member in beats),
        beats=group,
    )


def _distinct(events: Sequence[Event]) -> tuple[Event, ...]:
    """The events with "again" added to each repeat, whose first showing would otherwise answer for both."""
    texts = [event.text for event in events]
    return tuple(
        event.model_copy(update={"text": f"{event.text} again"}) if event.text in texts[:index] else event
        for index, event in enumerate(events)
    )


def _cuts(story: Story, moments: Sequence[SceneState], groups: Groups) -> list[range]:
    """The events of each shot: one room a shot, evenly filled, and a face kept with what comes before it."""
    if len(groups) <= ONE_CLIP:
        return []
    mains = [main_beat(story, group) for group in groups]
    cuts = []
    for _, members in groupby(range(len(groups)), key=lambda index: moments[mains[index]].room):
        scene = list(members)
        start, end = scene[0], scene[-1] + 1
        while start < end:
            shots_left = -(-(end - start) // ONE_SHOT)
            even = start + -(-(end - start) // shots_left)
            stops = [
                stop for stop in (even, even + 1, even - 1, even - 2) if start < stop <= min(end, start + ONE_SHOT)
            ]
            stop = next((stop for stop in stops if stop == end or story.beats[mains[stop]].action != "express"), even)
            cuts.append(range(start, stop))
            start = stop
    return cuts


def _shot(story: Story, moments: Sequence[SceneState], groups: Groups, cut: range, mode: Mode) -> Shot:
    own = groups[cut.start : cut.stop]
    text, short = (Narrator(story, moments, style, mode).passage(own) for style in ("rich", "brief"))
    if mode == "implied" and cut.start and any(story.beats[index].inferred for group in own for index in group):
        # A model sees one shot at a time, and can infer nothing without the story so far.
        earlier = Narrator(story, moments, "brief", mode).passage(groups[: cut.start])
        text, short = (f"{passage} (Earlier, not shown: {earlier})" for passage in (text, short))
    return Shot(text=text, short=short, events=tuple(cut))


def _question(question: Question, story: Story) -> Question:
    return Question(
        text=capitalised(labelled(question.text, story)),
        answer=labelled(question.answer, story),
        options=tuple(labelled(option, story) for option in question.options),
        kind=question.kind,
    )
