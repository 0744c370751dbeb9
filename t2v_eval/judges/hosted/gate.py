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
from t2v_eval.utils import log
from t2v_eval.video.frame import Frame, VideoFrames

_COVERS = 1.5  # a proof serves requests with fewer than this many times its frames
_SMALLEST_SIDE = 64
_LEAST_SHARE = 0.8  # of the usual tokens for a frame. The rest allows for the text, whose tokens are only estimated.
_FEWEST_TO_COUNT = 5  # frames. With fewer, the text outweighs them.


class Gate:
    """A proof holds for one command, since a server can be started again under other limits."""

    def __init__(
        self,
        name: str,
        build: Callable[[list[Frame] | VideoFrames], Request],
        client: Client,
        replies: ReplyCache,
        enabled: bool,
    ) -> None:
        """What a proof costs is noted in `replies`."""
        self._name, self._build = name, build
        self._client, self._replies, self._enabled = client, replies, enabled
        self._proofs: dict[bool, proof.Proof] = {}  # for pictures, and for video
        self._usual_tokens: dict[tuple[tuple[int, int], bool], float] = {}  # of a frame, by its size and form
        self._lock = threading.Lock()
        self.doubt = ""

    @property
    def keeps_format(self) -> bool:
        return all(one.keeps_format for one in self._proofs.values())

    def require_proof(self, request: Request) -> None:
        if not (self._enabled and request.pictures):
            return
        shape = _shape_of(request)
        with self._lock:
            found = self._proofs.get(shape.as_video)
            if found is None or shape.frames >= _COVERS * found.frames:
                found = self._prove_and_keep(shape, request.cap)
            if found.fault:
                raise self._client.stop(self.explain(found.fault, shape.as_video))

    def prove(self, shape: Shape, cap: int) -> proof.Proof:
        def send(request: Request) -> Reply:
            reply = self._client.send(replace(request, cap=request.cap or cap))
            self._replies.record_cost(reply)
            return reply

        log.info("Showing %s a made-up clip of %d frames, to see that it reads them all.", self._name, shape.frames)
        try:
            return Prover(shape, self._build, send).prove()
        except ItemError as error:
            return proof.Proof(frames=shape.frames, doubt=f"it gave no reply ({str(error).rstrip('.')})")

    def fault_in(self, request: Request, reply: Reply) -> str:
        """A server can change after its proof, so every reply's count of input tokens is checked too."""
        if not (self._enabled and request.pictures) or reply.ending == "refused" or reply.counted is None:
            return ""
        shape = _shape_of(request)
        with self._lock:
            found = self._proofs.get(shape.as_video)
            if found and not found.counts_pictures:
                return ""
            if reply.counted < request.least_tokens:
                lost = "dropped the video" if request.video else "drops frames"
                fault = f"it counts {reply.counted} input tokens, too few for {shape.frames} frames, so it {lost}"
            elif found:
                fault = found.fault or self._fault_if_count_has_fallen(request, reply.counted)
            else:
                fault = ""
        return self.explain(fault, shape.as_video) if fault else ""

    def _fault_if_count_has_fallen(self, request: Request, counted: int) -> str:
        """Prove the server again where a frame counts for fewer tokens than others of its size have."""
        if len(request.pictures) < _FEWEST_TO_COUNT or len({picture.size for picture in request.pictures}) > 1:
            return ""
        shape, tokens = _shape_of(request), request.tokens_per_frame(counted)
        usual = self._usual_tokens.setdefault((shape.size, shape.as_video), tokens)
        if tokens >= _LEAST_SHARE * usual:
            return ""
        fault = self._prove_and_keep(shape, request.cap).fault
        self._usual_tokens[shape.size, shape.as_video] = tokens  # or every such reply would cost a proof
        return fault

    def _prove_and_keep(self, shape: Shape, cap: int) -> proof.Proof:
        found = self._proofs[shape.as_video] = self.prove(shape, cap)
        if found.tokens_per_frame > 0:
            self._usual_tokens[shape.size, shape.as_video] = found.tokens_per_frame
        if found.doubt and not self.doubt:
            self.doubt = (
                f"{self._name} has not shown that it reads frames: on a made-up clip {found.doubt}. Do not trust its "
                "scores before `t2v-eval audit` has measured it."
            )
            log.warning("%s", self.doubt)
        return found

    def explain(self, fault: str, as_video: bool) -> str:
        mend = (
            "Send pictures with --judge-set as_video=false"
            if as_video
            else "Raise the server's context length and its limit on images, or lower --judge-set frames"
        )
        return f"{self._name} cannot be trusted: {fault}. {mend}. {proof.WAY_THROUGH}"


def _shape_of(request: Request) -> Shape:
    width, height = (max(side, _SMALLEST_SIDE) for side in request.pictures[0].size)
    return Shape(len(request.pictures), (width, height), bool(request.video))
