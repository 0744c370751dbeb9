import pytest

from t2v_eval.core.prompt import Event
from t2v_eval.core.result import Estimate
from t2v_eval.core.story import Question, Source, Twin
from t2v_eval.core.verdict import Answer, Face, Finding
from t2v_eval.metrics.breakdowns import breakdowns
from t2v_eval.metrics.expressions import confusion
from t2v_eval.metrics.summary import summarise
from tests.metrics.results import story, values, video, vote


def test_behaviorchain_worked_example_and_nothing_that_does_not_apply():
    expected = {"completion": 0.75, "whole_story": 0, "chain_accuracy": 0.4, "max_chain": 0.5}
    assert values(video(story(4), vote(1, 1, 0, 1))) == pytest.approx(expected)


def test_completion_weighs_videos_not_events():
    assert values(video(story(1, "a"), vote(1)), video(story(4, "b"), vote(0, 0, 0, 0)))["completion"] == 0.5


def test_unscored_videos_are_left_out_or_zero():
    videos = [video(story(1, "a"), vote(1)), video(story(1, "b"))]
    assert values(*videos)["completion"] == 1
    assert set(values(*videos, unscored="zero").values()) == {0.5}
    assert summarise(videos[1:], "skip") == {"completion": Estimate(None, None, None, 0)}


def test_the_mean_rule_averages_what_each_vote_gives():
    found = values(video(story(2), vote(1, 0), vote(0, 1), vote(1, 1), rule="mean"))
    assert (found["completion"], found["whole_story"]) == pytest.approx((2 / 3, 1 / 3))


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(0, 1), (1, 2), (2, 3)], 3),
        ([(2, 3), (1, 2), (0, 1)], 1),
        ([(2, 3), (0, 1), (1, 2)], 2),
        ([(0, 1), (0, 2), (0, 3)], 3),
        ([(0, 3), (0, 3), (0, 3)], 1),
        ([(0, 1), (None, None), (2, 3)], 3),
        ([(2, 3), (None, None), (0, 1)], 1.5),
    ],
)
def test_in_order(spans, expected):
    findings = [Finding(p=1, start=start, end=end) for start, end in spans]
    assert values(video(story(3), vote(*findings)))["in_order"] == pytest.approx(expected / 3)


def test_in_order_counts_videos_that_show_nothing():
    timed = video(story(1, "a"), vote(Finding(p=1, start=0, end=1)))
    assert values(timed, video(story(1, "b"), vote(0)))["in_order"] == 0.5


def reaction(id, **face):
    events = [Event(text="It breaks"), Event(text="She is sad", kind="expression", emotion="sad", cause=0)]
    shown = face.get("observed") == "sad"
    return video(story(events, id), vote(Finding(p=1, start=2, end=3), Finding(p=shown, face=Face(**face))))


FACES = [
    reaction("right", observed="sad", before="neutral", time=4, right_person=True),
    reaction("early", observed="sad", before="sad", time=1, right_person=True),
    reaction("near", observed="angry", time=4, right_person=False),
    reaction("wrong", observed="happy", time=4),
    reaction("hidden"),
]


def test_face_metrics_keep_no_face_apart():
    expected = {"expression": 2 / 5, "right_emotion": 2 / 4, "right_valence": 3 / 4, "right_person": 2 / 3}
    expected |= {"after_cause": 1 / 2, "changed": 1 / 2, "no_face": 1 / 5}
    found = values(*FACES)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert confusion(FACES) == {("sad", "sad"): 2, ("sad", "angry"): 1, ("sad", "happy"): 1, ("sad", None): 1}


def test_order_is_unknown_if_only_expressions_have_times():
    assert "in_order" not in values(video(FACES[0].prompt, vote(1, Finding(p=1, start=1, end=2))))


def test_a_protocol_that_reads_no_faces_reports_none_missing():
    found = values(video(FACES[0].prompt, vote(1, 1)))
    assert found["expression"] == 1
    assert "no_face" not in found


def test_identity_is_the_mean_where_it_was_measured():
    found = summarise([video(story(1, "a"), vote(1, scores={"identity": 0.8})), video(story(1, "b"), vote(1))], "zero")
    assert (found["identity"].value, found["identity"].n) == (0.8, 1)


def twin(pair, belief, shown, direct, seed=0):
    """The two twins search different places. A judge with no video always says the box."""
    place = {"true": "box", "false": "bag"}[belief]
    questions = [Question(text="Where will she look?", answer=place, options=("box", "bag"))]
    events = [Event(text="He moves the ball"), Event(text=f"She opens the {place}")]
    prompt = story(events, f"{pair}-{belief}", twin=Twin(pair=pair, belief=belief), questions=questions)
    answers = [Answer(question=0, way="direct", probabilities=direct)]
    answers += [Answer(question=0, way="blind", probabilities=(0.9, 0.1))]
    return video(prompt, vote(*shown, answers=answers), seed=seed)


def test_a_twin_pair_counts_only_if_both_are_right():
    found = summarise(
        [
            twin("a", "true", (1, 1), (0.8, 0.2)),
            twin("a", "false", (0, 1), (0.2, 0.8)),
            twin("b", "true", (1, 1), (0.8, 0.2)),
            twin("b", "false", (1, 0), (0.8, 0.2)),
        ],
        "skip",
    )
    expected = {"belief_direct": 0.75, "belief_blind": 0.5, "twin_pairs": 0.5, "twin_pairs_direct": 0.5}
    assert {name: found[name].value for name in expected} == expected
    assert (found["twin_pairs_blind"].value, found["twin_pairs"].n) == (0, 2)
    assert "belief_verbalized" not in found


def test_twins_pair_within_a_seed_and_an_unscored_twin_follows_the_rule():
    first, second = twin("a", "true", (1, 1), (1, 0)), twin("a", "false", (1, 1), (0, 1), seed=1)
    assert "twin_pairs" not in values(first, second, video(second.prompt))
    assert values(first, video(second.prompt), unscored="zero")["twin_pairs"] == 0


def test_an_undecided_answer_earns_chance():
    assert values(twin("a", "true", (1, 1), (0.5, 0.5)))["belief_direct"] == 0.5


def test_a_set_up_never_shown_is_not_a_wrong_inference():
    events = [Event(text="She leaves"), Event(text="He moves it"), Event(text="She looks", withheld=True)]
    flags = [(1, 1, 1), (1, 1, 0), (0, 1, 0), (1, 0, 1)]
    found = values(*(video(story(events, str(shown), mode="implied"), vote(*shown)) for shown in flags))
    assert [found[name] for name in ("right_inference", "wrong_inference", "setup_not_shown")] == [0.25, 0.25, 0.5]


def test_breakdowns():
    long = story(11, "long", tags=("hard", "both"), source=Source(name="ours", id="1"))
    videos = [video(long, vote(*[0] * 10, 1)), video(story(1, "short", tags=("both",)), vote(1)), FACES[0]]
    found = breakdowns(videos, "skip")
    assert list(found["position"]) == [str(n) for n in range(1, 12)]
    assert (found["position"]["1"].value, found["position"]["11"].n) == (2 / 3, 1)
    assert found["tag"]["both"].value == pytest.approx((1 / 11 + 1) / 2)
    assert found["source"]["ours"] == found["tag"]["hard"]
    assert found["emotion"]["sad"] == found["kind"]["expression"]
