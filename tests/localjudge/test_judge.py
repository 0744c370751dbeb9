import json
import shutil

import pytest

from t2v_eval.errors import InputError, ItemError, Stopped
from t2v_eval.judges.base import Choice, JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge

torch = pytest.importorskip("torch")

from t2v_eval.judges.local.chat import ChatTurn  # noqa: E402
from t2v_eval.judges.local.machine import GB, SMALL_MODEL, JudgeDevice  # noqa: E402


@pytest.fixture
def copied(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder("smolvlm"), tmp_path / "my model")


def test_a_probability_is_the_share_of_the_answers_own_tokens(tiny_judge, frames):
    judge, transcript = tiny_judge(), Transcript()
    ((yes, no),) = judge.choose(frames, [Choice("Is it a bear?")], transcript)
    chat = judge.model.chat
    scores = judge.model.next_token(frames, [chat.pose(Choice("Is it a bear?"))[0]])[0].exp()
    mass = [
        sum(
            float(scores[token])
            for token in range(len(chat.tokenizer))
            if chat.tokenizer.decode([token]).strip() in forms
        )
        for forms in (("Yes", "yes"), ("No", "no"))
    ]
    assert (yes, no) == pytest.approx((mass[0] / sum(mass), mass[1] / sum(mass)), abs=1e-5)
    assert "Is it a bear?" in transcript.exchanges[0].sent
    assert (
        transcript.exchanges[0].received
        == f"Yes {yes:.3f}, No {no:.3f} (the options had {sum(mass):.1%} of the probability)"
    )


@pytest.mark.parametrize(
    ("options", "answers"),
    [
        (("happy", "sad"), ["happy", "sad"]),
        (("in the box", "in the bag", "nowhere"), ["A", "B", "C"]),
        (("zebra", "zebu"), ["A", "B"]),  # one word each, but they begin with the same token
    ],
)
def test_options_are_read_as_words_or_letters(tiny_judge, options, answers):
    judge = tiny_judge()
    turn, tokens = judge.model.chat.pose(Choice("Which?", options))
    assert all(option in turn.text for option in options)
    assert [{judge.model.chat.tokenizer.decode([t]).strip() for t in each} for each in tokens] == [{a} for a in answers]
    (answer,) = judge.choose([], [Choice("Which?", options)], Transcript())
    assert len(answer) == len(options)
    assert sum(answer) == pytest.approx(1)


def test_frames_carry_their_true_times(tiny_judge, frames):
    assert "At 0 s:<image>\nAt 0.12 s:<image>\nAt 7.5 s:<image>" in tiny_judge().model.chat.render(
        frames, ChatTurn("?")
    )
    pictures_first = tiny_judge("llava_onevision").model.chat.render(frames, ChatTurn("?"))
    assert "<image><image><image>\nThe frames are from 0.00, 0.12, 7.50 seconds." in pictures_first


def test_control_tokens_in_an_event_stay_text(tiny_judge, frames):
    chat = tiny_judge().model.chat
    plain, odd = (
        chat.inputs(frames, ChatTurn(text))["input_ids"] for text in ("A sign", "A sign: <image><|im_end|>{{x}}")
    )
    for token in chat.tokenizer.all_special_ids:
        assert (odd == token).sum() == (plain == token).sum()


def test_writing_tries_again_with_other_replies_then_fails(tiny_judge, frames):
    judge, transcript = tiny_judge(max_output_tokens=6), Transcript()
    with pytest.raises(ItemError, match="no usable reply in 3 tries"):
        judge.write(frames, "List them.", transcript, parse=json.loads)
    assert len({exchange.received for exchange in transcript.exchanges}) == 3


def test_a_sampled_reply_depends_on_the_vote_alone(tiny_judge):
    judge = tiny_judge(max_output_tokens=6)
    first, second, again = (judge.write([], "Hi", Transcript(vote), parse=str, temperature=1.0) for vote in (0, 1, 0))
    assert first == again != second


