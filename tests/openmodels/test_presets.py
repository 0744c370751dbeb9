"""Each preset through its real pipeline class, from the command line to a file that plays."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from t2v_eval.generators import open_models
from t2v_eval.generators.open_models.presets import load_presets
from t2v_eval.generators.open_models.settings import PipelineSettings, check_shape
from t2v_eval.video.reader import Video
from tests.openmodels.samples import BOX, LEAVING, SMALL, TWO_SHOTS


@pytest.mark.parametrize("name", load_presets())
def test_preset_makes_a_playable_video(generate, checkpoint, name):
    preset = load_presets()[name]
    check_shape(PipelineSettings(**preset.defaults), preset)
    frames = 7 if name == "mochi-1" else 9
    result = generate(name, "--checkpoint", checkpoint(name), **SMALL | {"frames": frames})
    assert result.exit_code == 0, result.output
    (record,) = result.videos
    video = Video(result.run.locate(record))
    assert (video.info.width, video.info.height, video.info.frames) == (64, 32, frames)
    assert video.info.fps == pytest.approx(preset.defaults["fps"])
    assert np.asarray(next(video.frames()).image).std() > 1
    assert record.clips[0].sent == BOX.text


@pytest.mark.parametrize("name", ["vchitect-2.0", "wan-2.1-1.3b", "hunyuanvideo", "ltx-2"])
def test_runs_in_the_precision_of_a_gpu(create, make, name):
    generator = create(name, dtype="bfloat16")
    assert make(generator) != make(create(name))
    assert generator._pipeline.transformer.dtype == torch.bfloat16
    assert generator._pipeline.vae.dtype == {"hunyuanvideo": torch.float16, "ltx-2": torch.bfloat16}.get(
        name, torch.float32
    )


@pytest.mark.parametrize("name", ["vchitect-2.0", "cogvideox-5b"])
def test_a_video_depends_on_its_seed_and_not_on_its_order(generate, checkpoint, name):
    weights = ("--checkpoint", checkpoint(name))
    together = generate(name, *weights, "--seeds", "0,1", prompts=(LEAVING, BOX), **SMALL).videos
    (alone,) = generate(name, *weights, "--seeds", "1", out="alone", **SMALL).videos
    assert len({record.sha256 for record in together}) == 4
    assert [record.sha256 for record in together if (record.id, record.seed) == ("box", 1)] == [alone.sha256]


def test_shots_are_made_apart_and_joined(generate, checkpoint):
    (record,) = generate("ltx-video", "--checkpoint", checkpoint("ltx-video"), prompts=[TWO_SHOTS], **SMALL).videos
    assert [clip.sent for clip in record.clips] == [BOX.text, LEAVING.text]
    assert record.info.frames == 18


@pytest.mark.parametrize(("name", "fps"), [("cogvideox-5b", 8), ("wan-2.1-1.3b", 16), ("vchitect-2.0", 8)])
def test_a_folder_takes_the_defaults_of_its_kind(generate, checkpoint, name, fps):
    assert generate(checkpoint(name), **SMALL).videos[0].info.fps == fps


def test_a_pipeline_without_a_preset(generate, checkpoint):
    result = generate(checkpoint("latte"), clean_caption="false", fps=4, **SMALL | {"frames": 4})
    assert (result.videos[0].info.frames, result.videos[0].info.fps) == (4, 4)
    assert result.run.manifest.generator.settings["clean_caption"] is False


def test_a_run_goes_on_with_moved_weights_but_not_with_others(generate, checkpoint, tmp_path):
    name = "ltx-video"
    assert generate(name, "--checkpoint", checkpoint(name), **SMALL).exit_code == 0
    moved = shutil.copytree(checkpoint(name), tmp_path / "moved")
    result = generate(name, "--checkpoint", moved, "--seeds", "1", device="cpu", offload="model", **SMALL)
    assert [record.status for record in result.videos] == ["ready", "ready"]
    assert "guidance=3.0, not 4.0" in generate(name, "--checkpoint", moved, guidance=4, **SMALL).output

    file = moved / "transformer" / "diffusion_pytorch_model.safetensors"
    file.write_bytes(file.read_bytes()[:-4] + b"\0\0\0\1")
    result = generate(name, "--checkpoint", moved, **SMALL)
    assert result.exit_code == 2
    assert "weights=" in result.output


def test_the_checkpoints_folder_is_found(generate, checkpoint, tmp_path, monkeypatch):
    shutil.copytree(checkpoint("ltx-video"), tmp_path / "checkpoints" / "ltx-video")
    monkeypatch.chdir(tmp_path)
    assert generate("ltx-video", **SMALL).videos[0].status == "ready"


def test_listing_imports_nothing_heavy():
    code = (
        "import sys; from t2v_eval.generators import open_models as m; m.listings(); m.accepts('x');"
        "sys.exit(' '.join({'torch', 'numpy', 'av', 'httpx', 'huggingface_hub'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert [listing.name for listing in open_models.listings()] == list(load_presets())
    assert not open_models.accepts("wan")
