"""Asks the motion reader whether a clip shows an act of handling. The acts are in handling.toml."""

import re
import tomllib
from importlib.resources import files

from scipy.special import expit, logsumexp

from t2v_eval.core import Prompt
from t2v_eval.judges.motion import SAMPLING, MotionReader
from t2v_eval.staging.lexicon import States
from t2v_eval.video.reader import Video

_ACTS = tomllib.loads((files(__package__) / "handling.toml").read_text(encoding="utf-8"))["acts"]


def read_handling(reader: MotionReader, video: Video, prompt: Prompt, states: dict[int, States]) -> dict[int, float]:
    """The probability of the story's action, if it is its only one: the reader names a clip as a whole."""
    index, *others = [at for at in prompt.sequence if prompt.events[at].kind == "action"] or [-1]
    change = " > ".join(states.get(index, ()))
    act = next((act for act in _ACTS if change and re.search(act["states"], change)), None)
    if others or not act or len(frames := video.sample(SAMPLING)) < 2:
        return {}

    def log_odds(scores: dict[str, float]) -> float:
        shows, against = (
            [p for name, p in scores.items() if re.match(act[side], name)] for side in ("shows", "against")
        )
        return float(logsumexp(shows) - logsumexp(against))

    forwards, backwards = (log_odds(reader.read(frames[::step])) for step in (1, -1))
    return {index: float(expit(min(forwards, forwards - backwards)))}
