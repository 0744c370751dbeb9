"""What a judge can do and how it is best asked. The values are in profiles.toml."""

import tomllib
from importlib.resources import files
from typing import Literal

from t2v_eval.core.record import Record


class JudgeProfile(Record):
    """A judge's abilities and biases, from which checks decide how to ask it."""

    exact: bool = True  # gives every option's probability, not just its answer
    writes: bool = True
    video: bool = True  # takes several frames, in order
    video_frames: int = 0  # the most that it takes as one video input; 0 if it takes pictures only
    paid: bool = False  # a request to a server, which has a cost
    captions: bool = False  # matches options to pictures, and does not read the question
    leans: bool = False  # favours an answer whatever it sees, so only differences between frames tell
    may_blur_faces: bool = False

    protocol: Literal["choices", "written"] = "choices"
    # Fitted to one model, in log odds, for the protocol `choices`.
    least_change: float = 0  # that counts as a change of state
    rise_weight: float = 0  # of how much more a later frame shows an event than the first does
    yes_bias: float = 0  # taken from the evidence for every event

    face_reader: Literal["trained", "judge"] = "judge"
    face_method: Literal["choice", "contrast"] = "choice"  # contrast also asks yes or no about each emotion and person
    identity_by: Literal["clip", "judge"] = "clip"
    option_order: Literal["both", "shuffled"] = "both"
    pictures_per_request: int = 1
    pairwise_frames: int = 4


_DATA = tomllib.loads((files(__package__) / "profiles.toml").read_text(encoding="utf-8"))
PROFILES = {name: JudgeProfile(**entry) for name, entry in _DATA.items()}