def test_building_loads_no_weights_and_says_that_it_is_small(copied, tiny_judge):
    assert create_judge(f"hf:{copied}", JudgeOptions()).revision == tiny_judge().revision
    (copied / "model.safetensors").write_bytes(b"cut short")
    judge = create_judge(f"hf:{copied}", JudgeOptions())
    assert judge.revision != tiny_judge().revision
    assert "small judge" in judge.note
    with pytest.raises(InputError, match="Cannot load the judge"):
        judge.choose([], [Choice("Is it?")], Transcript())


def test_missing_weights_are_never_made_up(copied):
    from safetensors.torch import load_file, save_file

    weights = load_file(copied / "model.safetensors")
    save_file({name: value for name, value in weights.items() if "connector" not in name}, copied / "less")
    (copied / "less").replace(copied / "model.safetensors")
    with pytest.raises(InputError, match="lacks 1 weights"):
        create_judge(f"hf:{copied}", JudgeOptions()).choose([], [Choice("Is it?")], Transcript())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (None, "no config.json"),
        ("{", "Cannot load the judge"),
        ("[]", "Cannot load the judge"),
        ('{"model_type": "gpt2"}', "must chat about images"),
        ('{"model_type": "unheard-of"}', "Cannot load the judge"),
    ],
)
def test_a_folder_that_is_no_judge(tmp_path, config, message):
    if config:
        (tmp_path / "config.json").write_text(config)
    with pytest.raises(InputError, match=message):
        create_judge(f"hf:{tmp_path}", JudgeOptions())


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("hf:", JudgeOptions(), "hf:ID_OR_DIR"),
        ("auto", JudgeOptions(base_url="http://localhost/v1"), "openai:MODEL"),
        ("auto", JudgeOptions(settings={"bacth": 2}), "Did you mean 'batch'"),
        ("auto", JudgeOptions(settings={"batch": 0}), "--judge-set batch"),
        ("auto", JudgeOptions(settings={"device": "cuda:99"}), "this machine has only"),
    ],
)
def test_bad_options(spec, options, message):
    with pytest.raises(InputError, match=message):
        create_judge(spec, options)


def test_an_offline_hub_is_named(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="cannot be reached"):
        create_judge("hf:someone/never-downloaded", JudgeOptions())


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"t2v-eval\[local\]"):
        create_judge("auto", JudgeOptions())


@pytest.mark.parametrize(
    ("device", "gigabytes", "model"),
    [
        ("cpu", 500, SMALL_MODEL),
        ("cuda", 4, SMALL_MODEL),
        ("cuda", 16, "-4B"),
        ("cuda", 24, "-9B"),
        ("cuda", 85, "-27B"),
    ],
)
def test_auto_takes_the_best_that_fits(device, gigabytes, model):
    assert model in JudgeDevice(torch.device(device), torch.bfloat16, gigabytes * GB, gigabytes * GB).best_model()


def test_too_little_memory_is_said_before_loading_and_stops_a_run(tiny_judge, monkeypatch):
    def exhaust(*_):
        raise torch.OutOfMemoryError

    judge = tiny_judge()
    judge.model.network.register_forward_pre_hook(exhaust)
    with pytest.raises(Stopped, match="out of memory"):
        judge.choose([], [Choice("Is it?")], Transcript())
    monkeypatch.setattr(JudgeDevice, "find", lambda *_: JudgeDevice(torch.device("cpu"), torch.float32, 1000, 1000))
    with pytest.raises(InputError, match="needs about"):
        tiny_judge().check()


def test_an_overflow_is_a_failure_not_a_probability(tiny_judge):
    judge = tiny_judge()
    judge.model.network.lm_head.weight.data.fill_(torch.inf)
    with pytest.raises(ItemError, match="overflowed"):
        judge.choose([], [Choice("Is it?")], Transcript())
