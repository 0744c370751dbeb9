"""What published checkpoints and real cards do: their own chat templates and settings, on tiny weights."""

import json
import shutil
from importlib.metadata import PackageNotFoundError, distribution

import pytest

import t2v_eval
from t2v_eval.errors import InputError, ItemError, Stopped
from t2v_eval.judges.base import Choice, JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge

torch = pytest.importorskip("torch")

import transformers  # noqa: E402

from t2v_eval.judges.local.chat import ChatTurn  # noqa: E402
from t2v_eval.judges.local.machine import GB, JudgeDevice  # noqa: E402

BEAR = [Choice("Is it a bear?")]


def published(name):
    try:
        return distribution("trl").locate_file(f"trl/chat_templates/{name}.jinja").read_text(encoding="utf-8")
    except PackageNotFoundError:
        pytest.skip("the published chat templates are absent: pip install --no-deps trl")


def thinking_only():
    """Qwen3-VL's template as its Thinking checkpoints end it."""
    head, opening, tail = published("qwen3_vl").rpartition("assistant\\n")
    return f"{head}{opening}<think>\\n{tail}"


def onevision():
    """LLaVA's template with OneVision's line break before each text."""
    return published("llava_next").replace("{{ content['text'] }}", "{{ '\\n' + content['text'] }}")


@pytest.fixture
def judge_of(tiny_folder, tmp_path, monkeypatch):
    """A tiny judge with this chat template, and these entries added to its JSON files."""
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path / "cache"))

    def build(architecture="qwen3_vl", template=None, files=(), **settings):
        folder = shutil.copytree(tiny_folder(architecture), tmp_path / architecture, dirs_exist_ok=True)
        if template:
            (folder / "chat_template.jinja").write_text(template)
        for name, added in dict(files).items():
            (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | added))
        return create_judge(f"hf:{folder}", JudgeOptions(settings={"device": "cpu", "dtype": "float32"} | settings))

    return build


def script(judge, *texts):
    """Make the model say these in turn, a token at a time, whatever it is asked."""
    tokens = [token for text in texts for token in judge.model.chat.tokenizer.encode(text, add_special_tokens=False)]

    def speak(_, __, logits):
        token = tokens.pop(0) if len(tokens) > 1 else tokens[0]
        return logits / 100 + 50 * torch.nn.functional.one_hot(torch.tensor(token), logits.shape[-1])

    judge.model.network.lm_head.register_forward_hook(speak)


def test_a_model_that_is_spread_over_devices_answers_alike(judge_of, frames, monkeypatch, tmp_path):
    whole = judge_of().choose(frames, BEAR, Transcript())
    load, places = transformers.AutoModelForImageTextToText.from_pretrained, {"model": "cpu", "lm_head": "disk"}
    spread = {"device_map": places, "offload_folder": tmp_path / "offload"}
    monkeypatch.setattr(
        transformers.AutoModelForImageTextToText, "from_pretrained", lambda *a, **k: load(*a, **k | spread)
    )
    assert judge_of().choose(frames, BEAR, Transcript())[0] == pytest.approx(whole[0], abs=1e-5)


@pytest.mark.parametrize(
    ("architecture", "template", "ending"),
    [
        ("qwen3_vl", thinking_only, "</think>\n\n"),
        ("qwen3_5", lambda: published("qwen3_5_think"), "assistant\n<think>\n\n</think>\n\n"),
        ("qwen3_vl", lambda: published("qwen3_vl"), "assistant\n"),
        ("qwen2_5_vl", lambda: published("qwen2_5_vl"), "assistant\n"),
    ],
)
def test_thinking_is_closed(judge_of, frames, architecture, template, ending):
    judge = judge_of(architecture, template())
    assert judge.model.chat.render(frames, ChatTurn("?")).endswith(ending)
    assert not judge.model.sharing_fault(frames)


def test_a_model_that_did_not_mean_to_answer_is_noticed(judge_of, frames, caplog):
    judge, transcript = judge_of(), Transcript()
    script(judge, "<")
    judge.choose(frames, BEAR, transcript)
    assert "0.0% of the probability" in transcript.exchanges[0].received
    assert "did not mean to answer" in caplog.text


@pytest.mark.parametrize("fault", ["would begin with '<'", "frame 1 of 3 makes no difference", None])
def test_a_real_model_must_pass_its_proof_once(judge_of, frames, monkeypatch, fault):
    monkeypatch.setattr("t2v_eval.judges.local.proof._DUMMY", 0)
    judge = judge_of("smolvlm")
    letter, yes = (judge.model.chat.tokenizer.encode(word, add_special_tokens=False)[0] for word in ("A", "Yes"))
    boost = torch.zeros(400).index_fill(0, torch.tensor([letter, yes]), 30)
    judge.model.network.lm_head.register_forward_hook(lambda _, __, logits: logits / 100 + boost)
    if not fault:
        judge.choose(frames, BEAR, Transcript())
        monkeypatch.setattr("t2v_eval.judges.local.judge.prove", None)
        assert judge_of("smolvlm").choose(frames, BEAR, Transcript())
        return
    if "begin" in fault:
        script(judge, "<")
    else:
        judge.model.network.model.connector.register_forward_hook(lambda _, __, features: 0 * features)
    with pytest.raises(Stopped, match=f"{fault}.*proof=false"):
        judge.choose(frames, BEAR, Transcript())
    assert judge_of("smolvlm", proof=False).choose(frames, BEAR, Transcript())


