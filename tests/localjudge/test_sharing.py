"""However the work is shared, the logits are those of one plain forward pass per question."""

import pytest

from t2v_eval.judges.base import Choice, Transcript

torch = pytest.importorskip("torch")

from t2v_eval.judges.local.chat import ChatTurn  # noqa: E402
from t2v_eval.judges.local.model import PROVEN  # noqa: E402

TURNS = [
    ChatTurn("Does this video show a bear?"),
    ChatTurn("Does this video show a boy who climbs a tree?"),
    ChatTurn("Who is it?", "Answer:"),
    ChatTurn("Does this video show a bear?"),
    ChatTurn("Does this video show a boy?"),
]
QUESTIONS = [Choice(turn.text) for turn in TURNS]


def plain(model, frames):
    """From the pixels, with transformers' own masks and positions."""
    with torch.inference_mode():
        rows = [model.network(**model.chat.inputs(frames, turn), use_cache=False).logits[0, -1] for turn in TURNS]
    return torch.stack(rows).log_softmax(-1)


@pytest.mark.parametrize("architecture", [*sorted(PROVEN), "gemma3"])
def test_shared_logits_equal_unshared(tiny_judge, frames, architecture):
    model = tiny_judge(architecture, batch=3).model
    reference = tiny_judge(architecture).model
    shown = [frames, frames[:1], [], frames[:0:-1]]  # none after some: Qwen must forget the pictures' positions
    expected = [plain(reference, some) for some in shown]
    assert (expected[0] - plain(reference, [frames[1], frames[0], frames[2]])).abs().max() > 0.01
    assert (model.packs_up_to > 0) == (architecture not in ("qwen3_5", "gemma3"))
    for limit in {model.packs_up_to, 0}:
        model.packs_up_to = limit
        for some, logits in zip(shown, expected, strict=True):
            torch.testing.assert_close(model.next_token(some, TURNS), logits, atol=2e-4, rtol=0)
            torch.testing.assert_close(model.next_token(some, TURNS[:1]), logits[:1], atol=2e-4, rtol=0)
    assert model.shares


@pytest.mark.parametrize("architecture", sorted(PROVEN))
def test_pictures_encoded_in_a_batch_equal_those_encoded_singly(tiny_judge, frames, architecture):
    vision, images = tiny_judge(architecture).model.vision, [frame.image for frame in frames]
    grouped = architecture == "llava_onevision"
    for together, image in zip(vision.encode(images, grouped), images, strict=True):
        torch.testing.assert_close(together, vision.encode([image], grouped)[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("architecture", sorted(PROVEN))
def test_writing_from_kept_features_equals_writing_from_pixels(tiny_judge, frames, architecture):
    judges = [tiny_judge(architecture, share=share, max_output_tokens=8) for share in (True, False)]
    kept, fresh = (judge.write(frames, "Describe it.", Transcript(), parse=str) for judge in judges)
    assert kept == fresh != ""


def test_each_picture_meets_the_encoder_once(tiny_judge, frames):
    judge, seen = tiny_judge(max_output_tokens=2), []
    judge.model.network.model.vision_model.register_forward_hook(lambda _, __, out: seen.append(len(out[0])))
    judge.choose([*frames[:2], frames[0]], QUESTIONS, Transcript())
    judge.choose(frames[::-1], QUESTIONS, Transcript())
    judge.choose(frames[2:], QUESTIONS[:1], Transcript())
    judge.write(frames, "Describe it.", Transcript(), parse=str)
    assert sum(seen) == 3


def test_kept_features_are_bounded(tiny_judge, frames, monkeypatch):
    judge = tiny_judge()
    monkeypatch.setattr("t2v_eval.judges.local.vision._KEPT_BYTES", 1)
    first = judge.choose(frames, QUESTIONS, Transcript())
    assert judge.choose(frames, QUESTIONS, Transcript()) == first
    assert judge.model.vision.encoded == 6


@pytest.mark.parametrize("fault", ["raises", "ignores the cache"])
def test_an_architecture_that_cannot_share_falls_back(tiny_judge, frames, caplog, fault):
    judge = tiny_judge("gemma3")

    def spoil(module, args, kwargs):
        if "cache" in kwargs and fault == "raises":
            raise TypeError("no cache here")
        return args, {name: value for name, value in kwargs.items() if name != "cache"}

    judge.model.network.register_forward_pre_hook(spoil, with_kwargs=True)
    expected = tiny_judge("gemma3", share=False).choose(frames, QUESTIONS, Transcript())
    assert judge.choose(frames, QUESTIONS, Transcript()) == expected
    assert caplog.text.count("cannot share") == 1


@pytest.mark.parametrize("architecture", sorted(PROVEN))
def test_a_16_bit_judge_does_not_round_its_likeliest_logits(tiny_judge, frames, architecture):
    model, seen = tiny_judge(architecture, dtype="bfloat16").model, []
    head = model.network.get_output_embeddings()
    head.register_forward_hook(lambda _, inputs, __: seen.append(inputs[0][0, -1]))
    scores, tokens = model.next_token(frames, TURNS[:1])[0].topk(8)
    exact = head.weight[tokens].detach().float() @ seen[0].float()
    torch.testing.assert_close(scores - scores[0], exact - exact[0], atol=1e-5, rtol=0)
