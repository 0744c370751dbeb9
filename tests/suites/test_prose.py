"""Stories as people write them, read with no language model."""

import json

import pytest

import t2v_eval
from t2v_eval.english.events import events_of
from t2v_eval.english.tense import in_present
from t2v_eval.errors import InputError
from t2v_eval.staging.states import derive_states
from t2v_eval.suites.export import write_prompts


def texts(prompt):
    return [event.text for event in events_of(prompt)]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return t2v_eval.prompts(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("prompt", "events"),
    [
        ("A man kneels, ties his shoe, and then stands.", ["A man kneels", "The man ties his shoe", "The man stands"]),
        ("Dr. Lee waves. She leaves; the door shuts!", ["Dr. Lee waves", "She leaves", "The door shuts!"]),
        ("First, a bell rings. Finally, a cat wakes.", ["A bell rings", "A cat wakes"]),
        ("A tailor threads a needle. She then cuts the cloth.", ["A tailor threads a needle", "She cuts the cloth"]),
        ("A juggler first bows, then picks up a club.", ["A juggler bows", "The juggler picks up a club"]),
        ("A boy opened a gate and then ran away.", ["A boy opened a gate", "The boy ran away"]),
        ("Two cooks lift a pot and then sit down.", ["Two cooks lift a pot", "Two cooks sit down"]),
        ("A man in red shorts runs, then falls.", ["A man in red shorts runs", "The man in red shorts falls"]),
        ("A girl throws a ball, and a dog catches it.", ["A girl throws a ball", "A dog catches it"]),
        ("A bell rings, a gate opens, and then shuts.", ["A bell rings", "A gate opens", "The gate shuts"]),
        ("A coin is tossed, spins, and then lands.", ["A coin is tossed", "The coin spins", "The coin lands"]),
        ("A close-up of a chef slicing a leek.", ["A chef is slicing a leek"]),
        ("```\nA barber sweeps the floor.\n```", ["A barber sweeps the floor"]),
        ("1. A barber sweeps the floor\n2. He sits down", ["A barber sweeps the floor", "He sits down"]),
        ("猫坐下。猫跑了。", ["猫坐下", "猫跑了"]),
    ],
)
def test_a_sentence_is_split_where_each_part_is_a_whole_act(prompt, events):
    assert texts(prompt) == events


@pytest.mark.parametrize(
    "sentence",
    [
        "Beside the old stone walls, a shepherd opens a gate",
        "A clerk in white cotton gloves, humming softly, lifts a vase",
        "A girl buys apples, pears, and plums",
        "A man washes and dries the plates",
        "A woman picks up and opens the box",
        "A woman watches as a man opens a box and takes a ball",
        "He lifts a glass, holding it up to the warm, soft lighting",
        "A girl laughs, and her father, his eyes on the road, turns his head",
        "A man and a woman pushing a pram walk toward a gate",
        "A boy chases a dog that runs off and hides",
        'A man shouts "Stop. Then wait, and then go" at a bus',
    ],
)
def test_in_doubt_a_sentence_stays_whole(sentence):
    assert texts(f"{sentence}.") == [sentence]


@pytest.mark.parametrize(
    "scenery",
    [
        "The camera stays at eye level.",
        "The camera slowly pans to the left, revealing a garden.",
        "The lighting is cold and even.",
        "The background shows a brick terrace.",
        "Film grain, 50mm lens.",
        "Shot on 35mm film, shallow depth of field.",
        "Warm sunlight streams through the blinds.",
        "Her hair sways in the wind.",
        "She wears a green coat.",
        "He is dressed in tweed, wearing a cap and glasses that suit him.",
        "A woman with hair styled in a bun, wearing a lace dress.",
        "A vase sits on the table.",
        "On the shelf are two jars, one red and one blue.",
        "SFX: a bell rings.",
        "Soft piano music plays.",
    ],
)
def test_scenery_is_no_event(scenery):
    assert texts(f"A postman rings a bell. {scenery} A woman opens the door.") == [
        "A postman rings a bell",
        "A woman opens the door",
    ]


def test_an_act_is_found_within_a_description():
    assert texts("Cinematic, 35mm, a dog runs, film grain, 4k") == ["A dog runs"]
    assert texts("A man stands in a hall. The camera moves in as he lights a lamp.") == ["He lights a lamp"]
    assert texts("A man waves. The lights turn on.") == ["A man waves", "The lights turn on"]


