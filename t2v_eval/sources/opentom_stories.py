"""Stages one OpenToM plot, and its twin where a search can show what the observer believes."""

from typing import Literal, NamedTuple

from t2v_eval.core import LEFT_OUT, Beat, Emotion, Opening, Place, Source, Story, Twin
from t2v_eval.english.nouns import at, belongs, fits, head, is_bin, the
from t2v_eval.world import one_clip
from t2v_eval.world.controls import Control, with_absences
from t2v_eval.world.director import Director, ref
from t2v_eval.world.tracker import Fact, Step


class Plot(NamedTuple):
    """The facts of one OpenToM story that staging needs."""

    id: str
    mover: str
    observer: str
    thing: str
    room: str
    start: Place
    end: Place | None  # None if the thing is carried off the set
    vague: bool  # the source does not say where the thing ends up
    exits: bool  # the observer leaves before the move
    returns: bool  # and is back in time for it
    observed: bool
    likes: bool | None  # whether the observer likes the thing
    attitude: str
    meant_well: bool

    @property
    def fate(self) -> Literal["gone", "on show", "put away"]:
        """What becomes of the thing: carried off or binned, left in plain view, or put out of sight."""
        if self.end is None or is_bin(self.end):
            return "gone"
        return "on show" if self.end.preposition == "on" or self.end.name.endswith("display case") else "put away"


def stories(plot: Plot) -> list[Story]:
    """Return the plot's story, followed by its twin if a search can show what the observer believes."""
    faces, fault = _faces(plot), _reason_left_out(plot)
    # Someone who is shown to loathe a thing would not go and fetch it, and nobody searches for what is on show.
    searches = plot.end is not None and plot.fate != "on show" and not (faces and not plot.likes)
    if not (fault or faces or searches or (plot.end is None and not plot.observed)):
        fault = "no-visible-result"
    if fault or not searches:
        story = _story(plot, faces, fault=fault)
        return [story.model_copy(update={"one_clip": _loss_in_one_clip(plot, faces, story)})]
    plots = plot, plot._replace(observed=not plot.observed)
    control = Control.chosen(f"opentom-{plot.id}", plot.room, outside=plot.exits and not plot.returns)
    whole = [_story(variant, faces, control, derived=variant is not plot) for variant in plots]
    clips = [_search_in_one_clip(variant, story) for variant, story in zip(plots, whole, strict=True)]
    pairs = zip(with_absences(*whole), with_absences(*clips), strict=True)
    return [story.model_copy(update={"one_clip": clip}) for story, clip in pairs]


def _faces(plot: Plot) -> tuple[Emotion, ...]:
    """Return the faces that show the attitude label, if it follows from the observer's liking and the thing's fate."""
    match plot.likes, plot.fate, plot.attitude:
        case True, "gone", "negative":
            return ("sad", "angry") if plot.meant_well else ("angry", "sad")
        case (True, "on show", "positive") | (False, "gone", "positive"):
            return ("happy",)
        case False, "on show", "negative":
            return ("disgust", "angry")
    return ()


def _reason_left_out(plot: Plot) -> str | None:
    """Return the left-out tag for a plot that would not be a fair test, or None."""
    spots = [spot.name for spot in (plot.start, plot.end) if spot]
    if plot.vague:
        return "vague-destination"
    if not all(fits(plot.thing, spot) for spot in spots):
        return "does-not-fit"
    if head(plot.room) == "crawlspace" or not all(belongs(spot, plot.room) for spot in spots):
        return "places-clash"
    if plot.thing in ("underpants", "underclothes"):
        return "underwear"
    return None


def _story(
    plot: Plot,
    faces: tuple[Emotion, ...],
    control: Control | None = None,
    derived: bool = False,
    fault: str | None = None,
) -> Story:
    """Build the whole story of a plot. One with a `control` is a twin."""
    scene = Director(plot.room, (plot.mover, plot.observer), {plot.thing: plot.start})
    _add_first_sight(scene, plot, liking=bool(faces))
    _add_move(scene, plot, control)
    if plot.observed:
        _add_ending_if_seen(scene, plot, faces, searches=bool(control))
    else:
        _add_ending_if_missed(scene, plot, faces)
    name = f"opentom-{plot.id}"
    twin = Twin(pair=name, belief="true" if plot.observed else "false")
    tags = (
        "observed" if plot.observed else "unobserved",
        f"{twin.belief}-belief",
        plot.attitude,
        "liking" if faces else None,
        "derived-twin" if derived else None,
        control and control.tag,
        fault and LEFT_OUT + fault,
    )
    return scene.story(
        Source(name="opentom", id=plot.id),
        id=f"{name}-twin" if derived else name,
        tags=tuple(filter(None, tags)),
        twin=twin if control else None,
    )


