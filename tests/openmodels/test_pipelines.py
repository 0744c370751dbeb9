"""Where diffusers' pipelines do something other than what their settings say."""

import json
import re
import shlex
import shutil

import accelerate
import pytest

from t2v_eval import InputError
from t2v_eval.generators.open_models import preparing
from t2v_eval.generators.open_models.machine import Placement
from t2v_eval.generators.open_models.presets import load_presets
from tests.openmodels.samples import SMALL


def test_easyanimate_runs_with_sequential_offload(create, make, monkeypatch):
    whole, place, offload = make(create("easyanimate-5.1")), preparing.place, accelerate.cpu_offload
    # The CPU stands in for a card. diffusers numbers it "cpu:0", which accelerate cannot move a parameter to.
    monkeypatch.setattr(accelerate, "cpu_offload", lambda model, _, **options: offload(model, "cpu", **options))
    monkeypatch.setattr(preparing, "place", lambda pipeline, *_: place(pipeline, "cpu", Placement("sequential", False)))
    assert make(create("easyanimate-5.1")) == whole


def passes_per_step(generator, make):
    make(generator)
    passes = []
    generator._pipeline.transformer.register_forward_hook(lambda _, __, output: passes.append(len(output[0])))
    make(generator)
    return sum(passes) / SMALL["steps"]


def test_ltx_2_gets_its_own_sampling_and_every_default_is_recorded(create, make):
    generator = create("ltx-2")
    assert passes_per_step(generator, make) == 2
    assert generator.info.settings.items() >= {"use_cross_timestep": False, "decode_timestep": 0}.items()


def test_a_run_under_the_pipelines_own_defaults_goes_on_with_the_settings_shown(
    generate, checkpoint, create, make, tmp_path
):
    weights = ("--checkpoint", checkpoint("ltx-2"))
    pinned = generate("ltx-2", *weights, **SMALL)
    manifest = json.loads((tmp_path / "run/manifest.json").read_text())
    ours = {*type(create("ltx-2")._settings).model_fields, "pipeline", "weights"}
    manifest["generator"]["settings"] = {k: v for k, v in manifest["generator"]["settings"].items() if k in ours}
    (tmp_path / "run/manifest.json").write_text(json.dumps(manifest))
    pinned.run.locate(pinned.videos[0]).unlink()
    refused = generate("ltx-2", *weights, **SMALL)
    assert refused.exit_code == 2
    advice = shlex.split(re.search(r"give (--set .*?)(, and leave|$)", refused.stderr, re.MULTILINE)[1])
    for unset in re.findall(r"(\w+)=None, not", refused.stderr):
        advice += ["--set", f"{unset}=null"]
    again = generate("ltx-2", *weights, *advice, **SMALL)
    assert (again.exit_code, again.videos[0].sha256 != pinned.videos[0].sha256) == (0, True)


def test_a_shift_that_the_scheduler_ignores_is_refused(generate, checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint("ltx-video"), tmp_path / "dynamic")
    file = folder / "scheduler/scheduler_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"use_dynamic_shifting": True}))
    assert "flow_shift does nothing" in generate("ltx-video", "--checkpoint", folder, flow_shift=7, **SMALL).output


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("hunyuanvideo", {"negative_prompt": "box"}),
        ("hunyuanvideo", {"true_cfg_scale": 4}),
        ("wan-2.1-1.3b", {"negative_prompt": "box", "guidance": 1}),
    ],
)
def test_a_negative_prompt_that_would_do_nothing_is_refused(create, name, settings):
    with pytest.raises(InputError, match="does nothing"):
        create(name, **settings)
    create("hunyuanvideo", negative_prompt="box", true_cfg_scale=4)


@pytest.mark.parametrize("name", ["wan-2.2-5b", "cogvideox-5b", "ltx-video"])
def test_a_run_without_the_authors_settings_goes_on_with_the_options_shown(name, generate, checkpoint, tmp_path):
    weights = ("--checkpoint", checkpoint(name))
    authors = generate(name, *weights, **SMALL)
    manifest = json.loads((tmp_path / "run/manifest.json").read_text())
    for key in ("negative_prompt", "flow_shift", "scheduler", "chain", "use_dynamic_cfg"):
        manifest["generator"]["settings"].pop(key, None)
    (tmp_path / "run/manifest.json").write_text(json.dumps(manifest))
    authors.run.locate(authors.videos[0]).unlink()
    refused = generate(name, *weights, **SMALL)
    advice = shlex.split(re.search(r"give (--set .*)$", refused.stderr, re.MULTILINE)[1])
    again = generate(name, *weights, *advice, **SMALL)
    assert (refused.exit_code, again.exit_code) == (2, 0)
    assert again.videos[0].sha256 != authors.videos[0].sha256


def test_every_preset_names_the_source_of_its_settings():
    assert all(preset.source for preset in load_presets().values())
