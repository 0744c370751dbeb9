"""Our Vchitect against tensors that the authors' code computed on tiny random weights."""

import csv
import shutil

import pytest
import torch
from accelerate import init_empty_weights
from safetensors.torch import load_file, save_file

from t2v_eval.errors import InputError
from t2v_eval.generators.vchitect.pipeline import VIDEO_PARTS, EncodedPrompt, guidance_at, load_pipeline
from t2v_eval.generators.vchitect.transformer import VchitectXLTransformerModel
from tests.openmodels.tiny import GOLDENS

FORWARD = load_file(GOLDENS / "forward.safetensors")
DENOISE = load_file(GOLDENS / "denoise.safetensors")


def assert_golden(actual, expected):
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


def inputs(case):
    names = ("hidden_states", "encoder_hidden_states", "pooled_projections", "timestep")
    return [FORWARD[f"{case}.{name}"] for name in names]


@pytest.fixture
def pipeline():
    return load_pipeline(GOLDENS, torch.float32, VIDEO_PARTS)


def denoise(pipeline, **options):
    return pipeline(
        EncodedPrompt(DENOISE["prompt_embeds"], DENOISE["pooled_prompt_embeds"]),
        EncodedPrompt(DENOISE["negative_prompt_embeds"], DENOISE["negative_pooled_prompt_embeds"]),
        latents=DENOISE["initial_latents"],
        **{"height": 48, "width": 64, "num_frames": 4, "num_inference_steps": 6, "output_type": "latent"} | options,
    ).frames


@pytest.mark.parametrize("case", ["case0", "case1", "case2"])
def test_forward(pipeline, case):
    assert_golden(pipeline.transformer(*inputs(case)).sample[0], FORWARD[f"{case}.output"])


def test_rope_scaling_is_read_from_the_config():
    transformer = VchitectXLTransformerModel.from_pretrained(GOLDENS / "transformer", rope_scaling_factor=2.0)
    assert_golden(transformer(*inputs("case0")).sample[0], FORWARD["case0.output_rope_scaling_2"])


def test_videos_of_a_batch_are_independent(pipeline):
    ours = inputs("case0")
    other = [tensor.flip(-1) * 0.5 for tensor in ours]
    both = pipeline.transformer(*(torch.cat(pair) for pair in zip(other, ours, strict=True))).sample
    assert_golden(both[1], FORWARD["case0.output"])
    assert_golden(both[0], pipeline.transformer(*other).sample[0])


def test_denoising_loop(pipeline):
    velocities = []
    pipeline.transformer.register_forward_hook(lambda module, given, output: velocities.append(output.sample[0]))
    assert_golden(denoise(pipeline), DENOISE["latents_after_step"][-1])
    assert_golden(torch.stack(velocities[0::2]), DENOISE["velocity_negative"])
    assert_golden(torch.stack(velocities[1::2]), DENOISE["velocity_positive"])


def test_decoded_frames(pipeline):
    assert_golden(denoise(pipeline, output_type="pt")[0], DENOISE["frames"])


@pytest.mark.parametrize(("steps", "prefix"), [(6, ""), (50, "schedule50."), (100, "schedule100.")])
def test_schedule_and_guidance(pipeline, steps, prefix):
    pipeline.scheduler.set_timesteps(steps)
    assert torch.equal(pipeline.scheduler.timesteps, DENOISE[f"{prefix}timesteps"])
    guidance = [guidance_at(timestep, steps, 7.5) for timestep in pipeline.scheduler.timesteps.tolist()]
    assert_golden(torch.tensor(guidance, dtype=torch.float64), DENOISE[f"{prefix}guidance"])


def test_full_size_keys():
    with (GOLDENS / "keys-2b.tsv").open() as file:
        published = dict(list(csv.reader(file, delimiter="\t"))[1:])
    with init_empty_weights(), torch.device("meta"):
        tensors = VchitectXLTransformerModel().state_dict()
    assert {key: ",".join(map(str, tensor.shape)) for key, tensor in tensors.items()} == published
    assert len(published) == 1019


@pytest.mark.parametrize(
    ("fault", "key"),
    [
        ("missing", "transformer_blocks.1.attn.to_q_temp.weight"),
        ("missing", "pos_embed.pos_embed"),
        ("unexpected", "transformer_blocks.1.attn.extra.weight"),
    ],
)
def test_loading_is_strict(tmp_path, fault, key):
    shutil.copytree(GOLDENS / "transformer", tmp_path / "transformer")
    name = "transformer/diffusion_pytorch_model.safetensors"
    tensors = load_file(GOLDENS / name)
    if tensors.pop(key, None) is None:
        tensors[key] = torch.zeros(1)
    save_file(tensors, tmp_path / name)
    with pytest.raises(InputError, match=f"1 {fault} tensors, such as {key}"):
        load_pipeline(tmp_path, parts=["transformer"])


def test_step_cache_skips_blocks_and_keeps_the_passes_apart(pipeline):
    calls = []
    pipeline.transformer.transformer_blocks[-1].register_forward_hook(lambda *_: calls.append(1))
    assert_golden(denoise(pipeline, cache_threshold=1e-9), DENOISE["latents_after_step"][-1])
    assert len(calls) == 12
    calls.clear()
    cached = denoise(pipeline, cache_threshold=1e9)
    assert len(calls) == 2
    assert torch.equal(denoise(pipeline, cache_threshold=1e9), cached)  # nothing is carried into the next video
