"""Placement is decided for described machines, since these tests have no GPU."""

import pytest
import torch
from diffusers import AutoencoderKLWan

from t2v_eval.errors import InputError
from t2v_eval.generators import open_models
from t2v_eval.generators.base import GeneratorOptions
from t2v_eval.generators.open_models import machine
from t2v_eval.generators.open_models.checkpoint import Checkpoint
from t2v_eval.generators.open_models.machine import GB, Machine
from t2v_eval.generators.open_models.presets import load_presets
from t2v_eval.utils import hub
from tests.openmodels.samples import BOX, LEAVING, SMALL

WAN = "wan-2.1-1.3b"


@pytest.fixture
def published(monkeypatch):
    """A preset's full-size job on a described machine, with nothing fetched."""

    def on(described, name, **settings):
        config = {"_class_name": load_presets()[name].pipeline, "pos_embed_max_size": 192}
        monkeypatch.setattr(hub, "revision", lambda *_: "commit")
        monkeypatch.setattr(Checkpoint, "config", lambda *_: config)
        monkeypatch.setattr(machine, "this_machine", lambda device: described)
        return open_models.create(name, GeneratorOptions(settings=settings))

    return on


def gpu(gigabytes, ram=128, **more):
    return Machine("cuda", gigabytes * GB, ram * GB, **more)


@pytest.mark.parametrize(
    ("name", "gigabytes", "placement"),
    [
        ("vchitect-2.0", 23, "offload=none, tiling=false"),
        ("vchitect-2.0", 11, "offload=model, tiling=false"),
        (WAN, 80, "offload=none, tiling=false"),
        (WAN, 23, "offload=none, tiling=true"),
        (WAN, 15, "offload=model, tiling=true"),
        ("wan-2.1-14b", 23, "offload=sequential, tiling=true"),
    ],
)
def test_placement_follows_the_free_memory(published, name, gigabytes, placement):
    generator = published(gpu(gigabytes), name)
    generator.check()
    assert str(generator._placements[0]) == placement


@pytest.mark.parametrize(
    ("described", "name", "reason"),
    [
        (Machine("cpu", 64 * GB, 64 * GB, cores=8), "vchitect-2.0", "finds no GPU"),
        (gpu(8), "hunyuanvideo", "8 GB are free"),
        (gpu(23, ram=16), "wan-2.2-a14b", "through main memory"),
    ],
)
def test_a_job_too_large_is_refused_with_an_alternative(published, described, name, reason):
    with pytest.raises(InputError, match=f"{reason}.*--model animatic"):
        published(described, name).check()
    published(described, name, force=True).check()


def test_the_machine_is_not_part_of_the_settings(published):
    old, new = published(gpu(32, bfloat16=False), WAN), published(gpu(80), WAN)
    assert old.info == new.info
    assert published(gpu(32, bfloat16=False), WAN)._dtype("transformer") == torch.float32
    assert published(gpu(80), WAN)._dtype("transformer") == torch.bfloat16


def test_an_absent_device_is_named(create):
    with pytest.raises(InputError, match="device=cuda:99"):
        create(WAN, device="cuda:99").check()


def test_out_of_memory_moves_to_a_leaner_placement(generate, checkpoint, monkeypatch):
    decode = AutoencoderKLWan.decode

    def greedy(vae, *arguments, **options):
        if not vae.use_tiling:
            torch.empty(2**60, dtype=torch.uint8)
        return decode(vae, *arguments, **options)

    monkeypatch.setattr(AutoencoderKLWan, "decode", greedy)
    (record,) = generate(WAN, "--checkpoint", checkpoint(WAN), **SMALL).videos
    assert (record.status, record.clips[0].details["tiling"]) == ("ready", True)


def test_out_of_memory_fails_one_video_and_the_same_command_retries_it(generate, checkpoint, monkeypatch):
    decode, errors = AutoencoderKLWan.decode, [torch.OutOfMemoryError("CUDA out of memory.") for _ in range(2)]

    def failing(*arguments, **options):
        if errors:
            raise errors.pop()
        return decode(*arguments, **options)

    monkeypatch.setattr(AutoencoderKLWan, "decode", failing)
    command = (WAN, "--checkpoint", checkpoint(WAN))
    result = generate(*command, prompts=[BOX, LEAVING], **SMALL)
    assert (result.exit_code, [record.status for record in result.videos]) == (1, ["failed", "ready"])
    assert "make smaller videos" in result.videos[0].reason
    assert generate(*command, prompts=[BOX, LEAVING], **SMALL).exit_code == 0


@pytest.mark.parametrize("name", ["vchitect-2.0", "wan-2.2-a14b"])
def test_a_large_card_does_not_make_up_for_too_little_main_memory(published, name):
    with pytest.raises(InputError, match="pass through main memory"):
        published(gpu(141, ram=4), name).check()


@pytest.mark.parametrize(
    ("card", "offload"), [(gpu(16, bfloat16=False), "sequential"), (gpu(8), "sequential"), (gpu(12), "none")]
)
def test_vchitect_fits_small_cards(published, card, offload):
    generator = published(card, "vchitect-2.0")
    generator.check()
    assert generator._placements[0].offload == offload
