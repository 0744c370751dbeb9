"""One image per event, each drawn with the earlier ones as references, joined into a clip."""

import base64
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

from t2v_eval.core import Prompt
from t2v_eval.errors import ItemError
from t2v_eval.generators.base import Clip, ClipRequest
from t2v_eval.generators.fitting import fit_clips
from t2v_eval.generators.hosted.connection import HttpResponse
from t2v_eval.generators.hosted.paid import PaidGenerator
from t2v_eval.generators.hosted.provider import JobHandle, Provider
from t2v_eval.utils.files import replacing
from t2v_eval.utils.http import OPENAI_NO_MONEY, OutcomeUnknown
from t2v_eval.video.writer import write_video

MAX_REFERENCES = 16


class Images(Provider):
    def draw(self, text: str, references: Sequence[bytes]) -> bytes:
        """A JPEG."""
        output = self.output
        body: dict[str, object] = {"model": self.model.id, "prompt": text, "size": output.resolution}
        body |= {"quality": output.quality, "output_format": "jpeg"}
        if references:
            kept = [references[0], *references[1:][1 - MAX_REFERENCES :]]
            images = [{"image_url": f"data:image/jpeg;base64,{base64.b64encode(image).decode()}"} for image in kept]
            body |= {"images": images, "store": False}
        reply = self.call("POST", "/images/edits" if references else "/images/generations", body)
        return base64.b64decode(reply["data"][0]["b64_json"])

    def fault_in(self, reply: HttpResponse) -> Exception | None:
        if reply.status < 400:
            return None
        if "moderation_blocked" in reply.text:
            return self.refusal(reply.text)
        return self.connection.no_money(reply) if OPENAI_NO_MONEY.search(reply.text) else None


FPS = 8
_PANEL = (
    "A single photorealistic film still, with no text, captions or borders. It is still {number} of {count} in this "
    "story: {story}\n{moment}"
)
_SAME_CAST = " Keep the people, clothes and place of the reference images, which are the earlier stills."
_WITHHELD = "Show what happens next, given what each person has and has not seen."


class Storyboard(PaidGenerator[Images]):
    kind = "storyboard"

    def note(self) -> str:
        return f"{self.model.id} made a storyboard of still images, one per event. It is not a text-to-video model."

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        return fit_clips(prompt.model_copy(update={"shots": ()}), False, self.output.limit, len, "characters")

    def purchases(self, prompt: Prompt) -> int:
        return len(prompt.required)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        events = [request.prompt.events[index] for index in request.prompt.required]
        panels: list[bytes] = []
        texts = []
        for number, event in enumerate(events, 1):
            moment = _WITHHELD if event.withheld else f"Show only this moment: {event.text.rstrip('.')}."
            text = _PANEL.format(number=number, count=len(events), story=request.text, moment=moment)
            texts.append(text + _SAME_CAST if panels else text)
            file = request.workdir / f"panel-{number}" / "image.jpg"
            panels.append(self._panel(texts[-1], panels, file))
        images = [Image.open(BytesIO(panel)).convert("RGB") for panel in panels]
        held = FPS * (self.output.seconds or 1)
        write_video(path, (ImageOps.pad(image, images[0].size) for image in images for _ in range(held)), FPS)
        return Clip(sent="\n\n".join(texts), cost=self.estimate(request.prompt).cost)

    def _panel(self, text: str, references: list[bytes], file: Path) -> bytes:
        if not (file.exists() and _is_image(file.read_bytes())):
            if self.submitter.resend:
                self.submitter.forget(file.parent)
            self.submitter.buy(file.parent, partial(self._draw, text, references, file))
        if not (file.exists() and _is_image(image := file.read_bytes())):
            raise ItemError(f"{file} was paid for, but is gone or damaged. To pay for a new one, add --resend.")
        return image

    def _draw(self, text: str, references: list[bytes], file: Path, token: str) -> JobHandle:
        image = self.provider.draw(text, references)
        if not _is_image(image):
            raise OutcomeUnknown("what came back is not an image")
        with replacing(file) as draft:
            draft.write_bytes(image)
        return JobHandle(id=token)


def _is_image(content: bytes) -> bool:
    try:
        Image.open(BytesIO(content)).load()
    except OSError:
        return False
    return True
