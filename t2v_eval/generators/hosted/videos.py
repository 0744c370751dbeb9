"""Submit, poll and download: the core of every hosted video model."""

import time
from functools import partial
from pathlib import Path

from t2v_eval.core.prompt import Prompt
from t2v_eval.errors import ItemError, Unreadable
from t2v_eval.generators.base import Clip, ClipRequest
from t2v_eval.generators.fitting import fit_clips
from t2v_eval.generators.hosted.faults import Busy, Gone, JobFailed, Unsure
from t2v_eval.generators.hosted.paid import PaidGenerator
from t2v_eval.generators.hosted.provider import Ticket, VideoProvider
from t2v_eval.video.reader import Video

FRESH_LINKS = 2


class HostedVideos(PaidGenerator[VideoProvider]):
    kind = "model"

    def note(self) -> str:
        vendor = self.model.vendor.title
        rewriting = {
            "off": "",
            "no switch": f"{vendor} has no switch for prompt rewriting, so the model may have seen other words.",
            "unknown": f"Whether {vendor} rewrites this model's prompts is not known.",
        }[self.model.rewriting]
        return f"{rewriting} {'' if self.picture.seeded else 'No seed is sent: each is a fresh sample.'}".strip()

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        texts = fit_clips(prompt, self.picture.shots, self.picture.limit, _utf16_length, "characters")
        return tuple(map(self.provider.as_sent, texts))

    def make(self, request: ClipRequest, path: Path) -> Clip:
        seed = request.seed if self.picture.seeded else None
        send = partial(self.provider.submit, request.text, seed)
        bought_earlier = self.till.has_job(request.workdir)
        ticket = self.till.buy(request.workdir, send)
        try:
            self._collect(ticket, path)
        except JobFailed as failure:
            self.till.forget(request.workdir)
            raise ItemError(f"Job {ticket.id} failed at {self.model.vendor.title}: {failure}") from None
        except Gone as gone:
            if not (self.till.resend and bought_earlier):
                raise ItemError(
                    f"Job {ticket.id} was paid for, but its video cannot be fetched ({gone}). The same command tries "
                    "again; with --resend it pays for a new one."
                ) from None
            self.till.forget(request.workdir)
            return self.make(request, path)
        details = {"job": ticket.id, "seed_sent": seed, "rewriting": self.model.rewriting}
        return Clip(sent=request.text, details=details, cost=self.till.price)

    def _collect(self, ticket: Ticket, path: Path) -> None:
        """Asking again gives a fresh link where the old one has expired."""
        for links_left in reversed(range(FRESH_LINKS)):
            video = self._wait_for(ticket)
            try:
                if isinstance(video, bytes):
                    path.write_bytes(video)
                else:
                    self.till.patiently(partial(self.provider.connection.download, video, path), Busy, Unsure)
                _ = Video(path).info
                return
            except (Gone, Unreadable) as fault:
                if not links_left:
                    raise Gone(str(fault)) from None

    def _wait_for(self, ticket: Ticket) -> str | bytes:
        deadline = time.monotonic() + self.patience.wait_minutes * 60
        while (finished := self.till.patiently(partial(self.provider.poll, ticket), Busy, Unsure)) is None:
            if time.monotonic() > deadline:
                raise ItemError(f"Job {ticket.id} is still running. The same command waits for it again.")
            self.till.pause(self.patience.poll_seconds)
        return finished


def _utf16_length(text: str) -> int:
    """How Runway counts, and never less than how the others do."""
    return len(text.encode("utf-16-le")) // 2
