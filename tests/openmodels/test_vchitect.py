import gc
import shutil

import pytest
import torch
import transformers
from diffusers import SD3Transformer2DModel, StableDiffusion3Pipeline

from t2v_eval.generators.open_models import vchitect
from t2v_eval.generators.vchitect.pipeline import load_pipeline
from tests.openmodels.samples import BOX, LEAVING, SMALL, long_prompt

NAME = "vchitect-2.0"


@torch.no_grad()
def test_prompts_are_encoded_as_stable_diffusion_3_does(checkpoint):
    ours = load_pipeline(checkpoint(NAME), torch.float32)
    unused = SD3Transformer2DModel(num_layers=1, num_attention_heads=1, caption_projection_dim=64)
    theirs = StableDiffusion3Pipeline(**ours.components | {"transformer": unused})
    for text in ("", BOX.text, long_prompt(100).text):
        tokens, _, pooled, _ = theirs.encode_prompt(text, None, None, do_classifier_free_guidance=False)
        encoded = ours.encode_prompt(text)
        assert encoded.tokens.shape == (1, 333, 48)
        torch.testing.assert_close(tuple(encoded), (tokens, pooled), atol=1e-5, rtol=0)


def test_a_list_of_prompts_gives_the_videos_of_each_alone(checkpoint):
    pipeline = load_pipeline(checkpoint(NAME), torch.float32)
    size = {"width": 32, "height": 16, "num_frames": 2, "num_inference_steps": 2, "output_type": "pt"}
    both = pipeline([BOX.text, LEAVING.text], generator=[torch.Generator().manual_seed(n) for n in (0, 1)], **size)
    second = pipeline(LEAVING.text, generator=torch.Generator().manual_seed(1), **size)
    torch.testing.assert_close(both.frames[1], second.frames[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("steps", [9, 40])
def test_step_counts_at_which_the_guidance_reaches_one(generate, checkpoint, steps):
    result = generate(NAME, "--checkpoint", checkpoint(NAME), **SMALL | {"frames": 2, "steps": steps})
    assert (result.exit_code, result.videos[0].info.frames) == (0, 2)


def test_the_default_size_shrinks_to_a_small_position_table(generate, checkpoint):
    result = generate(NAME, "--checkpoint", checkpoint(NAME), steps=1, frames=1)
    assert (result.videos[0].info.width, result.videos[0].info.height) == (192, 112)
    assert "192x112" in result.output
    assert "at most 192 pixels" in generate(NAME, "--checkpoint", checkpoint(NAME), out="wide", width=208).output


def test_model_index_is_not_trusted(generate, checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint(NAME), tmp_path / "weights")
    (folder / "model_index.json").write_text('{"_class_name": "StableDiffusion3Pipeline"}')
    assert generate(folder, **SMALL).run.manifest.generator.settings["pipeline"] == "VchitectPipeline"


def test_text_encoders_load_once_and_are_gone_before_denoising(generate, checkpoint, monkeypatch):
    def encoders():
        return sum(type(thing) is transformers.T5EncoderModel for thing in gc.get_objects())

    def recording(folder, dtype, parts, variants):
        loads.append(("transformer" in parts, encoders() - others))
        return load_pipeline(folder, dtype, parts, variants)

    folder, loads = checkpoint(NAME), []
    gc.collect()
    others = encoders()
    monkeypatch.setattr(vchitect, "load_pipeline", recording)
    result = generate(NAME, "--checkpoint", folder, "--seeds", "0,1", prompts=[BOX, LEAVING], **SMALL | {"frames": 2})
    assert len(result.videos) == 4
    assert loads == [(False, 0), (True, 0)]


def test_the_record_says_when_clip_sees_only_the_start(generate, checkpoint):
    result = generate(NAME, "--checkpoint", checkpoint(NAME), prompts=[BOX, long_prompt(100)], **SMALL)
    assert [record.clips[0].details["start_only"] for record in result.videos] == [[], ["tokenizer", "tokenizer_2"]]
