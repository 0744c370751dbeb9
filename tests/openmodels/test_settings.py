import re
import shutil

import pytest
import torch
from peft import LoraConfig, get_peft_model_state_dict
from safetensors.torch import load_file, save_file

from t2v_eval.errors import InputError, ItemError
from t2v_eval.generators import open_models
from t2v_eval.generators.base import GeneratorOptions
from t2v_eval.generators.open_models.machine import Placement
from tests.openmodels.samples import SMALL, long_prompt

WAN, VCHITECT = "wan-2.1-1.3b", "vchitect-2.0"
TRANSFORMER = "transformer/diffusion_pytorch_model.safetensors"


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        (WAN, {"stepz": 3}, "Did you mean 'steps'?"),
        (WAN, {"guidance_scale2": 3}, "Did you mean 'guidance_scale_2'?"),
        (WAN, {"prompt": "x"}, "Unknown --set key 'prompt'"),
        (WAN, {"steps": "many"}, "--set steps: Input should be a valid integer"),
        (WAN, {"steps": 0}, "greater than 0"),
        (WAN, {"steps": None}, "--set steps needs a value"),
        (WAN, {"steps": True}, "--set steps needs a number"),
        (WAN, {"num_frames": 5}, "name the same setting"),
        (WAN, {"frames": 80}, "Use 77 or 81."),
        (WAN, {"width": 100}, "Use 96 or 112."),
        (WAN, {"guidance_scale_2": "high"}, "--set guidance_scale_2=high"),
        (WAN, {"lora_scale": 2}, "without --set lora"),
        (WAN, {"lora": "absent.safetensors"}, "is not a file"),
        (WAN, {"revision": "v2"}, "is a folder"),
        ("ltx-2", {"cache": 0.1}, "no step cache"),
    ],
)
def test_bad_settings_fail_before_anything_loads(create, name, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        create(name, **settings)


def test_what_the_pipeline_rejects_is_an_input_error(create, make):
    with pytest.raises(InputError, match=r"WanPipeline rejects the settings: .*boundary_ratio"):
        make(create(WAN, guidance_scale_2=3))


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        (WAN, {"flow_shift": 2}),
        (WAN, {"negative_prompt": "the man frowns"}),
        ("cogvideox-5b", {"scheduler": "CogVideoXDDIMScheduler"}),
        (WAN, {"cache": 0.99}),
        (WAN, {"quantize": "fp8"}),
        (VCHITECT, {"flow_shift": 8}),
        (VCHITECT, {"cache": 0.99}),
        (VCHITECT, {"quantize": "fp8"}),
        (VCHITECT, {"negative_prompt": "the man frowns"}),
        ("wan-2.2-a14b", {"guidance_scale_2": 9}),
        ("hunyuanvideo-1.5", {"guidance": 2}),
    ],
)
def test_what_changes_the_picture_is_recorded(create, make, name, setting):
    small = {"steps": 4, "frames": 1 if name == VCHITECT else 5}
    plain, changed = create(name, **small), create(name, **small, **setting)
    text = long_prompt(40).text  # HunyuanVideo drops a fixed count of tokens, more than its template has here
    assert make(plain, text) != make(changed, text) == make(changed, text)
    assert changed.info.settings == plain.info.settings | setting != plain.info.settings


@pytest.mark.parametrize("name", [WAN, VCHITECT])
@pytest.mark.parametrize("offload", ["model", "sequential"])
def test_offloading_changes_nothing(create, make, monkeypatch, name, offload):
    """With the CPU standing in for the GPU. PyTorch copies a tensor that is sent to "cpu:0", which breaks the hooks."""
    monkeypatch.setattr("accelerate.utils.modeling.normalize_device", lambda device: str(device).removesuffix(":0"))
    plain, offloaded = create(name), create(name, offload=offload, device="cpu")
    offloaded._placements = [Placement(offload, tiling=False)]
    assert (make(plain), plain.info) == (make(offloaded), offloaded.info)
    assert hasattr(offloaded._pipeline.transformer, "_hf_hook")


