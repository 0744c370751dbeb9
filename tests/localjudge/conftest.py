import functools

import numpy as np
import pytest
from PIL import Image

from t2v_eval.judges.base import JudgeOptions
from t2v_eval.judges.local import create
from t2v_eval.video.frame import Frame


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    pytest.importorskip("transformers")
    from tests.localjudge import tiny

    return functools.cache(lambda architecture: tiny.save(architecture, tmp_path_factory.mktemp(architecture)))


@pytest.fixture
def tiny_judge(tiny_folder):
    def build(architecture="smolvlm", **settings):
        options = JudgeOptions(settings={"device": "cpu", "dtype": "float32", "proof": False} | settings)
        return create(f"hf:{tiny_folder(architecture)}", options)

    return build


@pytest.fixture
def frames():
    random = np.random.default_rng(0)
    sizes = [(48, 80, 3), (48, 80, 3), (64, 32, 3)]
    images = [Image.fromarray(random.integers(0, 256, size, dtype=np.uint8)) for size in sizes]
    return [Frame(image, time) for image, time in zip(images, (0.0, 0.125, 7.5), strict=True)]
