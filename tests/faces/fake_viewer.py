"""A hosted judge on loopback that answers from the pixels of the animatic's drawings."""

import json
import re

import numpy as np

from tests.hostedjudge.fake_judge import FakeJudge, completion, images_of, question

CAPTION = 28


def asked(request):
    """Each question with its options, by letter."""
    blocks = re.split(r"^Question \d+: ", question(request), flags=re.MULTILINE)
    return [
        (block.split("\nA. ")[0], dict(re.findall(r"^([A-Z])\. (.*)$", block, re.MULTILINE)))
        for block in blocks[1:] or blocks
    ]


def shown(request):
    return [np.asarray(image, int)[CAPTION:] for image in images_of(request)]


def part(pixels, left, top, right, bottom):
    height, width, _ = pixels.shape
    return pixels[int(top * height) : int(bottom * height), int(left * width) : int(right * width)]


def sweater(pixels):
    red, green, blue = np.median(part(pixels, 0.35, 0.72, 0.65, 0.8), axis=(0, 1))
    return max({"red": red, "green": green, "blue": blue}.items(), key=lambda item: item[1])[0]


def is_sharp(pixels):
    return np.abs(np.diff(part(pixels, 0.35, 0.35, 0.65, 0.7), axis=0)).max() > 30


def is_about_a_face(text):
    return "what does it do" in text


def opinion(text, options, images):
    pixels = [
        images[int(number) - 1]
        for number in re.findall(r"(?:[Pp]ictures? |\d and )(\d+)", text.replace(" and ", " 0 and "))
    ]
    if "blurred" in text:
        return "sharp" if is_sharp(pixels[0]) else "blurred"
    if "Who is" in text:
        return sweater(pixels[0])
    if is_about_a_face(text):
        teeth = part(pixels[0], 0.3, 0.6, 0.7, 0.8).min(axis=-1) > 225
        return "happy" if teeth.mean() > 0.02 else "neutral"
    if "What do pictures" in text:
        return "the same" if sweater(pixels[0]) == sweater(pixels[1]) else "different"
    return "Yes" if pixels[0].std() > 45 or pixels[0].shape[1] <= pixels[0].shape[0] * 1.2 else "No"


class Viewer(FakeJudge):
    """`opinion` gives words of the option to choose; the first option stands in where none has them."""

    def __init__(self, opinion=opinion):
        def answer(request):
            images, letters = shown(request), {}
            for number, (text, options) in enumerate(asked(request), 1):
                if not options:
                    return completion("A woman in red hides a key while a man is away.")
                words = opinion(text, options, images)
                letters[f"q{number}"] = next((letter for letter, option in options.items() if words in option), "A")
            return completion(json.dumps(letters))

        super().__init__(answer=answer)