def test_a_prompt_without_acts_is_one_event():
    assert texts("The camera is still. A lake at dawn. Film grain.") == ["A lake at dawn"]


def test_a_face_in_prose_is_an_expression():
    opens, face = events_of("A boy opens a lunchbox. The boy looks disgusted.")
    assert (opens.kind, face.kind, face.actor, face.emotion) == ("action", "expression", "the boy", "disgust")


@pytest.mark.parametrize(
    "prompt",
    [
        "[0s-2s] A chef lifts a lid. [2s-4.5s] The chef sits down.",
        "[00:00-00:02] A chef lifts a lid. SFX: a bell rings. [00:02-00:04.5] The chef sits down.",
        "[0s: A chef lifts a lid] [2 - 4.5 s: The chef sits down]",
        "0-2s: A chef lifts a lid\n2-4.5s: The chef sits down",
        "(0\u20132 seconds) A chef lifts a lid, (2\u20134.5 seconds) the chef sits down",
        "A chef lifts a lid [0-2s]. The chef sits down [2-4.5s].",
        "From 0 to 2 seconds, a chef lifts a lid. From 2 to 4.5 seconds, the chef sits down.",
        "**Shot 1 (0-2s):** A chef lifts a lid.\n**Shot 2 (2-4.5s):** The chef sits down.",
        "Shot 1 (2s): A chef lifts a lid. Shot 2 (2.5s): The chef sits down.",
    ],
)
def test_a_timed_prompt_keeps_its_times_and_loses_its_marks(prompt, read):
    (story,) = read("s.json", [{"prompt": prompt}])
    found = [(event.text, event.start, event.end) for event in story.events]
    assert found == [("A chef lifts a lid", 0, 2), ("The chef sits down", 2, 4.5)]
    assert (story.text, story.seconds) == (prompt, 4.5)
    assert [shot.seconds for shot in story.shots] == ([2, 2.5] if "Shot" in prompt else [])


@pytest.mark.parametrize("mark", ["Shot {}:", "Scene {} -", "[Shot {}]", "SHOT-{} Prompt:"])
def test_shot_marks_give_shots(mark, read):
    prompt = f"A bright kitchen. {mark.format(1)} A cook lifts a lid and smiles. {mark.format(2)} She sits down."
    (story,) = read("s.json", [{"prompt": prompt}])
    assert [(shot.text, shot.events) for shot in story.shots] == [
        ("A bright kitchen. A cook lifts a lid and smiles.", (0, 1)),
        ("A bright kitchen. She sits down.", (2,)),
    ]


def test_numbers_in_a_story_are_no_marks():
    sentence = "A man in his 20s waits 2-3 seconds at 10:30, holding up a 1950s radio"
    assert [(event.text, event.start) for event in events_of(sentence)] == [(sentence, None)]


def test_times_in_columns_are_kept(read):
    (story,) = read(
        "s.csv", "prompt,event 1,start 1,end 1,event 2,start 2,end 2\nA tale.,A waves,0,2,B nods,00:02,5 s\n"
    )
    assert ([(event.start, event.end) for event in story.events], story.seconds) == ([(0, 2), (2, 5)], 5)


LID, POT, RAKE = ({"prompt": f"A cook lifts a {thing}."} for thing in ("lid", "pot", "rake"))


@pytest.mark.parametrize(
    "content",
    [
        {"kitchen": [LID, POT], "garden": [RAKE]},
        {"kitchen": [LID["prompt"], POT["prompt"]], "garden": [RAKE["prompt"]]},
        {"kitchen": {"a": LID, "b": POT}, "garden": {"prompts": [RAKE]}},
        [{"topic": "kitchen", "prompts": [LID, POT]}, {"topic": "garden", "prompts": [RAKE]}],
        {"data": [{"name": "kitchen", "items": [LID, POT]}, {"name": "garden", "scenes": [RAKE]}]},
    ],
)
def test_stories_in_groups_are_read_with_the_group_as_a_tag(content, read):
    found = [(story.text, story.tags[0]) for story in read("s.json", content)]
    assert found == [(LID["prompt"], "kitchen"), (POT["prompt"], "kitchen"), (RAKE["prompt"], "garden")]


