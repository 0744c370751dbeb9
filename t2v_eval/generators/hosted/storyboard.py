"""The storyboard generator: an image per event from OpenAI's image API, joined into a clip."""

import base64
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

from t2v_eval.core import Prompt
from t2v_eval.errors import NeedsResend
from t2v_eval.generators.base import Clip, ClipRequest
from t2v_eval.generators.fitting import fit_clips
from t2v_eval.generators.hosted.connection import HttpResponse
from t2v_eval.generators.hosted.paid import PaidGenerator
from t2v_eval.generators.hosted.provider import JobHandle, Provider
from t2v_eval.utils.files import replacing
from t2v_eval.utils.http import OPENAI_NO_MONEY, OutcomeUnknown
from t2v_eval.video.writer import write_video

MAX_REFERENCES = 16
FPS = 8
_PANEL_PROMPT = (
    "A single photorealistic film still, with no text, captions or borders. It is still {number} of {count} in this "
    "story: {story}\n{moment}"
)
_SAME_CAST_PROMPT = " Keep the people, clothes and place of the reference images, which are the earlier stills."
_WITHHELD_EVENT_PROMPT = "Show what happens next, given what each person has and has not seen."


class Images(Provider):
    """The adapter for OpenAI's image API, which answers at once and has no jobs."""

    def draw(self, text: str, references: Sequence[bytes]) -> bytes:
        """Generate a JPEG from a text and reference images.

        Of too many references, the first and the latest are sent.
        """
        output = self.output
        body: dict[str, object] = {"model": self.model.id, "prompt": text, "size": output.resolution}
        body |= {"quality": output.quality, "output_format": "jpeg"}
        if references:
            kept = [references[0], *references[1:][1 - MAX_REFERENCES :]]
            images = [{"image_url": f"data:image/jpeg;base64,{base64.b64encode(image).decode()}"} for image in kept]
            body |= {"images": images, "store": False}
        reply = self.call("POST", "/images/edits" if references else "/images/generations", body)
        return base64.b64decode(reply["data"][0]["b64_json"])

    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for a moderation refusal or an empty balance; otherwise None."""
        if reply.status < 400:
            return None
        if "moderation_blocked" in reply.text:
            return self.moderation_error(reply.text)
        return self.connection.no_money(reply) if OPENAI_NO_MONEY.search(reply.text) else None


class Storyboard(PaidGenerator[Images]):
    """Makes a clip of still panels, one per event, each drawn with the earlier ones as references."""

    kind = "storyboard"

    def note(self) -> str:
        return f"{self.model.id} made a storyboard of still images, one per event. It is not a text-to-video model."

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the whole story as one text that fits the length limit. Its shots are ignored."""
        return fit_clips(prompt.model_copy(update={"shots": ()}), False, self.output.limit, len, "characters")

    def request_count(self, prompt: Prompt) -> int:
        """Return the number of images to buy: one for each event that must happen."""
        return len(prompt.required)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        """Buy a panel for each event that must happen, and write them to `path` as a slide show."""
        events = [request.prompt.events[index] for index in request.prompt.required]
        panels: list[bytes] = []
        texts = []
        for number, event in enumerate(events, 1):
            moment = _WITHHELD_EVENT_PROMPT if event.withheld else f"Show only this moment: {event.text.rstrip('.')}."
            text = _PANEL_PROMPT.format(number=number, count=len(events), story=request.text, moment=moment)
            texts.append(text + _SAME_CAST_PROMPT if panels else text)
            file = request.workdir / f"panel-{number}" / "image.jpg"
            panels.append(self._load_or_buy_panel(texts[-1], panels, file))
        images = [Image.open(BytesIO(panel)).convert("RGB") for panel in panels]
        frames_per_panel = FPS * (self.output.seconds or 1)
        frames = []
        for image in images:
            frames += [ImageOps.pad(image, images[0].size)] * frames_per_panel
        write_video(path, frames, FPS)
        return Clip(sent="\n\n".join(texts), cost=self.estimate(request.prompt).cost)

    def _load_or_buy_panel(self, text: str, references: list[bytes], file: Path) -> bytes:
        """Return the image in `file`, buying it first unless an earlier attempt has saved it."""
        if not (file.exists() and _is_image(file.read_bytes())):
            if self.submitter.resend:
                self.submitter.forget_job(file.parent)
            self.submitter.submit_once(file.parent, partial(self._draw_and_save, text, references, file))
        if not (file.exists() and _is_image(image := file.read_bytes())):
            raise NeedsResend(f"{file} was paid for, but is gone or damaged. To pay for a new one, add --resend.")
        return image

    def _draw_and_save(self, text: str, references: list[bytes], file: Path, token: str) -> JobHandle:
        """Request an image and save it to `file`. The API has no job ids, so the handle holds `token`."""
        image = self.provider.draw(text, references)
        if not _is_image(image):
            raise OutcomeUnknown("what came back is not an image")
        with replacing(file) as draft:
            draft.write_bytes(image)
        return JobHandle(id=token)


def _is_image(content: bytes) -> bool:
    """Whether the bytes decode as a whole image."""
    try:
        Image.open(BytesIO(content)).load()
    except OSError:
        return False
    return True
