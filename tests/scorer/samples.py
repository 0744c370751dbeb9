import av
import numpy as np
from PIL import Image

import t2v_eval

TINY = {"device": "cpu", "dtype": "float32", "face_detector": "cascade"}
STORY = ["A woman opens a box", "The woman sits down"]
LIGHTS = [t2v_eval.Event(text="The lamp comes on", before="the lamp is dark", after="the lamp is bright")]


def clip(seed=0, frames=9, size=(64, 48)):
    """Smooth colours that change from frame to frame, as uint8 of time x height x width x 3."""
    coarse = np.random.default_rng(seed).integers(0, 256, (frames, 6, 8, 3), np.uint8)
    return np.stack([Image.fromarray(one).resize(size, Image.Resampling.BICUBIC) for one in coarse])


def fade(first=20, last=230):
    return np.linspace(first, last, 8).astype(np.uint8).reshape(-1, 1, 1, 1) * np.ones((1, 32, 48, 3), np.uint8)


def write_lossless(path, frames, fps=8):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", rate=fps)
        stream.height, stream.width, stream.pix_fmt = *frames.shape[1:3], "bgr0"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode(None))
    return path


def forms(frames, folder):
    """The same frames in every form, each with the arguments that it needs."""
    import torch

    images, floats = [Image.fromarray(frame) for frame in frames], frames.astype(np.float32) / 255
    (folder / "frames").mkdir()
    for number, image in enumerate(images):
        image.save(folder / "frames" / f"{number}.png", compress_level=0)
    tensor = torch.from_numpy(floats).permute(0, 3, 1, 2).contiguous()
    return {
        "file": (write_lossless(folder / "clip.mkv", frames), {}),
        "folder": (str(folder / "frames"), {}),
        "pil": (images, {}),
        "uint8": (frames, {}),
        "float": (floats, {}),
        "list of arrays": (list(floats), {}),
        "tensor": (tensor.clone().requires_grad_(), {}),
        "batch of one, in float16": (tensor[None].half(), {}),
        "as a VAE decodes": (tensor.transpose(0, 1) * 2 - 1, {"value_range": (-1, 1)}),
    }


def numbers(events):
    return [value for one in events for value in (one.p, one.done, one.start, one.end)]


class LightMeter(t2v_eval.Judge):
    """Says whether a picture is bright or dark."""

    def __init__(self, gain=1.0):
        self.gain, self.asked = gain, 0

    def choose(self, frames, choices, transcript):
        self.asked += 1
        light = min(1.0, self.gain * float(np.mean([np.asarray(frame.image).mean() for frame in frames])) / 255)
        yes = [1 - light if "dark" in choice.text else light for choice in choices]
        return [
            (p, 1 - p) if len(one.options) == 2 else (1 / len(one.options),) * len(one.options)
            for p, one in zip(yes, choices, strict=True)
        ]
