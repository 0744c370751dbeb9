"""Turns a story into the prompt that a generator reads and the events that a judge looks for."""

from collections.abc import Sequence
from itertools import groupby

from t2v_eval.core import Dropped, Mode, Prompt, Question, Shot, Story, Suite
from t2v_eval.staging import casting, continuity
from t2v_eval.staging.continuity import SceneState
from t2v_eval.staging.events import story_events
from t2v_eval.staging.narrator import PERSON, Narrator, capitalised, labelled, main_beat
from t2v_eval.staging.timing import seconds_needed
from t2v_eval.world.filmable import unfilmable

ONE_CLIP = 5  # a story of more sentences is also cut into shots
ONE_SHOT = 4

Groups = Sequence[tuple[int, ...]]


def stage(story: Story, mode: Mode = "told") -> Prompt | Dropped:
    """The story as a prompt, or the reason that it cannot be filmed. Staging a staged story changes nothing."""
    if reason := _obstacle(story):
        return Dropped(id=story.id, reason=reason)
    story = casting.cast(story)
    bare = Prompt(
        id=story.id,
        text="",
        events=tuple(story_events(story, continuity.moments(story), continuity.sentence_beats(story))),
        questions=tuple(_question(question, story) for question in story.questions),
        source=story.source,
        tags=story.tags,
        group=story.group,
        twin=story.twin,
        story=story,
    )
    return narrate(bare.model_copy(update={"seconds": seconds_needed(bare)}), mode)


def narrate(prompt: Prompt, mode: Mode) -> Prompt:
    """A staged prompt with its text written for this mode. It keeps its events."""
    story = prompt.story
    assert story
    moments, groups = continuity.moments(story), continuity.sentence_beats(story)
    inferred = {at for at, beat in enumerate(story.beats) if mode == "implied" and beat.inferred and not beat.absent}
    events = (event.model_copy(update={"withheld": not inferred.isdisjoint(event.beats)}) for event in prompt.events)
    text, short = (Narrator(story, moments, style, mode).passage(groups) for style in ("rich", "brief"))
    return with_shots(prompt.model_copy(update={"text": text, "short": short, "mode": mode, "events": tuple(events)}))


def in_shots(suite: Suite) -> Suite:
    """The suite cut as its `events_per_shot` says. Plain text has no cast and place to restate, so it is left alone."""
    if not (most := suite.events_per_shot):
        return suite
    cut = (
        with_shots(one, most) if one.story and all(event.beats for event in one.events) else one
        for one in suite.prompts
    )
    return suite.model_copy(update={"prompts": tuple(cut)})


def with_shots(prompt: Prompt, events_per_shot: int | None = None) -> Prompt:
    """A staged prompt cut into shots of at most so many events, or by the default rule."""
    story = prompt.story
    assert story
    moments, groups = continuity.moments(story), continuity.sentence_beats(story)
    if events_per_shot is None:
        cuts = _cuts(story, moments, groups, [1] * len(groups), ONE_SHOT) if len(groups) > ONE_CLIP else []
    else:
        sizes = [len(set(_events_in(prompt, [group])).intersection(prompt.sequence)) for group in groups]
        cuts = _cuts(story, moments, groups, sizes, events_per_shot) if sum(sizes) > events_per_shot else []
    shots = tuple(_shot(prompt, story, moments, groups, cut) for cut in cuts) if cuts[1:] else ()
    return prompt.model_copy(update={"shots": shots})


def _obstacle(story: Story) -> str | None:
    names = [character.name for character in story.cast]
    if all(beat.absent for beat in story.beats):
        return "nothing visible happens"
    if not story.setting.strip():
        return "it has no setting"
    if len(names) > casting.MOST_PEOPLE:
        return f"more than {casting.MOST_PEOPLE} people cannot be told apart"
    if len(set(names)) < len(names):
        return "two characters share a name"
    if not casting.can_tell_apart(story):
        return "more people share a gender and an age than there are skin tones to tell them apart"
    if any(set(name) & set("{}:") or not name for name in names):
        return "a name is empty or has a brace or a colon"
    texts = [story.setting, *(text for q in story.questions for text in (q.text, q.answer, *q.options))]
    texts += [story.opening.text] if story.opening else []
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
        texts += filter(None, (beat.text, beat.gist, beat.thing, beat.room, beat.place.name if beat.place else None))
    named.update(found[1] for text in texts for found in PERSON.finditer(text))
    if strangers := sorted(named - set(names)):
        return f"{strangers[0]!r} is not in the cast"
    return None


def _cuts(story: Story, moments: Sequence[SceneState], groups: Groups, sizes: Sequence[int], most: int) -> list[range]:
    """The sentences of each shot: one room a shot, evenly filled, and a face kept with what comes before it."""
    mains = [main_beat(story, group) for group in groups]
    cuts = []
    for _, members in groupby(range(len(groups)), key=lambda index: moments[mains[index]].room):
        scene = list(members)
        start, end = scene[0], scene[-1] + 1
        while start < end:
            last = max(
                stop for stop in range(start + 1, end + 1) if stop == start + 1 or sum(sizes[start:stop]) <= most
            )
            shots_left = max(1, -(-sum(sizes[start:end]) // most))
            even = min(last, start + -(-(end - start) // shots_left))
            stops = [stop for stop in (even, even + 1, even - 1, even - 2) if start < stop <= last]
            stop = next((stop for stop in stops if stop == end or story.beats[mains[stop]].action != "express"), even)
            cuts.append(range(start, stop))
            start = stop
    return cuts


def _events_in(prompt: Prompt, groups: Groups) -> tuple[int, ...]:
    beats = {index for group in groups for index in group}
    return tuple(index for index, event in enumerate(prompt.events) if not beats.isdisjoint(event.beats))


def _shot(prompt: Prompt, story: Story, moments: Sequence[SceneState], groups: Groups, cut: range) -> Shot:
    own, mode = groups[cut.start : cut.stop], prompt.mode
    text, short = (Narrator(story, moments, style, mode).passage(own) for style in ("rich", "brief"))
    if mode == "implied" and cut.start and any(story.beats[index].inferred for group in own for index in group):
        # A model sees one shot at a time, and can infer nothing without the story so far.
        earlier = Narrator(story, moments, "brief", mode).passage(groups[: cut.start])
        text, short = (f"{passage} (Earlier, not shown: {earlier})" for passage in (text, short))
    return Shot(text=text, short=short, events=_events_in(prompt, own))


def _question(question: Question, story: Story) -> Question:
    return Question(
        text=capitalised(labelled(question.text, story)),
        answer=labelled(question.answer, story),
        options=tuple(labelled(option, story) for option in question.options),
        kind=question.kind,
    )
