"""Asks the motion reader whether a clip shows an act of handling. The acts are in handling.toml."""

import re
import tomllib
from importlib.resources import files

from scipy.special import expit, logsumexp

from t2v_eval.judges.motion import SAMPLING, MotionReader
from t2v_eval.staging.lexicon import States
from t2v_eval.video.reader import Video

_ACTS = tomllib.loads((files(__package__) / "handling.toml").read_text(encoding="utf-8"))["acts"]


def read_handling(reader: MotionReader, video: Video, states: dict[int, States]) -> dict[int, float]:
    """The probability of the story's one act of handling. The reader names a clip as a whole, so it cannot take two."""
    acts = {
        index: act
        for index, pair in states.items()
        if (act := next((act for act in _ACTS if re.search(act["states"], " > ".join(pair))), None))
    }
    if len(acts) != 1 or len(frames := video.sample(SAMPLING)) < 2:
        return {}
    ((index, act),) = acts.items()

    def log_odds(scores: dict[str, float]) -> float:
        shows, against = (
            [p for name, p in scores.items() if re.match(act[side], name)] for side in ("shows", "against")
        )
        return float(logsumexp(shows) - logsumexp(against))

    forwards, backwards = (log_odds(reader.read(frames[::step])) for step in (1, -1))
    return {index: float(expit(min(forwards, forwards - backwards)))}
