"""The generator for every hosted video model: it submits a job, polls it, and downloads the video."""

import time
from functools import partial
from pathlib import Path

from t2v_eval.core import Prompt
from t2v_eval.errors import ItemError, NeedsResend, Refused, Unreadable
from t2v_eval.generators.base import Clip, ClipRequest
from t2v_eval.generators.fitting import fit_clips
from t2v_eval.generators.hosted.connection import JobFailed, NotFound
from t2v_eval.generators.hosted.paid import PaidGenerator
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider
from t2v_eval.video.reader import Video

DOWNLOAD_LINK_ATTEMPTS = 2


class HostedVideos(PaidGenerator[VideoProvider]):
    """Makes clips with a vendor's asynchronous video API."""

    kind = "model"

    def note(self) -> str:
        """Return the caveats about prompt rewriting and about seeds that apply to this model."""
        vendor = self.model.vendor.title
        rewriting = {
            "off": "",
            "no switch": f"{vendor} has no switch for prompt rewriting, so the model may have seen other words.",
            "unknown": f"Whether {vendor} rewrites this model's prompts is not known.",
        }[self.model.rewriting]
        if not self.output.seeded:
            return f"{rewriting} No seed is sent: each is a fresh sample.".strip()
        if not self.model.repeats:
            return f"{rewriting} It varies whatever the seed: each is a fresh sample.".strip()
        return rewriting

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the text of each clip, fitted to the character limit and written as the API needs it."""
        texts = fit_clips(prompt, self.output.shots, self.output.limit, _utf16_length, "characters")
        return tuple(map(self.provider.as_sent, texts))

    def make(self, request: ClipRequest, path: Path) -> Clip:
        """Submit the clip's job, or resume the one in its work folder, and download the video to `path`."""
        seed = request.seed if self.output.seeded else None
        send = partial(self.provider.submit, request.text, seed)
        bought_earlier = self.submitter.has_job(request.workdir)
        handle = self.submitter.submit_once(request.workdir, send)
        try:
            self._download_when_ready(handle, path)
        except Refused:
            self.submitter.remove_receipt(request.workdir, handle)
            raise
        except JobFailed as failure:
            self.submitter.remove_receipt(request.workdir, handle)
            self.submitter.forget_job(request.workdir)
            raise ItemError(f"Job {handle.id} failed at {self.model.vendor.title}: {failure}") from None
        except NotFound as error:
            if not (self.submitter.resend and bought_earlier):
                raise NeedsResend(
                    f"Job {handle.id} was paid for, but its video cannot be fetched ({error}). The same command tries "
                    "again; with --resend it pays for a new one."
                ) from None
            self.submitter.forget_job(request.workdir)
            return self.make(request, path)
        details = {"job": handle.id, "seed_sent": seed, "rewriting": self.model.rewriting}
        rewritten = self.provider.rewritten.pop(handle.id, None)
        return Clip(sent=request.text, rewritten=rewritten, details=details, cost=self.submitter.price)

    def _download_when_ready(self, handle: JobHandle, path: Path) -> None:
        """Wait for the video and download it, asking for a fresh link if the first has expired."""
        for links_left in reversed(range(DOWNLOAD_LINK_ATTEMPTS)):
            video = self._wait_for(handle)
            try:
                if isinstance(video, bytes):
                    path.write_bytes(video)
                else:
                    self.submitter.with_retries(partial(self.provider.connection.download, video, path))
                _ = Video(path).info  # decodes it, to catch a damaged download
                return
            except (NotFound, Unreadable) as error:
                if not links_left:
                    raise NotFound(str(error)) from None

    def _wait_for(self, handle: JobHandle) -> str | bytes:
        """Poll until the job has finished, and return the video's address or bytes. Raises `ItemError` on a timeout."""
        deadline = time.monotonic() + self.limits.wait_minutes * 60
        while (finished := self.submitter.with_retries(partial(self.provider.poll, handle))) is None:
            if time.monotonic() > deadline:
                raise ItemError(f"Job {handle.id} is still running. The same command waits for it again.")
            self.submitter.pause(self.limits.poll_seconds)
        return finished


def _utf16_length(text: str) -> int:
    """Return the length in UTF-16 units, as Runway counts it. No other provider counts more."""
    return len(text.encode("utf-16-le")) // 2
