"""Keeps a server from judging until it has shown that it reads every frame, and checks each reply for lost ones."""

import threading
from collections.abc import Callable
from dataclasses import replace

from t2v_eval.errors import ItemError
from t2v_eval.judges import proof
from t2v_eval.judges.hosted.cache import ReplyCache
from t2v_eval.judges.hosted.client import Client
from t2v_eval.judges.hosted.proof import Prover, Shape
from t2v_eval.judges.hosted.reply import Reply
from t2v_eval.judges.hosted.request import Request
from t2v_eval.utils import cache, log
from t2v_eval.video.frame import Frame, VideoFrames

_COVERS = 1.5  # a proof serves requests with fewer than this many times its frames
_SMALLEST_SIDE = 64


class Gate:
    def __init__(
        self,
        name: str,
        key: object,
        build: Callable[[list[Frame] | VideoFrames], Request],
        client: Client,
        replies: ReplyCache,
        enabled: bool,
    ) -> None:
        """`key` names the endpoint and the model in the user's cache. What a proof costs is noted in `replies`."""
        self._name, self._key, self._build = name, (proof.VERSION, key), build
        self._client, self._replies, self._enabled = client, replies, enabled
        self._proofs: dict[bool, proof.Proof] = {}  # for pictures, and for video
        self._lock = threading.Lock()

    @property
    def keeps_format(self) -> bool:
        return all(one.keeps_format for one in self._proofs.values())

    def require_proof(self, request: Request) -> None:
        if not (self._enabled and request.pictures):
            return
        size = tuple(max(side, _SMALLEST_SIDE) for side in request.pictures[0].size)
        shape = Shape(len(request.pictures), (size[0], size[1]), bool(request.video))
        with self._lock:
            if _covers(self._proofs.get(shape.as_video), shape):
                return
            found = cache.cached(proof.Proof, self._key, shape.as_video)
            if not (found and _covers(found, shape)):
                found = self.prove(shape, request.cap)
            if found.fault:
                raise self._client.stop(self.explain(found.fault, shape.as_video))
            if found.doubt and shape.as_video not in self._proofs:
                log.warning(
                    "%s has not shown that it reads frames: on a made-up clip %s. Do not trust its scores before "
                    "`t2v-eval audit` has measured it.",
                    *(self._name, found.doubt),
                )
            self._proofs[shape.as_video] = found

    def prove(self, shape: Shape, cap: int) -> proof.Proof:
        """A fault is not kept, so that a server that has been mended is tried again."""

        def send(request: Request) -> Reply:
            reply = self._client.send(replace(request, cap=request.cap or cap))
            self._replies.record_cost(reply)
            return reply

        log.info("Showing %s a made-up clip of %d frames, to see that it reads them all.", self._name, shape.frames)
        try:
            found = Prover(shape, self._build, send).prove()
        except ItemError as error:
            return proof.Proof(frames=shape.frames, doubt=f"it gave no reply ({str(error).rstrip('.')})")
        if not found.fault:
            cache.keep(found, self._key, shape.as_video)
        return found

    def fault_in(self, request: Request, reply: Reply) -> str:
        """A server can change after its proof, so every reply's count of input tokens is checked too."""
        found = self._proofs.get(bool(request.video))
        if (
            not (self._enabled and request.pictures)
            or reply.ending == "refused"
            or (found and not found.counts_pictures)
        ):
            return ""
        if reply.counted is None or reply.counted >= request.least_tokens:
            return ""
        lost = "dropped the video" if request.video else "drops frames"
        fault = f"it counts {reply.counted} input tokens, too few for {len(request.pictures)} frames, so it {lost}"
        return self.explain(fault, bool(request.video))

    def explain(self, fault: str, as_video: bool) -> str:
        mend = (
            "Send pictures with --judge-set as_video=false"
            if as_video
            else "Raise the server's context length and its limit on images, or lower --judge-set frames"
        )
        return f"{self._name} cannot be trusted: {fault}. {mend}. {proof.WAY_THROUGH}"


def _covers(found: proof.Proof | None, shape: Shape) -> bool:
    return found is not None and shape.frames < _COVERS * found.frames
