import numpy as np
import pytest

from t2v_eval.checks.beliefs import BeliefCheck
from t2v_eval.checks.events import EventCheck
from t2v_eval.checks.expressions import ExpressionCheck
from t2v_eval.checks.identity import CLIP_MODEL, IdentityCheck
from t2v_eval.core.story import Question
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Choice, JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge
from t2v_eval.video.frame import Frame
from tests.faces.footage import CASCADE, MAN, WOMAN, cat, coffee, wanting


@pytest.fixture(scope="module")
def judge():
    judge = create_judge(f"clip:{CLIP_MODEL}", JudgeOptions(settings={"device": "cpu"}))
    yield judge
    judge.close()


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ("clip:ViT-B-32", {}, "clip:ARCH/TAG"),
        ("clip:ViT-B-16-Siglip/webli", {}, "Did you mean 'ViT-B-16-SigLIP'"),
        ("clip:ViT-B-16-SigLIP/openai", {}, "Choose from: webli"),
        ("clip:ViT-B-16-SigLIP/webli", {"devise": "cpu"}, "Did you mean 'device'"),
        ("clip:ViT-B-16-SigLIP/webli", {"device": "abacus"}, "device=abacus"),
    ],
)
def test_bad_input_is_explained(spec, settings, message):
    with pytest.raises(InputError, match=message):
        create_judge(spec, JudgeOptions(settings=settings))


def test_a_checkpoint_file_gives_what_open_clip_gives(tmp_path):
    import open_clip
    import torch

    (config := tmp_path / "Tiny-Test.json").write_text(
        '{"embed_dim": 8, "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16},'
        '"text_cfg": {"layers": 1, "width": 8, "heads": 1}}'
    )
    open_clip.add_model_config(config)
    model, _, preprocess = open_clip.create_model_and_transforms("Tiny-Test")
    torch.save(model.state_dict(), tmp_path / "tuned.pt")
    tuned = create_judge(f"clip:Tiny-Test/{tmp_path / 'tuned.pt'}", JudgeOptions())
    expected = model.eval().encode_image(preprocess(cat())[None], normalize=True).detach().numpy()
    assert tuned.embed([cat()]) == pytest.approx(expected, abs=1e-4)
    assert sum(tuned.choose([Frame(cat())], [Choice("a cat")], Transcript())[0]) == pytest.approx(1)

    (tmp_path / "tuned.pt").write_text("not weights")
    with pytest.raises(InputError, match=r"Cannot load .*tuned"):
        create_judge(f"clip:Tiny-Test/{tmp_path / 'tuned.pt'}", JudgeOptions()).embed([cat()])


@pytest.mark.weights
def test_captions_are_matched_to_frames(judge):
    choices = [Choice("A cat looks up"), Choice("A cup of coffee is served"), Choice("", ("a cat", "a cup", "a bus"))]
    for image, right in ((cat(), 0), (coffee(), 1)):
        *bare, options = judge.choose([Frame(image)], choices, Transcript())
        assert bare[1 - right][0] < 0.5 < bare[right][0]
        assert np.argmax(options) == right
    assert judge.choose([], choices[:1], Transcript()) == [(0.5, 0.5)]
    with pytest.raises(InputError, match="cannot write"):
        judge.write([], "Describe.", Transcript(), parse=str)


@pytest.mark.weights
@pytest.mark.slow
def test_every_check_runs_on_it(judge, woman_smiles, recast):
    told, video, _ = woman_smiles

    def verdict(check, actor=WOMAN, video=video, **more):
        return check.run(video, wanting(actor, told=told).model_copy(update=more), Transcript())

    expressions, identity = ExpressionCheck(judge, CASCADE), IdentityCheck(judge, CASCADE)
    assert verdict(expressions, MAN).findings[1].p < 0.5 < verdict(expressions).findings[1].p
    assert verdict(identity, video=recast).score + 0.1 < verdict(identity).score
    asked = (Question(text="Where?", answer="indoors", options=("indoors", "at sea")),)
    answers = verdict(BeliefCheck(judge, {}, EventCheck(judge, {"frames": 1})), questions=asked).answers
    assert [answer.way for answer in answers] == ["direct", "blind"]
