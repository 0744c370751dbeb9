"""The short tier, single acts, twins' absent events, casting and time."""

import re
from collections import defaultdict
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2v_eval.core import EMOTIONS, Beat, Character, Dropped, Source, Story
from t2v_eval.generators.animatic.director import direct
from t2v_eval.staging.continuity import sentence_beats
from t2v_eval.staging.shots import with_shots
from t2v_eval.staging.stage import stage
from t2v_eval.staging.timing import estimated_seconds, seconds_needed
from t2v_eval.suites.load import load_suite
from tests.metrics.results import values, video, vote


@pytest.fixture(scope="module")
def suites():
    return {name: load_suite(name).prompts for name in ("social", "social-short")}


def pairs_of(prompts):
    pairs = defaultdict(list)
    for prompt in prompts:
        if prompt.twin:
            pairs[prompt.twin.pair].append(prompt)
    return list(pairs.values())


def test_the_short_tier_is_large_varied_and_short(suites):
    short = suites["social-short"]
    assert len({prompt.text for prompt in short}) == len(short) >= 300
    assert len(pairs_of(short)) >= 100
    assert len({prompt.story.setting for prompt in short}) >= 100
    assert {one.events[at].emotion for one in short for at in one.required} == {None, *EMOTIONS}
    assert {len(prompt.sequence) for prompt in short} == {2, 3}
    assert max(estimated_seconds(prompt, prompt.required) for prompt in short) <= 5
    assert {prompt.id for prompt in short}.isdisjoint(prompt.id for prompt in suites["social"])


def test_each_short_animatic_fits_five_seconds_and_holds_its_faces(suites):
    for prompt in suites["social-short"]:
        film = direct(prompt.story)
        assert film.duration <= 5, prompt.id
        assert all(one.end - one.start >= 0.8 for one in film.timings if one.action == "express"), prompt.id


def test_a_long_story_cannot_be_hurried_into_five_seconds(suites):
    story = next(prompt.story for prompt in suites["social"] if prompt.id == "false-belief-001-false")
    assert 5 < direct(story.model_copy(update={"seconds": 5})).duration < direct(story).duration


@pytest.mark.parametrize("name", ["social", "social-short"])
def test_an_event_is_one_act(suites, name):
    joined = re.compile(r" while |\bthen\b| and (?:\w+ly )?\w+s\b|, (?:and|who|which) ")
    assert [event.text for prompt in suites[name] for event in prompt.events if joined.search(event.text)] == []


@pytest.mark.parametrize("name", ["social", "social-short"])
def test_a_pair_passes_only_if_each_video_shows_its_own_story(suites, name):
    def showing(prompt, texts):
        return video(prompt, vote(*(float(event.text in texts) for event in prompt.events)))

    for first, second in pairs_of(suites[name]):
        ours, theirs = ({one.events[at].text for at in one.required} for one in (first, second))
        both, searches = ours | theirs, any(event.absent and event.first for event in first.events)
        for left, right in product([ours, both, theirs, set()], [theirs, both, ours, set()]):
            passes = values(showing(first, left), showing(second, right))["twin_pairs"]
            # Unless a search decides, whoever did not know may find out, and then end as their twin does.
            finds_out = left is both and not searches and not any(event.absent for event in first.events)
            assert passes == ((left is ours or finds_out) and right is theirs), first.id


@pytest.mark.parametrize("name", ["social", "social-short"])
def test_twins_differ_in_an_event_of_witnessing(suites, name):
    for twins in pairs_of(suites[name]):
        own = [{(one.text, one.absent) for one in twin.events if one.during is not None} for twin in twins]
        assert own[0] != own[1] or twins[1].story.opening.glass, twins[0].id


@pytest.mark.parametrize("name", ["social", "social-short"])
def test_no_emotion_is_both_acceptable_and_forbidden(suites, name):
    for prompt in suites[name]:
        for absent in (event for event in prompt.events if event.absent):
            wanted = [one for one in prompt.events if one.actor == absent.actor and not one.absent]
            assert not {emotion for one in wanted for emotion in one.emotions} & set(absent.emotions), prompt.id


def test_no_prompt_tells_what_must_not_happen():
    story = next(one.story for one in load_suite("social-short").prompts if one.id == "short-unseen-change-001-true")
    for prompt in (stage(story), stage(story, "implied")):
        assert prompt.events[-1].absent and prompt.events[-1].text.endswith("drinks the tea")
        assert "drinks" not in prompt.text + prompt.short
    assert "pushes" in stage(story).text and "pushes" not in stage(story, "implied").text


@given(
    st.lists(
        st.tuples(st.sampled_from(["woman", "man", None]), st.sampled_from(["child", "young", None])),
        min_size=2,
        max_size=9,
    ),
    st.integers(0, 999),
)
def test_casting_never_makes_two_people_alike(people, seed):
    cast = tuple(Character(name=f"P{n}", gender=gender, age=age) for n, (gender, age) in enumerate(people))
    beats = (Beat(action="leave", actor="P0"),)
    staged = stage(Story(id=str(seed), source=Source(name="t", id="0"), setting="hall", cast=cast, beats=beats))
    if isinstance(staged, Dropped):
        assert max(sum(age == own for _, age in people) for own in ("child", "young")) > 4
    else:
        assert len({(one.look.gender, one.look.age, one.look.skin) for one in staged.story.cast}) == len(cast)


@pytest.mark.parametrize("most", [1, 2, 3])
def test_shots_hold_as_many_events_as_asked_and_share_the_time(suites, most):
    for prompt in suites["social"][:40]:
        shots = with_shots(prompt, most).shots
        assert bool(shots) == (len(prompt.sequence) > most)
        if shots:
            assert [index for shot in shots for index in shot.events] == prompt.required
            assert sum(seconds_needed(prompt, shot.events) for shot in shots) == pytest.approx(prompt.seconds)
            sentences = [set(beats) for beats in sentence_beats(prompt.story)]
            for shot in shots:  # a sentence is never split
                beats = {beat for index in shot.events for beat in prompt.events[index].beats}
                assert len(set(shot.events) & set(prompt.sequence)) <= most or beats in sentences, prompt.id
