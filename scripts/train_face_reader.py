"""Trains the face reader's network: the first three stages of an ImageNet ResNet-18, fitted to FER+'s vote shares.

    python -m scripts.train_face_reader FERPLUS_DIR --out DIR [--minutes N]

It takes about 20 minutes on one core with bfloat16, and writes DIR/network.onnx. After `--minutes` it stops with exit
status 1, and the same command goes on from there. Every step has its own seed, so stopping does not change the result.
"""

import argparse
import math
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torch.nn import functional

from scripts.ferplus import COLUMNS, Faces, read_ferplus
from t2v_eval.judges.face_reader.network import SIDE
from t2v_eval.utils.files import replacing

BACKBONE = "resnet18.a1_in1k"
SEED, BATCH, STEPS, DECAY = 0, 64, 5200, 0.05
RATES = {-1: 0, 100: 2e-3, STEPS: 0}  # by step, with straight lines between
SMALL_SIDE, SMALL_STEPS = 64, 4400  # most steps see smaller pictures, which cost less
BALANCE = 0.5  # a class is drawn in proportion to its size to this power


def create_network() -> Any:
    network: Any = timm.create_model(BACKBONE, pretrained=True, in_chans=1)
    network.layer4, network.fc = torch.nn.Identity(), torch.nn.Linear(256, len(COLUMNS))
    for frozen in (network.conv1, network.bn1):  # edge filters need no training, and cost a third of the time
        frozen.requires_grad_(False)
    return network.to(memory_format=torch.channels_last)


def augment(images: torch.Tensor, side: int) -> torch.Tensor:
    """Faces as in video: small, off centre, tilted, turned, blurred, unevenly lit, noisy and partly hidden."""
    count = len(images)

    def between(low: float, high: float, chance: float = 1) -> torch.Tensor:
        return torch.empty(count, 1, 1, 1).uniform_(low, high) * (torch.rand(count, 1, 1, 1) < chance)

    halved = functional.interpolate(functional.avg_pool2d(images, 2), scale_factor=2, mode="bicubic")
    images = images.lerp(halved, between(1, 1, 0.12))
    blurred = functional.avg_pool2d(images, 3, 1, 1, count_include_pad=False)
    images = images.lerp(blurred, between(-0.7, 1, 0.5)) + between(0, 0.03, 0.3) * torch.randn_like(images)
    images = images.clamp(1e-3, 1) ** between(-0.5, 0.5).exp()

    y, x = torch.meshgrid(*[torch.linspace(-1, 1, side)] * 2, indexing="ij")
    turned = x * (1 + between(-0.1, 0.1)) + between(-0.15, 0.15, 0.5) * (1 - x * x)  # the nose moves, the ears stay
    turned = turned * between(-1, 1).sign()
    angle, zoom = between(-0.25, 0.25), between(0.8, 1.1)
    across = zoom * (turned * angle.cos() - y * angle.sin()) + between(-0.1, 0.1)
    down = zoom * (turned * angle.sin() + y * angle.cos()) + between(-0.1, 0.1)
    images = functional.grid_sample(images, torch.stack([across, down], -1)[:, 0], "bilinear", "border", False)

    images = images * (1 + between(-0.35, 0.35, 0.5) * x + between(-0.25, 0.25, 0.5) * y)
    hidden = ((x - between(-1, 1)).abs() < between(0.1, 0.35, 0.25)) & ((y - between(-1, 1)).abs() < between(0.1, 0.35))
    return standardised(torch.where(hidden, between(0, 1), images))


def standardised(images: torch.Tensor) -> torch.Tensor:
    spread, mean = torch.std_mean(images, (1, 2, 3), keepdim=True)
    return (images - mean) / (spread + 0.01)


def train(faces: Faces, checkpoint: Path, minutes: float) -> Any | None:
    """The trained network, or None if time ran out."""
    deadline = time.monotonic() + 60 * minutes
    torch.manual_seed(SEED)
    network, step = create_network(), 0
    optimiser = torch.optim.AdamW(
        [one for one in network.parameters() if one.requires_grad], weight_decay=DECAY, fused=True
    )
    if checkpoint.exists():
        weights, moments, step = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)

    usable = faces.votes.sum(axis=1) > 0.5
    images, votes = torch.tensor(faces.images[usable])[:, None], torch.tensor(faces.votes[usable]).float()
    shares = votes / votes.sum(dim=1, keepdim=True)
    chances = shares @ shares.mean(dim=0) ** (BALANCE - 1)
    losses = []
    while step < STEPS and time.monotonic() < deadline:
        torch.manual_seed(SEED * STEPS + step)
        drawn = torch.multinomial(chances, BATCH)
        batch = augment(images[drawn] / 255, SMALL_SIDE if step < SMALL_STEPS else SIDE)
        optimiser.param_groups[0]["lr"] = float(np.interp(step, list(RATES), list(RATES.values())))
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(batch.contiguous(memory_format=torch.channels_last))
        (loss := functional.cross_entropy(logits.float(), shares[drawn])).backward()
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if (step := step + 1) % 100 == 0:
            print(f"step {step} of {STEPS}: loss {np.mean(losses[-100:]):.3f}, {time.process_time():.0f} s", flush=True)
    with replacing(checkpoint) as draft:
        torch.save((network.state_dict(), optimiser.state_dict(), step), draft)
    return network.eval() if step == STEPS else None


def export(network: Any, file: Path) -> None:
    """Write ONNX, with the weights in half precision and the arithmetic in single."""
    import onnx

    example = (torch.zeros(1, 1, SIDE, SIDE),)
    torch.onnx.export(network, example, file, input_names=["face"], opset_version=13, dynamo=False)
    model = onnx.load(file)
    for tensor in model.graph.initializer:
        name, values = tensor.name, onnx.numpy_helper.to_array(tensor)
        tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
        model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ferplus", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=math.inf)
    options = parser.parse_args()
    network = train(read_ferplus(options.ferplus, "train"), options.out / "checkpoint.pt", options.minutes)
    if network is None:
        sys.exit("Stopped early. The same command goes on.")
    export(network, options.out / "network.onnx")


if __name__ == "__main__":
    main()
