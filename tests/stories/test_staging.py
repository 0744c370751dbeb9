import pytest

from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.story import Beat, Character, Dropped, Place, Source, Story
from t2v_eval.english import nouns
from t2v_eval.english.tense import past_to_present
from t2v_eval.staging.lint import lint
from t2v_eval.staging.shots import with_shots
from t2v_eval.staging.stage import stage
from t2v_eval.world.director import Director

SOURCE = Source(name="test", id="1")
CAST = (Character(name="Ida", gender="woman"), Character(name="Ravi", gender="man"))
BASKET, BOX = Place(name="basket"), Place(name="box")


def hidden_key(stake=None):
    scene = Director("kitchen", ("Ida", "Ravi"), {"key": BASKET})
    scene.leave("Ida")
    scene.move("Ravi", "key", BOX)
    scene.enter("Ida")
    scene.ask_where("key", "Ida")
    scene.seek("Ida", "key", stake)
    return scene.story(SOURCE, CAST)


def story_of(*beats, cast=CAST, **fields):
    return Story(id="1", source=SOURCE, setting="kitchen", cast=cast, beats=beats, **fields)


def test_a_false_belief_becomes_visible_events():
    prompt = stage(hidden_key())
    ida, ravi = (character.label for character in prompt.story.cast)
    assert [event.text.lower() for event in prompt.events] == [
        f"{ida} leaves the kitchen",
        f"{ravi} moves the key from the basket to the box",
        f"{ida} comes back into the kitchen",
        f"{ida} looks in the basket",
        f"{ida} looks surprised",
    ]
    face = prompt.events[-1]
    assert (face.kind, face.actor, face.emotion, face.cause, face.derived) == ("expression", ida, "surprise", 3, True)
    assert (prompt.questions[0].answer, prompt.questions[0].options) == (
        "in the basket",
        ("in the basket", "in the box"),
    )
    assert ida in prompt.questions[0].text
    assert "Ida" not in prompt.text and "a basket" in prompt.text and "a box" in prompt.text
    assert len(prompt.short) < len(prompt.text) and not prompt.shots and not lint(prompt)


def test_staging_a_staged_story_changes_nothing():
    prompt = stage(hidden_key())
    assert stage(prompt.story) == prompt


def test_an_implied_prompt_withholds_the_search_and_the_face():
    told, implied = stage(hidden_key()), stage(hidden_key(), "implied")
    assert [event.withheld for event in implied.events] == [False, False, False, True, True]
    assert [event.text for event in implied.events] == [event.text for event in told.events]
    assert implied.text.endswith("She goes to get the key. The camera moves in to show how she reacts.")
    assert not lint(implied)


@pytest.mark.parametrize(("leak", "event"), [("She opens the basket.", 4), ("She is astonished.", 5)])
def test_lint_names_a_leak(leak, event):
    prompt = stage(hidden_key(), "implied")
    (fault,) = lint(prompt.model_copy(update={"short": f"{prompt.short} {leak}"}))
    assert fault.startswith(f"event {event} is withheld")


def test_lint_names_the_events_beyond_a_token_limit():
    def count(text):
        return len(text.split())

    prompt = stage(hidden_key())
    assert not lint(prompt, count, count(prompt.text))
    assert lint(prompt, count, count(prompt.text) - 1)[0].endswith("event 5 would be cut off")
    events = (Event(text="A horse gallops"), Event(text="The horse drinks water"))
    plain = Prompt(id="p", text="A horse gallops far. It drinks water.", events=events)
    assert lint(plain, count, 5) == ["the prompt has 7 tokens and the model reads 5; event 2 would be cut off"]


def test_lint_names_unfilmable_events_and_slips():
    prompt = Prompt(id="p", text="He walks to the a back_yard in the .", events=(Event(text="He believes her"),))
    assert len(lint(prompt)) == 4
    assert "event 1 has a mental verb ('believes')" in lint(prompt)[0]


