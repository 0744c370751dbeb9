import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from t2v_eval.core.emotions import EMOTIONS
from t2v_eval.core.record import digest
from t2v_eval.suites.load import load_suite

ROOT = Path(__file__).parents[2]
FAMILIES = {
    "comfort",
    "conflict",
    "deception",
    "moved-object",
    "masked-emotion",
    "missed-conversation",
    "peeking",
    "second-order",
}


@pytest.fixture(scope="module")
def social():
    return load_suite("social").prompts


def test_the_script_rebuilds_the_suites_byte_for_byte(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "build_social.py", tmp_path], check=True)
    for name in ("social.jsonl", "social-mini.jsonl", "social-short.jsonl"):
        assert (tmp_path / name).read_bytes() == (ROOT / "prompts" / name).read_bytes()


def test_size_and_spread(social):
    assert len({digest(prompt.story.setting, prompt.story.beats) for prompt in social}) == len(social) >= 500
    assert {len(prompt.sequence) for prompt in social} == {2, 3, 4, 5}
    assert sum(any(event.emotion for event in prompt.events) for prompt in social) >= 0.6 * len(social)
    assert len({prompt.story.setting for prompt in social}) >= 50


def test_both_suites_hold_every_family_and_emotion(social):
    mini = load_suite("social-mini").prompts
    assert len(mini) == 40 and all(prompt in social for prompt in mini)
    assert set(Counter(prompt.tags[0] for prompt in mini).values()) <= {4, 5, 6}
    for prompts in (social, mini):
        assert {prompt.tags[0] for prompt in prompts} == FAMILIES
        assert {event.emotion for prompt in prompts for event in prompt.events} == {None, *EMOTIONS}


def test_twins_share_cast_and_opening_but_not_answers(social):
    pairs = defaultdict(dict)
    for prompt in social:
        if prompt.twin:
            pairs[prompt.twin.pair][prompt.twin.belief] = prompt
    assert len(pairs) >= 100
    for twins in pairs.values():
        false, true = twins["false"], twins["true"]
        assert false.story.cast == true.story.cast
        assert false.text.partition(". ")[0] == true.text.partition(". ")[0]
        assert false.questions[0].text == true.questions[0].text
        assert (false.questions[0].answer, true.questions[0].answer) == ("no", "yes")
        outcomes = [
            [(b.place, b.emotion) for b in twin.story.beats if b.inferred and not b.absent] for twin in (false, true)
        ]
        assert outcomes[0] != outcomes[1]


def test_a_search_finds_the_thing_only_where_it_was_last_put(social):
    for story in (prompt.story for prompt in social if prompt.tags[0] != "missed-conversation"):
        places = dict(story.props)
        for beat in story.beats:
            if beat.action == "move":
                assert places.get(beat.thing) != beat.place
                places[beat.thing] = beat.place
            elif beat.action == "search" and not beat.absent:
                assert beat.found == (places[beat.thing] == beat.place)


def test_faces_have_causes_and_questions_have_answers(social):
    for prompt in social:
        for index, event in enumerate(prompt.events):
            assert not event.emotion or (event.derived and event.cause < index and event.actor)
        assert prompt.questions and all(question.answer in question.options for question in prompt.questions)


def test_every_story_withholds_something_and_a_twin_only_its_ending(social):
    implied = load_suite("social", "implied").prompts
    assert [prompt.story_key for prompt in implied] == [prompt.story_key for prompt in social]
    for prompt in implied:
        withheld = [event.withheld for event in prompt.events if not event.absent]
        assert any(withheld) and not withheld[0]
        assert not prompt.twin or withheld == sorted(withheld)
