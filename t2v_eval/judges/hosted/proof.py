"""Has a server name the colours of a made-up clip, and where it cannot, tells a weak model from lost frames."""

import json
import re
import threading
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from t2v_eval.errors import ItemError
from t2v_eval.judges import proof
from t2v_eval.judges.hosted.cache import ReplyCache
from t2v_eval.judges.hosted.client import Client
from t2v_eval.judges.hosted.reply import Reply
from t2v_eval.judges.hosted.request import Request
from t2v_eval.judges.proof import COLOURS, Proof, colours, plain_frames
from t2v_eval.utils import log
from t2v_eval.video.frame import Frame, VideoFrames

QUESTION = (
    "This is a test clip, in which each frame is of one plain colour. Name the colours in the order in which they "
    f"appear, from the first frame to the last, choosing from: {', '.join(COLOURS)}. "
    'Reply with this JSON only: {"colours": ["<colour>", ...]}'
)
_SCHEMA = {
    "type": "object",
    "properties": {"colours": {"type": "array", "items": {"type": "string", "enum": list(COLOURS)}}},
    "required": ["colours"],
    "additionalProperties": False,
}
_TOKENS_TO_COUNT = 16  # the cap on a reply that is asked for only to learn its count of input tokens
_FEWEST_TO_TELL = 6  # frames. With fewer, a guess may look like a fault.


class RequestShape(NamedTuple):
    frames: int
    size: tuple[int, int]
    as_video: bool


class ColourTest:
    """`build` makes the request that shows frames, as it does in a run, and `send` buys its reply."""

    def __init__(
        self,
        shape: RequestShape,
        build: Callable[[list[Frame] | VideoFrames], Request],
        send: Callable[[Request], Reply],
    ) -> None:
        self._shape, self._build, self._send = shape, build, send
        # A video's frames are read in pairs by some models, so there each colour lasts for two.
        self._hold = 2 if shape.as_video else 1

    def prove(self) -> Proof:
        count = self._shape.frames
        request = self._request(count)
        reply = self._send(request)
        shown, named = colours(-(-count // self._hold)), _named(reply)
        enough = reply.counted is not None and reply.counted >= request.least_tokens
        per_frame = request.tokens_per_frame(reply.counted) if reply.counted and enough else 0
        if named == shown:
            return Proof(frames=count, counts_pictures=enough, tokens_per_frame=per_frame)
        read = self._frames_read(reply)
        if reply.counted is not None and not enough:
            fault = f"it counts {reply.counted} input tokens, too few for {count} frames, so it drops frames"
        elif read is not None and read < count - 0.5:
            part = f"about {read:.0f}" if read > 2.5 else "at most 2"
            fault = f"by its count of input tokens it reads {part} of {count} frames, so it drops frames"
        else:
            fault = _fault_in(named or [], shown, counted_all=read is not None)
        if fault:
            return Proof(frames=count, fault=fault)
        right = sum(one == other for one, other in zip(named or (), shown, strict=False))
        doubt = (
            f"it named {right} of {len(shown)} colours in their places"
            if named
            else "it did not answer in JSON as asked"
        )
        counts = read is not None or count < 5
        return Proof(
            frames=count,
            doubt=doubt,
            counts_pictures=counts,
            tokens_per_frame=per_frame if counts else 0,
            keeps_format=bool(named),
        )

    def _request(self, count: int) -> Request:
        names = [name for name in colours(count) for _ in range(self._hold)][:count]
        frames = plain_frames(names, self._shape.size, timed=self._shape.as_video)
        request = self._build(VideoFrames(frames) if self._shape.as_video else frames)
        return replace(request, text=QUESTION, schema=_SCHEMA, temperature=0)

    def _frames_read(self, whole: Reply) -> float | None:
        """How many frames its count of input tokens stands for. None if that count says nothing."""

        def counted(frames: int) -> int | None:
            return self._send(replace(self._request(frames), cap=_TOKENS_TO_COUNT)).counted

        if whole.counted is None or self._shape.frames < 5:
            return None
        if (two := counted(2)) is None or (four := counted(4)) is None:
            return None
        if four > two:
            return 2 + (whole.counted - two) / ((four - two) / 2)
        return None if two == four == whole.counted == counted(0) else 2


def _named(reply: Reply) -> list[str] | None:
    """The colours in the reply, with repeats merged. None if it is not in the format."""
    try:
        given = json.loads(re.findall(r"\{[^{}]*\}", reply.answer)[-1])["colours"]
        names = [name.strip().lower() for name in given]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return _merged(names)


def _merged(names: list[str]) -> list[str]:
    return [name for name, _ in groupby(names)]


def _fault_in(named: list[str], shown: list[str], counted_all: bool) -> str:
    """What wrong answers show by their pattern. A weak model's guesses show nothing."""
    if len(shown) < _FEWEST_TO_TELL or not named:
        return ""
    misplaced = sum(one != other for one, other in zip(named, shown, strict=False))
    if sorted(named) == sorted(shown) and misplaced > len(shown) / 2:
        return "it saw every frame, but in another order"
    rest = iter(shown)
    halved = named in (_merged(shown[::2]), _merged(shown[1::2]))  # which a count that grows evenly would hide
    if halved or (not counted_all and len(named) <= 0.75 * len(shown) and all(name in rest for name in named)):
        return f"it names only {len(named)} of {len(shown)} colours, so it drops frames"
    return ""


_COVERS = 1.5  # a proof serves requests with fewer than this many times its frames
_SMALLEST_SIDE = 64
_LEAST_SHARE = 0.8  # of the usual tokens for a frame. The rest allows for the text, whose tokens are only estimated.
_FEWEST_TO_COUNT = 5  # frames. With fewer, the text outweighs them.


class FrameCheck:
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

    def prove(self, shape: RequestShape, cap: int) -> proof.Proof:
        def send(request: Request) -> Reply:
            reply = self._client.send(replace(request, cap=request.cap or cap))
            self._replies.record_cost(reply)
            return reply

        log.info("Showing %s a made-up clip of %d frames, to see that it reads them all.", self._name, shape.frames)
        try:
            return ColourTest(shape, self._build, send).prove()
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

    def _prove_and_keep(self, shape: RequestShape, cap: int) -> proof.Proof:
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


def _shape_of(request: Request) -> RequestShape:
    width, height = (max(side, _SMALLEST_SIDE) for side in request.pictures[0].size)
    return RequestShape(len(request.pictures), (width, height), bool(request.video))