@pytest.mark.parametrize(
    ("event", "states"),
    [
        ("It lies down", None),
        ("It jumps onto a crate", None),
        ("A heron takes off, gliding over the reeds", None),
        ("A guard in a grey cap is sitting", None),
        ("Rain drops slide down a window", None),
        ("Two movers walk toward a heavy, closed gate", None),
        ("A tired farmer falls into a doze", None),
        ("A cook pours milk into a jug, humming a tune", None),
        ("Two sisters fold a blanket together", None),
        ("Abruptly, the waiter sits down", ("the waiter is standing", "the waiter is sitting")),
        ("Moments later, a nurse picks up a clipboard", None),
        ("A traffic light changes from green to red", None),
    ],
)
def test_states_are_true_or_absent(event, states):
    assert derive_states(event) in (states, None)


SEES = "Ann watches Bob hide a key in a jar."
MISSES = "Ann leaves, and Bob hides a key in a jar."
TWINS = {
    "s.csv": "id,prompt,event 1,event 2,withheld 2,Twin,Belief\n"
    f"a,{SEES},Bob hides a key,Ann opens the jar,yes,p,TRUE\n"
    f'b,"{MISSES}",Bob hides a key,Ann opens the box,yes,p,FALSE\n',
    "s.tsv": "id\tprompt\tevents\twithheld\ttwin of\tbelief\n"
    f"a\t{SEES}\tBob hides a key\tAnn opens the jar\tb\ttrue belief\n"
    f"b\t{MISSES}\tBob hides a key\tAnn opens the box\ta\tfalse belief\n",
    "s.json": [
        {"id": name, "prompt": text, "twin": {"pair": "p", "belief": name == "a"}}
        | {"events": ["Bob hides a key", {"text": f"Ann opens the {place}", "withheld": True}]}
        for name, text, place in (("a", SEES, "jar"), ("b", MISSES, "box"))
    ],
}


@pytest.mark.parametrize("name", TWINS)
@pytest.mark.parametrize("mode", ["told", "implied"])
def test_withheld_events_and_twins_in_any_format(name, mode, read, tmp_path):
    true, false = read(name, TWINS[name], mode=mode)
    assert (true.text, true.mode, [event.withheld for event in true.events]) == (SEES, "implied", [False, True])
    assert (true.twin.pair, true.twin.belief, false.twin.belief) == (false.twin.pair, "true", "false")
    assert [event.text for event in true.twin_events] == ["Ann opens the box"]
    write_prompts([true, false], tmp_path / "again.csv")
    assert t2v_eval.prompts(tmp_path / "again.csv") == [true, false]


def test_a_users_twins_are_ranked_as_ours_are(bench, read):
    read("twins.csv", TWINS["s.csv"])
    bench.generate(suite=bench.folder / "twins.csv", mode="implied")
    (run,) = bench.score().report.runs
    assert {"twin_pairs", "right_inference", "setup_not_shown"} <= run.metrics.keys()


def test_one_file_serves_both_modes_if_the_ending_is_a_sentence(read):
    story = [{"prompt": f"{SEES} Then Ann opens the jar.", "withheld": "Ann opens the jar"}]
    (told,), (implied,) = read("s.json", story), read("s.json", story, mode="implied")
    assert (told.mode, told.text, told.events[-1].withheld) == ("told", story[0]["prompt"], False)
    assert (implied.mode, implied.text, implied.events[-1].withheld) == ("implied", SEES, True)


@pytest.mark.parametrize(
    ("stories", "message"),
    [
        ([{"prompt": "Bob hides and Ann opens the jar.", "withheld": "Ann opens the jar"}], "tells its withheld event"),
        ([{"prompt": SEES, "twin": "p"}], "needs a 'belief'"),
        ([{"prompt": text, "twin": "p", "belief": "true"} for text in (SEES, MISSES)], "one story of each belief"),
        ([{"prompts": [{"prompt": SEES, "ground_truth": "Ann opens the jar"}]}], "call it 'withheld'"),
    ],
)
def test_an_implied_story_that_would_mislead_is_refused(stories, message, read):
    with pytest.raises(InputError, match=message):
        read("s.json", stories, mode="implied")


@pytest.mark.parametrize(
    ("future", "present"),
    [
        ("The woman will wave or quietly point at the gate.", "The woman waves or quietly points at the gate"),
        ("The two men will stop and then sit down.", "The two men stop and then sit down"),
        ("He will not try to stand and walk.", "He does not try to stand and walk"),
        ("She will buy bread and butter.", "She buys bread and butter"),
    ],
)
def test_a_prediction_is_put_into_the_present(future, present):
    assert in_present(future) == present
