"""Tells a blurred, faded or overexposed picture from a sound one of the same thing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import laplace

_SIDE, _OUTLINE = 48, 8
_WHITE = 245
# Against the sound picture.
_LEAST_SHARPNESS, _LEAST_CONTRAST, _MOST_WHITE = 0.6, 0.5, 0.15
_ALIKE = 0.7  # the correlation of two outlines


class Quality(NamedTuple):
    sharpness: float  # fine detail, for its contrast
    contrast: float
    white: float  # the share that is burnt out
    outline: NDArray[np.float64]  # a standardised thumbnail, which blur and fading hardly change

    @classmethod
    def of(cls, image: Image.Image) -> "Quality":
        grey = image.convert("L")
        pixels = np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.LANCZOS), float)
        outline = np.asarray(grey.resize((_OUTLINE, _OUTLINE), Image.Resampling.BOX), float)
        return cls(
            sharpness=float(np.abs(laplace(pixels)).mean() / (pixels.std() + 1)),
            contrast=float(pixels.std()),
            white=float((pixels >= _WHITE).mean()),
            outline=(outline - outline.mean()) / (outline.std() + 1e-6),
        )

    def is_worse_than(self, other: "Quality") -> bool:
        return (
            self.sharpness < _LEAST_SHARPNESS * other.sharpness
            or self.contrast < _LEAST_CONTRAST * other.contrast
            or self.white > other.white + _MOST_WHITE
        )

    def is_flawed_copy_of(self, other: "Quality") -> bool:
        """Whether the other shows much the same, and better. Another face may differ in sharpness for good reason."""
        is_alike = float((self.outline * other.outline).mean()) > _ALIKE or self.white > 2 * _MOST_WHITE
        return is_alike and self.is_worse_than(other) and not (other.white > self.white + _MOST_WHITE)
