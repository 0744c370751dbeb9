"""The --judge-set settings of a local judge."""

from typing import Literal

from pydantic import Field

from t2v_eval.core.record import Record


class LocalSettings(Record):
    """Of these, `dtype` and `max_output_tokens` are recorded in the instrument."""

    device: str | None = None
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    share: bool = True  # off: one full forward pass per question
    batch: int = Field(16, ge=1)  # questions or images per forward pass
    max_output_tokens: int = Field(512, ge=1)  # of a written reply. The default grows for long ones.
    proof: bool = True
    force: bool = False  # load it even if it seems too large