def write_lora(generator, make, file):
    make(generator)
    transformer = generator._pipeline.transformer
    torch.manual_seed(0)
    transformer.add_adapter(LoraConfig(r=2, lora_alpha=2, target_modules=["to_q", "to_v"], init_lora_weights=False))
    save_file({f"transformer.{key}": it for key, it in get_peft_model_state_dict(transformer).items()}, file)
    return str(file)


@pytest.mark.parametrize(("name", "key"), [(WAN, "lora"), (VCHITECT, "lora"), ("wan-2.2-a14b", "lora_2")])
def test_lora(create, make, tmp_path, name, key):
    lora = {key: write_lora(create(name), make, tmp_path / "style.safetensors")}
    plain = make(create(name, steps=4))
    assert make(create(name, steps=4, **lora)) != plain
    assert make(create(name, steps=4, lora_scale=0, **lora)) == plain
    moved = {key: str(shutil.copy(lora[key], tmp_path / "renamed.safetensors"))}
    assert create(name, **lora).info == create(name, **moved).info != create(name).info


@pytest.mark.parametrize("name", [WAN, VCHITECT])
@pytest.mark.parametrize("prefix", ["unet", "transformer"])
def test_a_lora_for_another_model_is_not_passed_over(create, make, tmp_path, name, prefix):
    save_file({f"{prefix}.x.lora_{side}.weight": torch.ones(2, 2) for side in "AB"}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="LoRA"):
        make(create(name, lora=str(tmp_path / "other.safetensors")))


def change_tensors(file, change):
    tensors = load_file(file)
    change(tensors)
    save_file({key: tensor.clone() for key, tensor in tensors.items()}, file.with_name("new"), {"format": "pt"})
    file.with_name("new").replace(file)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "model_index.json").unlink(), "has no model_index.json"),
        (lambda folder: (folder / "model_index.json").write_text("[]"), "not a JSON object"),
        (lambda folder: (folder / "model_index.json").write_text('{"_class_name": "X"}'), "holds a X"),
        (lambda folder: shutil.rmtree(folder / "vae"), "no weights in vae/"),
        (lambda folder: shutil.rmtree(folder / "tokenizer"), "nothing in tokenizer/"),
        (lambda folder: (folder / TRANSFORMER).write_text("version 1"), "Git LFS pointer"),
        (lambda folder: change_tensors(folder / TRANSFORMER, dict.popitem), "1 missing tensors"),
        (lambda folder: change_tensors(folder / "text_encoder/model.safetensors", dict.popitem), "missing tensors"),
    ],
)
def test_a_damaged_checkpoint_is_named(generate, checkpoint, tmp_path, damage, message):
    folder = shutil.copytree(checkpoint(WAN), tmp_path / "weights")
    damage(folder)
    result = generate(WAN, "--checkpoint", folder, **SMALL)
    assert result.exit_code == 2
    assert message in " ".join(result.output.split())


def test_sharded_weights_of_a_variant(create, checkpoint, make, tmp_path):
    plain = create(WAN)
    make(plain)
    plain._pipeline.transformer.save_pretrained(tmp_path / "transformer", variant="big", max_shard_size="20KB")
    folder = shutil.copytree(checkpoint(WAN), tmp_path / "weights", ignore=shutil.ignore_patterns("transformer"))
    shards = sorted((tmp_path / "transformer").rename(folder / "transformer").glob("*.safetensors"))
    make(sharded := open_models.create(WAN, GeneratorOptions(folder, SMALL)))
    # The clips may differ: shards lie at other alignments in memory, which changes the rounding on some processors.
    loaded, expected = (generator._pipeline.transformer.state_dict() for generator in (sharded, plain))
    torch.testing.assert_close(loaded, expected, rtol=0, atol=0)
    shards[1].unlink()
    with pytest.raises(InputError, match=f"lacks transformer/{shards[1].name}"):
        open_models.create(WAN, GeneratorOptions(folder, SMALL)).check()


def test_nan_frames_fail_instead_of_making_a_black_video(checkpoint, make, tmp_path):
    folder = shutil.copytree(checkpoint(VCHITECT), tmp_path / "weights")
    change_tensors(folder / TRANSFORMER, lambda tensors: tensors["proj_out.bias"].fill_(torch.nan))
    with pytest.raises(ItemError, match="NaN"):
        make(open_models.create(VCHITECT, GeneratorOptions(folder, SMALL)))
