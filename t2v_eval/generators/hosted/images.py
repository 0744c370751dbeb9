"""OpenAI's image API, which answers in the same request."""

import base64
from collections.abc import Sequence

from t2v_eval.generators.hosted.connection import Reply
from t2v_eval.generators.hosted.provider import Provider
from t2v_eval.utils.http import OPENAI_NO_MONEY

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

    def fault_in(self, reply: Reply) -> Exception | None:
        if reply.status < 400:
            return None
        if "moderation_blocked" in reply.text:
            return self.refusal(reply.text)
        return self.connection.no_money(reply) if OPENAI_NO_MONEY.search(reply.text) else None
