"""Twins for one clip: minimal pairs that no keyword tells apart, with fair endings and shots that stand alone."""

from collections import Counter

import pytest

from scripts.measure_twins import bag_of_words
from t2v_eval.core import Beat, Finding, Place, Sightline
from t2v_eval.english.nouns import head
from t2v_eval.generators.animatic.director import direct
from t2v_eval.staging.lint import lint, lint_suite
from t2v_eval.staging.lint_twins import best_keyword, pairs_of, word_counts
from t2v_eval.staging.shots import in_shots
from t2v_eval.staging.states import states_of
from t2v_eval.staging.timing import longest_clip
from t2v_eval.suites.export import write_prompts
from t2v_eval.suites.load import load_suite
from t2v_eval.world.director import Director
from tests.metrics.results import values, video, vote

FILES = {"opentom": "opentom/opentom_data", "exploretom": "exploretom/ExploreToM-data-sample.subset.csv.gz"}
KINDS = {"back-turned", "other-watcher", "screen", "other-sight", "mirror", "glass", "pointed-out", "none"}


@pytest.fixture(params=["social-short", "opentom", "exploretom"])
def spec(request):
    if request.param not in FILES:
        return request.param
    return f"{request.param}:{request.getfixturevalue('shared_data') / FILES[request.param]}"


def default_prompts(*how):
    return [prompt for prompt in load_suite(*how).prompts if not prompt.left_out]


def test_a_hundred_minimal_pairs_fit_one_clip(spec):
    prompts = default_prompts(spec, "implied", 5)
    pairs = pairs_of(prompts)
    assert len(pairs) >= 100
    assert not lint_suite(prompts) and not any(map(lint, prompts))
    assert all(prompt.seconds <= 5 and not prompt.shots for prompt in prompts)
    assert {tag for true, _ in pairs for tag in true.tags if tag.startswith("control:")} == {
        f"control:{kind}" for kind in KINDS
    }
    for true, false in pairs:
        assert true.story.cast == false.story.cast and true.text != false.text
        assert true.text.split(". ")[-1] == false.text.split(". ")[-1]
        assert sum(one.withheld for one in true.events) == sum(one.withheld for one in false.events) == 1
        assert "false-belief" in false.tags and "false-belief" not in true.tags
        assert not true.story.opening or max(direct(true.story).duration, direct(false.story).duration) <= 5
    told = {prompt.story_key for prompt in default_prompts(spec, "told", 5)}
    assert {prompt.story_key for prompt in prompts} <= told


@pytest.mark.parametrize("seconds", [5, None])
def test_no_word_and_no_bag_of_words_tells_twins_apart(spec, seconds):
    pairs = pairs_of(default_prompts(spec, "implied", seconds))
    assert best_keyword(pairs)[1] <= 0.6 * len(pairs) and bag_of_words(pairs) <= 0.6 * len(pairs)
    assert sum(word_counts(true) == word_counts(false) for true, false in pairs) >= len(pairs) / 2


def test_both_measures_catch_a_giveaway():
    pairs = pairs_of(default_prompts("social-short", "implied"))
    marked = [(true, false.model_copy(update={"text": f"{false.text} Oops."})) for true, false in pairs]
    assert best_keyword(marked) == ("oops", len(pairs)) and bag_of_words(marked) == len(pairs)
    faults = " ".join(lint_suite([prompt for pair in marked for prompt in pair]))
    assert "'oops' alone" in faults and "differ in their closing sentence" in faults


@pytest.mark.parametrize(
    ("sightline", "searched"),
    [
        (Sightline(faces_act=True), "box"),
        (Sightline(faces_act=True, screen="behind"), "box"),
        (Sightline(faces_act=True, screen="ahead"), "basket"),
        (Sightline(faces_act=False, decoy="mirror"), "box"),
        (Sightline(faces_act=False, decoy="painting"), "basket"),
        (Sightline(faces_act=True, outside=True), "box"),
        (Sightline(faces_act=False, outside=True), "basket"),
    ],
)
def test_the_tracker_derives_the_search_from_the_sightline(sightline, searched):
    scene = Director("kitchen", ("A", "B"), {"key": Place(name="basket")})
    if sightline.outside:
        scene.leave("A")
    scene.move("B", "key", Place(name="box"), attention=Beat(action="watch", actor="A", sightline=sightline))
    assert scene.believed("key", "A").name == searched


