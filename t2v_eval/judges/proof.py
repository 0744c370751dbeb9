"""The "proof": a test on a synthetic clip of plain colours, which a judge must pass before it is trusted."""

from t2v_eval.core.record import Record
from t2v_eval.video.frame import Frame

VERSION = 1  # raise it to have every kept proof made again
HOW_TO_SKIP = "To judge with it all the same: --judge-set proof=false"
COLOURS = {
    "red": (225, 20, 20),
    "blue": (20, 50, 230),
    "yellow": (250, 235, 20),
    "black": (0, 0, 0),
    "green": (20, 165, 40),
    "white": (255, 255, 255),
}
# No colour follows itself, and no stretch repeats, so the order cannot be guessed from a part.
_ORDER = "012345204153102513404251305214353024"


class Proof(Record):
    """The outcome of showing a judge the clip. With neither a fault nor a doubt, it has passed."""

    frames: int
    fault: str = ""  # why its verdicts would be wrong
    doubt: str = ""  # what it could not show, where nothing points to a fault in the set-up
    counts_pictures: bool = True  # whether a server's token count grows with the pictures that it reads
    tokens_per_frame: float = 0  # by that count; 0 if it tells nothing
    keeps_format: bool = True


def colours(count: int) -> list[str]:
    """Return the names of the test clip's first `count` colours."""
    names = list(COLOURS)
    return [names[int(_ORDER[number % len(_ORDER)])] for number in range(count)]


def plain_frames(names: list[str], size: tuple[int, int], timed: bool = True) -> list[Frame]:
    """Return a frame of each named colour, timed at four to the second unless `timed` is false."""
    from PIL import Image

    pictures = (Image.new("RGB", size, COLOURS[name]) for name in names)
    return [Frame(picture, number / 4 if timed else None, number) for number, picture in enumerate(pictures)]
