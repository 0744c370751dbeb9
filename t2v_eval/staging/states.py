"""The states before and after each action: as the suite gives them, from the story's world, or from the text."""

from t2v_eval.core import Beat, Prompt, Story
from t2v_eval.staging.continuity import SceneState, is_aside, moments
from t2v_eval.staging.lexicon import States, derive_states
from t2v_eval.world.nouns import at, is_plural, the

_POSES = {
    "enter": ("is not in the picture", "is in the picture"),
    "leave": ("is in the picture", "is not in the picture"),
    "turn_away": ("is facing the camera", "is facing away"),
    "turn_back": ("is facing away", "is facing the camera"),
}


def states_of(prompt: Prompt) -> dict[int, States]:
    """By the event's index, for each action that has them."""
    scenes, found = moments(prompt.story) if prompt.story else [], {}
    from_text = derive_states([event.text for event in prompt.events])
    for index, event in enumerate(prompt.events):
        states = (event.before, event.after) if event.before and event.after else None
        if not states and event.during is not None:  # looking on, or away, lasts and changes nothing
            continue
        if not states and prompt.story and event.beats:
            if prompt.story.beats[event.beats[0]].alternatives:  # each has its own outcome
                continue
            main = next((at for at in event.beats[::-1] if not is_aside(prompt.story.beats[at])), event.beats[0])
            states = _from_world(prompt.story, prompt.story.beats[main], scenes[main])
        if event.kind == "action" and (states := states or from_text[index]):
            found[index] = states
    return found


def with_states(prompt: Prompt) -> Prompt:
    """The prompt with its derived states written into its events."""
    states = {index: {"before": one[0], "after": one[1]} for index, one in states_of(prompt).items()}
    events = tuple(event.model_copy(update=states.get(index)) for index, event in enumerate(prompt.events))
    return prompt.model_copy(update={"events": events})


def _from_world(story: Story, beat: Beat, scene: SceneState) -> States | None:
    labels = {character.name: character.label or character.name for character in story.cast}
    who, thing = labels.get(beat.actor or ""), the(beat.thing or "")
    if who and beat.action in _POSES and not is_aside(beat):
        return f"{who} {_POSES[beat.action][0]}", f"{who} {_POSES[beat.action][1]}"
    if beat.action == "move" and beat.thing and beat.place:
        be, old = "are" if is_plural(thing) else "is", scene.places.get(beat.thing)
        before = f"{thing} {be} {at(old)}" if old and old != beat.place else f"{thing} {be} not {at(beat.place)}"
        return before, f"{thing} {be} {at(beat.place)}"
    if who and beat.action == "give" and beat.thing and (target := labels.get(beat.target or "")):
        return f"{who} is holding {thing}", f"{target} is holding {thing}"
    if who and beat.action == "search" and beat.place:
        return f"{who} is not looking {at(beat.place)}", f"{who} is looking {at(beat.place)}"
    return None
