"""Turns a story into the prompt that a generator reads and the events that a judge looks for."""

from collections.abc import Sequence

from t2v_eval.core import Dropped, Event, Mode, Prompt, Question, Story
from t2v_eval.english.grammar import capitalised
from t2v_eval.staging import casting, continuity, wording
from t2v_eval.staging.continuity import SceneState, acts_in, is_aside
from t2v_eval.staging.narrator import PERSON, Narrator, labelled, main_beat
from t2v_eval.staging.shots import with_shots
from t2v_eval.staging.timing import estimated_seconds
from t2v_eval.world.filmable import unfilmable


def story_events(story: Story, moments: Sequence[SceneState], sentences: Sequence[tuple[int, ...]]) -> list[Event]:
    """Return the events that a judge looks for: those that must happen, in order, and then those that must not."""
    acts = [(act, main_beat(story, sentence)) for sentence in sentences for act in acts_in(story, sentence)]
    for index, beat in enumerate(story.beats):
        if beat.absent:
            acts.append(((index,), index if beat.cause is None else beat.cause))
    event_of = {beat: number for number, (act, _) in enumerate(acts) for beat in act}
    events: list[Event] = []
    for act, main in acts:
        beats = [story.beats[index] for index in act]
        beat, is_face = beats[0], beats[0].action == "express"
        watched = story.beats[main] if is_aside(beat) and not is_aside(story.beats[main]) else None
        text = capitalised(labelled(wording.judged(beats, moments[main if watched else act[0]], watched), story))
        if any(event.text == text for event in events):
            if beat.absent:  # it happens elsewhere in the story, so a judge would rightly see it
                continue
            text += " again"  # or its first showing would answer for both
        earlier = (
            index for index in reversed(range(len(events))) if events[index].during is None and not events[index].absent
        )
        cause = event_of.get(beat.cause) if beat.cause is not None and not watched else None
        events.append(
            Event(
                text=text,
                kind="expression" if is_face else "action",
                actor=labelled(wording.person(beat.actor), story) if beat.actor else None,
                emotion=beat.emotion if is_face else None,
                also=beat.also if is_face else (),
                cause=next(earlier, None) if cause is None and is_face else cause,
                derived=any(member.derived for member in beats),
                beats=act,
                absent=beat.absent,
                first=beat.first,
                during=event_of[main] if watched else None,
            )
        )
    return events


def stage(story: Story, mode: Mode = "told") -> Prompt | Dropped:
    """Turn a story into a prompt, or return why it cannot be filmed. Staging a staged story changes nothing."""
    if reason := _reason_to_drop(story):
        return Dropped(id=story.id, reason=reason)
    story = casting.cast(story.model_copy(update={"one_clip": None}))
    belief = (f"{story.twin.belief}-belief",) if story.twin else ()
    without_text = Prompt(
        id=story.id,
        text="",
        events=tuple(story_events(story, continuity.moments(story), continuity.sentence_beats(story))),
        questions=tuple(_labelled_question(question, story) for question in story.questions),
        source=story.source,
        tags=tuple(dict.fromkeys((*story.tags, *belief))),
        group=story.group,
        twin=story.twin,
        story=story,
    )
    return narrate(
        without_text.model_copy(update={"seconds": estimated_seconds(without_text, without_text.required) or None}),
        mode,
    )


def narrate(prompt: Prompt, mode: Mode) -> Prompt:
    """Write a staged prompt's text and shots for this mode, and mark the events that the mode withholds."""
    story = prompt.story
    assert story
    moments, groups = continuity.moments(story), continuity.sentence_beats(story)
    inferred = {
        index for index, beat in enumerate(story.beats) if mode == "implied" and beat.inferred and not beat.absent
    }
    events = (event.model_copy(update={"withheld": not inferred.isdisjoint(event.beats)}) for event in prompt.events)
    text, short = (Narrator(story, moments, style, mode).passage(groups) for style in ("rich", "brief"))
    return with_shots(prompt.model_copy(update={"text": text, "short": short, "mode": mode, "events": tuple(events)}))


def _reason_to_drop(story: Story) -> str | None:
    """Return why the story cannot be staged, or None if it can."""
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
    texts = [story.setting]
    for question in story.questions:
        texts += [question.text, question.answer, *question.options]
    if story.opening:
        texts.append(story.opening.text)
    named = set(story.present)
    for index, beat in enumerate(story.beats):
        if beat.action == "act" and not beat.text:
            return "an act has no text"
        if beat.action == "express" and not (beat.emotion and beat.actor):
            return "an expression has no face or no emotion"
        if beat.cause is not None and not 0 <= beat.cause < index:
            return "a reaction comes before its cause"
        if reason := unfilmable(PERSON.sub("someone", beat.text or ""), name_the_verb=False):
            return f"a beat has {reason}"
        named.update(filter(None, (beat.actor, beat.target)))
        texts += filter(None, (beat.text, beat.gist, beat.thing, beat.room, beat.place.name if beat.place else None))
        texts += filter(None, (beat.result, *beat.alternatives))
    named.update(match[1] for text in texts for match in PERSON.finditer(text))
    if strangers := sorted(named - set(names)):
        return f"{strangers[0]!r} is not in the cast"
    return None


def _labelled_question(question: Question, story: Story) -> Question:
    return Question(
        text=capitalised(labelled(question.text, story)),
        answer=labelled(question.answer, story),
        options=tuple(labelled(option, story) for option in question.options),
        kind=question.kind,
    )