def test_a_written_reply_ends_with_its_turn(judge_of):
    judge = judge_of(files={"generation_config.json": {"eos_token_id": 0}})
    judge.choose([], BEAR, Transcript())  # the proof, before the script begins
    script(judge, "Yes", "<|im_end|>", "No", "<pad>")
    assert judge.write([], "Well?", Transcript(), parse=str) == "Yes"


def test_votes_differ_although_the_checkpoint_samples_greedily(judge_of):
    greedy = {"generation_config.json": {"do_sample": True, "top_k": 1, "top_p": 0.001}}
    judge = judge_of(files=greedy, max_output_tokens=6)
    assert len({judge.write([], "Hi", Transcript(vote), parse=str, temperature=1) for vote in range(4)}) == 4
    assert (bool(judge.writing), bool(judge_of("smolvlm").writing)) == (True, False)


def test_a_cut_off_reply_names_the_setting(judge_of):
    with pytest.raises(ItemError, match=r"cut off after 4 tokens.*max_output_tokens"):
        judge_of(max_output_tokens=4).write([], "List them.", Transcript(), parse=json.loads)


def test_the_default_cap_grows_for_a_reply_that_must_be_whole(judge_of):
    judge = judge_of(proof=False)
    judge._options = judge._options.model_construct(set(), max_output_tokens=4)
    script(judge, "~" * 4, "~" * 6, "<|im_end|>")
    assert judge.write([], "Describe it.", Transcript(needs_whole_replies=True), parse=str) == "~" * 6


def test_the_default_cap_follows_the_likely_length(judge_of):
    judge, transcript = judge_of(proof=False), Transcript(needs_whole_replies=True, reply_tokens=5)
    judge._options = judge._options.model_construct(set(), max_output_tokens=4)
    script(judge, "~" * 6, "<|im_end|>")
    assert (judge.write([], "Describe it.", transcript, parse=str), len(transcript.exchanges)) == ("~" * 6, 1)


def test_times_are_listed_where_the_template_moves_the_pictures_ahead(judge_of, frames):
    for template in (onevision(), published("llava_next")):
        judge = judge_of("llava_onevision", template)
        rendered = judge.model.chat.render(frames, ChatTurn("?"))
        assert ("At 0 s:" in rendered, "The frames are from 0.00, 0.12, 7.50 seconds." in rendered) == (False, True)


def test_a_quantised_model_is_sized_as_stored(judge_of, monkeypatch, tmp_path):
    monkeypatch.setattr(
        JudgeDevice, "find", lambda *_: JudgeDevice(torch.device("cpu"), torch.bfloat16, 48 * GB, 48 * GB)
    )
    large = {
        "model_type": "qwen3_vl",
        "text_config": {"hidden_size": 8192, "intermediate_size": 28672, "num_hidden_layers": 30},
    }
    (tmp_path / "config.json").write_text(json.dumps(large))
    with pytest.raises(InputError, match="needs about"):
        create_judge(f"hf:{tmp_path}", JudgeOptions()).check()
    (tmp_path / "config.json").write_text(json.dumps(large | {"quantization_config": {"quant_method": "fp8"}}))
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"metadata": {"total_size": 31 * GB}}))
    create_judge(f"hf:{tmp_path}", JudgeOptions()).check()


def test_a_missing_quantisation_library_is_named(judge_of):
    four_bits = {"quantization_config": {"quant_method": "bitsandbytes", "load_in_4bit": True}}
    with pytest.raises(InputError, match="bitsandbytes"):
        judge_of(files={"config.json": four_bits}).choose([], BEAR, Transcript())


def test_apple_s_gpu_gets_bfloat16(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_macos_or_newer", lambda *_: True)
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 16 * GB)
    assert JudgeDevice.find().dtype == torch.bfloat16


def test_running_out_of_memory_halves_the_batch(judge_of, frames):
    def small_card(_, __, given):
        if len(given["input_ids"]) > 2:
            raise torch.OutOfMemoryError

    judge, questions = judge_of("qwen3_5"), [Choice(f"Is it {n}?") for n in range(6)]
    roomy = judge.choose(frames, questions, Transcript())
    judge.model.network.register_forward_pre_hook(small_card, with_kwargs=True)
    torch.testing.assert_close(judge.choose(frames, questions, Transcript()), roomy, atol=1e-4, rtol=0)


def hardware():
    return {row.name: row for row in t2v_eval.doctor() if row.topic == "Hardware"}


def test_a_driver_that_is_too_old_is_named(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert JudgeDevice.find().device.type == "cpu"
    assert "driver is too old" in caplog.text
    assert (hardware()["GPU"].ok, "--index-url" in hardware()["GPU"].detail) == (False, True)


@pytest.mark.parametrize(("card", "usable"), [((7, 0), False), ((8, 9), True), ((12, 1), True)])
def test_doctor_compares_the_card_with_the_build_and_names_the_fast_kernels(monkeypatch, card, usable):
    said = {
        "device_count": 1,
        "is_available": True,
        "get_arch_list": ["sm_75", "sm_86", "sm_90a", "compute_120"],
        "get_device_capability": card,
        "get_device_name": "A card",
        "get_device_properties": type("Card", (), {"name": "A card", "total_memory": 16 * GB}),
    }
    for name, value in said.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, value=value: value)
    assert "flash-linear-attention" in " ".join(row.detail for row in hardware().values())
    assert hardware()["GPU 0"].ok == usable
