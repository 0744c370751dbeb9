"""The pairwise check: which of two clips tells a story better. It adapts SingleScenes' test to video."""

from dataclasses import replace

from PIL import Image, ImageDraw, ImageFont, ImageOps

from t2v_eval.core import Instrument, Prompt, Usage
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.video.frame import Frame, Sampling
from t2v_eval.video.reader import Video

PROTOCOL = "pairwise@1"
OPTIONS = ("Clip A", "Clip B")
SIZE, BAND = (512, 320), 32
QUESTION = (
    "The first {first} images are Clip A and the last {second} are Clip B, as marked above each. "
    "Both clips should tell this story:\n{events}\n"
    "Which clip tells it better? Weigh as a whole how faithfully it shows these events, how coherent it is, "
    "how believably people and things behave, and how well it is filmed. You must pick one."
)


class PreferenceCheck:
    """Asks which of two clips is better, in one order. Ask in the other too, since judges favour a position."""

    def __init__(self, judge: Judge, frames: object = None) -> None:
        if not judge.profile.video:
            raise InputError(f"{judge.name} cannot weigh two videos. Choose another --judge for --pairwise.")
        if frames is None:
            frames = judge.profile.pairwise_frames
        if type(frames) is not int or not 1 <= frames <= 64:
            raise InputError(f"--judge-set frames must be a whole number from 1 to 64, not {frames!r}.")
        self.judge = judge
        self._sampling = Sampling(frames, max_side=SIZE[0])
        settings = {"judge": judge.settings, "frames": frames}
        self.instrument = Instrument(**judge.identity(), protocol=PROTOCOL, settings=settings)

    def first_wins(self, first: Video, second: Video, prompt: Prompt, transcript: Transcript) -> float:
        """The probability that the clip shown first is the better one."""
        clips = [video.sample(self._sampling) for video in (first, second)]
        frames = []
        for name, clip in zip(OPTIONS, clips, strict=True):
            frames += [_labelled_frame(frame, name) for frame in clip]
        choice = Choice(_question(prompt, *map(len, clips)), OPTIONS)
        return self.judge.choose(frames, [choice], transcript)[0][0]

    def estimate(self, prompt: Prompt) -> Usage:
        """Estimate the tokens and cost of one comparison."""
        count = self._sampling.count
        return self.judge.estimate([SIZE] * 2 * count, _question(prompt, count, count), output_tokens=20)


def _question(prompt: Prompt, first: int, second: int) -> str:
    """Word the question for clips of `first` and `second` frames, with the story's events listed."""
    lines = [f"{number}. {prompt.events[index].text}" for number, index in enumerate(prompt.required, 1)]
    events = "\n".join(lines + [f"This must not happen: {event.text}" for event in prompt.events if event.absent])
    return QUESTION.format(first=first, second=second, events=events)


def _labelled_frame(frame: Frame, name: str) -> Frame:
    """Return the frame under a band that names its clip, at a fixed size so that resolution decides nothing."""
    image = Image.new("RGB", SIZE)
    image.paste(ImageOps.pad(frame.image, (SIZE[0], SIZE[1] - BAND)), (0, BAND))
    ImageDraw.Draw(image).text((8, 3), name, font=ImageFont.load_default(BAND - 8))
    return replace(frame, image=image)