def test_glass_shows_the_thing_to_someone_who_missed_the_move():
    true, false = next(pair for pair in pairs_of(default_prompts("social-short")) if "control:glass" in pair[0].tags)
    assert [prompt.questions[0].answer for prompt in (true, false)] == ["no", "no"]
    assert [prompt.story.beats[2].found for prompt in (true, false)] == [True, False]


def pair_named(name, suite="social-short"):
    return next(pair for pair in pairs_of(default_prompts(suite, "implied")) if pair[0].twin.pair == name)


def as_written(prompt):
    return video(prompt, vote(*(float(not event.absent) for event in prompt.events)))


@pytest.mark.parametrize(("right_at", "wrong_at", "passes"), [(2, 4, 1), (4, 2, 0), (2, 2, 0), (None, None, 0)])
def test_the_first_place_searched_decides(right_at, wrong_at, passes):
    true, false = pair_named("short-false-belief-001")
    both = video(false, vote(1, 1, Finding(p=1, start=right_at), Finding(p=1, start=wrong_at)))
    found = values(as_written(true), both)
    assert (found["twin_pairs"], found["wrong_inference"]) == (passes, (1 - passes) / 2)


def test_the_face_after_a_search_does_not_decide_the_pair():
    pair = pair_named("false-belief-001", "social")
    faceless = [video(one, vote(*(float(not (e.absent or e.emotion)) for e in one.events))) for one in pair]
    found = values(*faceless)
    assert (found["twin_pairs"], found["right_inference"], found["expression"]) == (1, 1, 0)


def test_only_a_start_is_forbidden_and_only_to_whoever_saw_it_coming():
    for true, false in pairs_of(default_prompts("social-short")):
        if "startle" in true.tags:
            assert not any(event.absent for event in false.events)
            assert true.events[-1].absent and set(true.events[-1].emotions) <= {"surprise", "fear"}


def test_an_action_may_have_several_forms_and_then_has_no_states():
    true, _ = pair_named("short-unseen-change-001")
    assert "pushes the cup away, pours the tea out or protests to the" in true.events[2].text
    assert states_of(true.events[2]) is None


def test_an_export_reads_back_with_what_decides(tmp_path):
    prompts = load_suite("social-short", "implied").prompts[:12]
    write_prompts(prompts, tmp_path / "out.jsonl")
    assert any(event.first for prompt in prompts for event in prompt.events)
    assert load_suite(str(tmp_path / "out.jsonl"), "implied").prompts == prompts


@pytest.mark.parametrize("name", ["social", "opentom", "exploretom"])
@pytest.mark.parametrize("events_per_shot", [None, 2])
def test_a_shot_with_a_search_names_both_places_and_the_present_state(request, name, events_per_shot):
    spec = f"{name}:{request.getfixturevalue('shared_data') / FILES[name]}" if name in FILES else name
    suite = in_shots(load_suite(spec).model_copy(update={"events_per_shot": events_per_shot}))
    seen = Counter()
    for true, false in pairs_of([prompt for prompt in suite.prompts if not prompt.left_out]):
        assert len(true.shots) == len(false.shots)
        for prompt, shot in ((one, shot) for one in (true, false) for shot in one.shots):
            beats = [prompt.story.beats[at] for index in shot.events for at in prompt.events[index].beats]
            if any(beat.first and beat.action == "search" for beat in beats):
                seen["searches"] += 1
                for place in (beat.place for beat in prompt.story.beats if beat.first):
                    assert head(place.name) in shot.text and head(place.name) in shot.short, prompt.id
            if "takes a close look" in shot.text and not any(beat.result for beat in beats):
                seen["looks"] += 1
                assert "Someone has " in shot.text, prompt.id
    assert name != "exploretom" or seen["looks"]
    assert seen["searches"] or (name, events_per_shot) == ("social", None)


@pytest.mark.parametrize("seconds", [2, 3, 5, 8])
def test_every_clip_of_a_staged_suite_fits(seconds):
    told, implied = (load_suite("social", mode, seconds) for mode in ("told", "implied"))
    for suite in (told, implied):
        assert len(suite.prompts) + suite.too_long == 514
        assert all(longest_clip(prompt) <= seconds + 0.25 for prompt in suite.prompts)
        assert set(Counter(prompt.twin.pair for prompt in suite.prompts if prompt.twin).values()) <= {2}
    assert any(prompt.shots for prompt in told.prompts) and not any(prompt.shots for prompt in implied.prompts)