def test_shots_restate_cast_place_and_state():
    prompt = with_shots(stage(hidden_key("treasures")), events_per_shot=3)
    assert [shot.events for shot in prompt.shots] == [(0, 1, 2), (3, 4)]
    assert prompt.events[-1].emotions == ("surprise", "sad")
    last = prompt.shots[-1].text
    assert "a kitchen" in last and "key" in last.partition("in a box")[0]
    assert all(f"{person.look.colour} {person.look.garment}" in last for person in prompt.story.cast)
    assert not with_shots(stage(prompt.story, "implied"), events_per_shot=3).shots


def test_a_shot_stays_in_one_room():
    scene = Director("kitchen", ("Ida", "Ravi"))
    for room in ("garden", "shed", "garden"):
        scene.leave("Ida")
        scene.enter("Ida", room)
    assert [shot.events for shot in stage(scene.story(SOURCE)).shots] == [(0,), (1, 2), (3, 4), (5,)]


def test_people_of_one_gender_are_told_apart():
    cast = tuple(Character(name=str(number), gender="man") for number in range(9))
    prompt = stage(story_of(Beat(action="give", actor="0", target="1", thing="cup"), cast=cast, present=("0", "1")))
    colours = [person.look.colour for person in prompt.story.cast]
    assert len(set(colours)) == 9
    assert f"The man in {colours[0]} " in prompt.text and prompt.text.endswith(f"to the man in {colours[1]}.")


def test_looks_do_not_follow_roles():
    movers = [stage(hidden_key().model_copy(update={"id": str(n)})).story.cast[1].look for n in range(60)]
    assert {look.skin for look in movers} == {"light", "olive", "brown", "dark"}
    assert {look.age for look in movers} == {"young", "middle-aged", "elderly"}


def test_free_text_takes_labels_and_pronouns_but_never_speech():
    pour = Beat(action="act", actor="Ida", text="{Ida} pours {Ida:their} tea for {Ravi}.")
    prompt = stage(story_of(pour, Beat(action="talk", actor="Ravi", words="Thanks"), present=("Ida", "Ravi")))
    assert "The woman pours her tea for the man." in prompt.text
    assert "Thanks" not in prompt.text + prompt.events[1].text


@pytest.mark.parametrize(
    ("story", "reason"),
    [
        (story_of(), "nothing visible"),
        (story_of(Beat(action="act", actor="Ida", text="{Ida} remembers the war")), "mental verb"),
        (story_of(Beat(action="act", actor="Ida", text='{Ida} says "hello"')), "quoted speech"),
        (story_of(Beat(action="act", text="{Noor} waves")), "'Noor' is not in the cast"),
        (story_of(Beat(action="express", actor="Ida")), "no emotion"),
        (story_of(Beat(action="leave", actor="0"), cast=[Character(name=str(n)) for n in range(10)]), "more than 9"),
    ],
)
def test_what_cannot_be_filmed_is_dropped_with_a_reason(story, reason):
    dropped = stage(story)
    assert isinstance(dropped, Dropped) and reason in dropped.reason


def test_a_lie_fools_only_someone_who_did_not_see():
    for distracted, believed in ((["Ida"], BASKET), ([], BOX)):
        scene = Director("kitchen", ("Ida", "Ravi"))
        scene.move("Ravi", "key", BOX, distracted=distracted)
        scene.point("Ravi", "Ida", "key", BASKET)
        assert (scene.believed("key", "Ida"), scene.believed("key", "Ravi")) == (believed, BOX)


@pytest.mark.parametrize(
    "phrase", ["an apple", "some peas", "some spinach", "a pair of trousers", "a dress", "a ukulele", "the fridge"]
)
def test_articles(phrase):
    assert nouns.a(phrase.split()[-1]) == phrase


def test_past_deeds_are_told_in_the_present():
    assert past_to_present("quietly dropped and dented the painted jar") == "quietly drops and dents the painted jar"
    assert past_to_present("tore out a page") == "tears out a page"


def test_someone_distracted_does_not_take_the_call():
    away = Beat(action="turn_away", actor="Ravi", manner="briefly")
    call = Beat(action="talk", actor="Ida", target="Ravi", manner="phone")
    prompt = stage(story_of(away, call, away.model_copy(update={"action": "turn_back"}), present=("Ida",)))
    assert "looks away from the ringing phone" in prompt.events[0].text
    assert "picks up" not in prompt.text
