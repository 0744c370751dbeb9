"""Tells whether a picture is blurred, faded or overexposed, compared with a good one of the same thing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import laplace

_MEASURED_SIDE, _OUTLINE_SIDE = 48, 8
_WHITE_LEVEL = 245
# Relative to the good picture.
_LEAST_SHARPNESS, _LEAST_CONTRAST, _MOST_WHITE = 0.6, 0.5, 0.15
_LEAST_OUTLINE_CORRELATION = 0.7  # for two pictures to show the same thing


class Quality(NamedTuple):
    """Measures of a picture's sharpness, contrast and exposure."""

    sharpness: float  # fine detail, for its contrast
    contrast: float
    white: float  # the share that is burnt out
    outline: NDArray[np.float64]  # a standardised thumbnail, which blur and fading hardly change

    @classmethod
    def of(cls, image: Image.Image) -> "Quality":
        """Measure an image."""
        grey = image.convert("L")
        pixels = np.asarray(grey.resize((_MEASURED_SIDE, _MEASURED_SIDE), Image.Resampling.LANCZOS), float)
        outline = np.asarray(grey.resize((_OUTLINE_SIDE, _OUTLINE_SIDE), Image.Resampling.BOX), float)
        return cls(
            sharpness=float(np.abs(laplace(pixels)).mean() / (pixels.std() + 1)),
            contrast=float(pixels.std()),
            white=float((pixels >= _WHITE_LEVEL).mean()),
            outline=(outline - outline.mean()) / (outline.std() + 1e-6),
        )

    def is_worse_than(self, other: "Quality") -> bool:
        """Whether this picture is much more blurred, faded or overexposed than the other."""
        return (
            self.sharpness < _LEAST_SHARPNESS * other.sharpness
            or self.contrast < _LEAST_CONTRAST * other.contrast
            or self.white > other.white + _MOST_WHITE
        )

    def is_flawed_copy_of(self, other: "Quality") -> bool:
        """Whether this shows much the same as the other picture, but clearly worse.

        They must be alike, since a different face may differ in sharpness for good reason.
        """
        is_alike = (
            float((self.outline * other.outline).mean()) > _LEAST_OUTLINE_CORRELATION or self.white > 2 * _MOST_WHITE
        )
        return is_alike and self.is_worse_than(other) and not (other.white > self.white + _MOST_WHITE)
