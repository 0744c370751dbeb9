"""Tone-maps PQ and HLG pictures to sRGB, by ITU-R BT.2100 and with BT.2408's white of 203 cd/m²."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

PQ, HLG, BT2020 = 16, 18, 9  # as H.273 numbers them
WHITE_NITS, HLG_PEAK_NITS = 203, 1000
KNEE = 0.75  # of white. Darker colours stay as they are; all brighter ones share the rest of the range

_TO_709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32)
_LUMINANCE = np.array([0.2627, 0.678, 0.0593], np.float32)


def tone_mapped(pixels: NDArray[np.uint16], transfer: int, primaries: int) -> NDArray[np.uint8]:
    """Convert 16-bit HDR pixels to 8-bit sRGB. `transfer` and `primaries` are H.273 codes."""
    light = _linear_light_table(transfer)[pixels]
    if transfer == HLG:  # it stores the light of the scene, which a display raises to a gamma of 1.2
        light *= (light @ _LUMINANCE)[..., None] ** 0.2
    light *= (HLG_PEAK_NITS if transfer == HLG else 10_000) / WHITE_NITS
    if primaries in (BT2020, 2):  # 2 is unstated
        light = np.maximum(light @ _TO_709.T, 0)
    peak = np.maximum(light.max(axis=-1, keepdims=True), KNEE)  # scaling all three alike keeps the hue
    light *= (KNEE + (1 - KNEE) * (peak - KNEE) / (peak + 1 - 2 * KNEE)) / peak
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(encoded * 255 + 0.5, np.uint8)


@cache
def _linear_light_table(transfer: int) -> NDArray[np.float32]:
    """Return a lookup table from each 16-bit PQ or HLG code to linear light, from 0 to 1."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == HLG:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        root = signal ** (1 / 78.84375)
        light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return np.asarray(light, np.float32)