def _search_in_one_clip(plot: Plot, whole: Story) -> Story:
    """Return the one-clip version of a twin story: only the move and the search."""
    assert plot.end and whole.twin
    move = one_clip.Move(plot.room, plot.observer, plot.mover, plot.thing, plot.start, plot.end)
    tags = tuple(tag for tag in whole.tags if tag != "liking" and not tag.startswith("control:"))
    return move.scene(whole.twin.pair, plot.observed).story(whole.source, tags, id=whole.id, twin=whole.twin)


def _loss_in_one_clip(plot: Plot, faces: tuple[Emotion, ...], whole: Story) -> Story | None:
    """Return the one-clip version of a story in which the observer sees the thing go, or None for any other.

    The opening picture shows their liking, and the clip their new face.
    """
    if not (faces and plot.observed and plot.fate == "gone"):
        return None
    scene = Director(plot.room, (plot.mover, plot.observer), {plot.thing: plot.start})
    _add_move(scene, plot._replace(exits=False, returns=False))
    _add_ending_if_seen(scene, plot, faces, searches=False)
    looks = "is smiling with delight" if plot.likes else "is grimacing in disgust"
    text = f"{ref(plot.observer)} {looks} at {the(plot.thing)} {at(plot.start)}. {ref(plot.mover)} stands close by"
    opening = Opening(
        text=text,
        beside={plot.mover: plot.end or plot.start},
        faces={plot.observer: "happy" if plot.likes else "disgust"},
    )
    return scene.story(whole.source, id=whole.id, tags=whole.tags, opening=opening, seconds=one_clip.SECONDS)


def _add_first_sight(scene: Director, plot: Plot, liking: bool) -> None:
    """Show that the observer knows where the thing starts and, if a face will depend on it, what they make of it."""
    who, thing = ref(plot.observer), the(plot.thing)
    if not liking:
        text = f"{ref(plot.mover)} points out {thing} {at(plot.start)} to {who}"
        scene.add("gesture", plot.mover, manner="point", target=plot.observer, place=plot.start, text=text)
    elif plot.likes:
        scene.express(plot.observer, "happy", inferred=False, text=f"{who} smiles with delight at {thing}")
    else:
        scene.express(plot.observer, "disgust", inferred=False, text=f"{who} grimaces in disgust at {thing}")


def _add_move(scene: Director, plot: Plot, control: Control | None = None) -> None:
    """Add the move and its questions, with the observer watching, peeking, away or turned away.

    They end up facing the room.
    """
    mover, observer, thing = plot.mover, plot.observer, plot.thing
    away = plot.exits and not plot.returns
    turned = not (away or plot.observed or control)
    if plot.exits:
        scene.leave(observer)
    if plot.returns:
        scene.enter(observer)
    if turned:
        scene.turn_away(observer)
    peekers = (observer,) if away and plot.observed else ()
    if plot.end:
        attention = control.attention(observer, ref(mover), plot.observed) if control else None
        scene.move(mover, thing, plot.end, peekers, attention=attention)
    else:
        step = Step("leave", mover, Fact(mover, "room", plot.room), peekers=peekers)
        watchers = [observer] if plot.observed and not away else []
        scene.play(step, Beat(action="leave", actor=mover, thing=thing), watchers=watchers)
    scene.ask(f"Does {ref(observer)} see {ref(mover)} take {the(thing)}?", plot.observed)
    if plot.end:
        scene.ask_where(thing, observer)
    if away:
        scene.enter(observer, derived=True)
    elif turned:
        scene.turn_back(observer)


def _add_ending_if_seen(scene: Director, plot: Plot, faces: tuple[Emotion, ...], searches: bool) -> None:
    """Add what an observer who saw the move does: their search, if any, and their face."""
    if searches:
        scene.search(plot.observer, plot.thing)
    if faces:
        scene.express(plot.observer, faces[0], also=faces[1:])
    elif searches:
        scene.express(plot.observer, "neutral", also=("happy",))


def _add_ending_if_missed(scene: Director, plot: Plot, faces: tuple[Emotion, ...]) -> None:
    """Add what an observer who missed the move does: spot the thing on show, or search the old place, and react."""
    observer, thing = plot.observer, plot.thing
    if faces and plot.end and plot.fate == "on show":
        scene.add("act", observer, text=f"{ref(observer)} spots {the(thing)} {at(plot.end)}", derived=True)
        scene.express(observer, faces[0], also=(*faces[1:], "surprise"))
        return
    scene.add("search", observer, thing=thing, place=plot.start, found=False, derived=True, inferred=True)
    if faces and not plot.likes:
        scene.express(observer, faces[0], also=("surprise",))  # glad to be rid of it
    else:
        scene.express(observer, "surprise", also=faces)
