import pytest

from t2v_eval.errors import InputError
from t2v_eval.sources import bigtom
from tests.sources.staged import assert_twins_exclude_each_other, outline, staged

ROW = [
    "Ida is a baker in a small town. She wants to bake a pie. Ida fills her bowl with plums. "
    "Ida believes that the bowl is full. While Ida is away, a goat eats the plums, emptying the bowl.",
    "Ida sees the goat.",
    "Ida does not see the goat.",
    "Ida decides to pick more plums.",
    "Ida starts rolling the dough.",
    "Does Ida believe the bowl is full or empty?",
    "Does Ida want to bake a pie?",
    "What will Ida do?",
    "Ida believes the bowl is empty.",
    "Ida wants a pie.",
    "Ida will pick more plums.",
    "Ida believes the bowl is full.",
    "Ida wants a pie.",
    "Ida will roll the dough.",
    "A pigeon lands on the sill.",
    "Ida sees the pigeon.",
    "Ida does not see the pigeon.",
    "auto",
    "0",
]
GOAT = "A goat eats the plums, emptying the bowl"
FILLS, LOOK = "{Ida} fills {Ida:their} bowl with plums", "{Ida} takes a good look at the bowl"
AWAY, PICKS, ROLLS = "{Ida} turns away from the bowl", "{Ida} picks more plums", "{Ida} rolls the dough"


def read(tmp_path, *rows, mode="told"):
    (tmp_path / "bigtom.csv").write_text("".join(";".join(row) + "\r\n" for row in rows))
    return staged(bigtom.read(tmp_path), mode)


def test_a_row_gives_25_conditions_with_their_answers(tmp_path):
    prompts, reasons = read(tmp_path, ROW)
    assert len(prompts) == 23
    assert set(reasons) == {f"bigtom-0-backward_belief-{initial}-false_control" for initial in (0, 1)}
    for name, prompt in prompts.items():
        (question,) = prompt.questions
        aware = name.endswith("true_belief") and "percept" not in name
        assert question.answer == question.options[0 if aware else 1]
        assert question.answer.endswith(("empty.", "plums.") if aware else ("full.", "dough."))
        assert "Ida" not in prompt.text + question.text
        assert (prompt.story.setting, prompt.story.cast[0].gender) == ("bakery", "woman")


@pytest.mark.parametrize(
    ("condition", "beats"),
    [
        ("forward_action-1-true_belief", [LOOK, "Ida watch", GOAT, PICKS, f"not {ROLLS}"]),
        ("forward_action-1-false_belief", [LOOK, AWAY, GOAT, ROLLS, f"not {PICKS}"]),
        ("forward_belief-1-false_belief", [LOOK, AWAY, GOAT, "Ida neutral", "not Ida surprise"]),
        ("forward_belief-0-true_control", [FILLS, "Ida watch", "A pigeon lands on the sill"]),
        ("backward_belief-0-true_belief", [FILLS, GOAT, PICKS, f"not {ROLLS}"]),
        ("percept_to_belief-0-true_belief", [FILLS]),
    ],
)
def test_each_condition_shows_its_own_part(tmp_path, condition, beats):
    assert outline(read(tmp_path, ROW)[0][f"bigtom-0-{condition}"].story) == beats


@pytest.mark.parametrize(
    ("old", "new", "belief", "action"),
    [
        ("", "", None, None),
        ("eats the plums, emptying the bowl", "swaps the bowl for another", "look-alike-swap", "look-alike-swap"),
        ("a goat eats the plums, emptying", "a hailstorm smashes", "cannot-be-missed", "cannot-be-missed"),
        (", emptying the bowl", "", "change-not-in-view", "change-not-in-view"),
        ("decides to pick more plums", "goes to the market", None, "action-not-in-view"),
    ],
)
def test_only_forward_twins_that_a_camera_can_show_are_default(tmp_path, old, new, belief, action):
    prompts, _ = read(tmp_path, [cell.replace(old, new) for cell in ROW])
    for inference, reason in (("belief", belief), ("action", action)):
        for kind in ("true", "false"):
            assert prompts.pop(f"bigtom-0-forward_{inference}-1-{kind}_belief").left_out == reason
    assert all(prompt.left_out for prompt in prompts.values())


def test_an_unaware_act_is_told_as_the_world_is(tmp_path):
    prompts, _ = read(
        tmp_path, [cell.replace("rolling the dough", "slicing the ripe plums she picked") for cell in ROW]
    )
    assert prompts["bigtom-0-forward_action-1-false_belief"].text.endswith("slices the plums.")


def test_twins_share_a_cast_and_an_implied_prompt_withholds_the_action(tmp_path):
    prompts, _ = read(tmp_path, ROW, mode="implied")
    true, false = (prompts[f"bigtom-0-forward_action-0-{belief}_belief"] for belief in ("true", "false"))
    assert (true.twin.pair, true.story.cast) == (false.twin.pair, false.story.cast)
    assert (true.twin.belief, false.twin.belief) == ("true", "false")
    assert "picks" not in true.text
    assert "dough" not in false.text


def test_a_hidden_change_drops_the_row(tmp_path):
    hidden = [ROW[0].replace("a goat eats the plums, emptying the bowl", "the oven's temperature drops"), *ROW[1:]]
    prompts, reasons = read(tmp_path, hidden)
    assert list(prompts) == ["bigtom-0-percept_to_belief-0-true_belief"]
    assert reasons["bigtom-0-forward_belief-0-true_belief"] == "the change cannot be seen"


@pytest.mark.parametrize(("rows", "said"), [([ROW, ROW[:9]], "line 2"), ([["a", "b"]], "19 fields")])
def test_a_bad_file_is_named(tmp_path, rows, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, *rows)


def test_the_real_file(shared_data):
    items = list(bigtom.read(shared_data / "bigtom" / "bigtom.csv"))
    assert len(items) == 150 * 25
    prompts, _ = staged(items[::13])
    assert len(prompts) > 130
    pairs = [item.twin.pair for item in items if getattr(item, "twin", None)]
    assert len(pairs) == 2 * len(set(pairs))
    default = [
        item for item in items if not any(tag.startswith("left-out") for tag in getattr(item, "tags", ["left-out"]))
    ]
    assert assert_twins_exclude_each_other(staged(default)[0].values()) >= 30


@pytest.mark.parametrize(
    ("seen", "shown"),
    [
        ("sees the bowl to be full", "looks at the bowl"),
        ("sees a pile of plums that appear to be ripe", "looks at a pile of plums"),
        ("sees a bowl filled with ripe, juicy plums", "looks at a bowl filled with ripe juicy plums"),
    ],
)
def test_a_percept_is_never_cut_in_mid_phrase(tmp_path, seen, shown):
    prompts, _ = read(tmp_path, [cell.replace("fills her bowl with plums", seen) for cell in ROW])
    assert prompts["bigtom-0-forward_belief-0-true_belief"].story.beats[0].text == f"{{Ida}} {shown}"
