"""Checks that a server passes every frame to its model: by a colour test, and by each reply's input token count."""

import json
import math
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
_FEWEST_TO_DIAGNOSE = 6  # frames. With fewer, a guess may look like a fault.
_MAX_FRAME_RATIO = 1.5  # a proof serves requests with fewer than this many times its frames
_SMALLEST_SIDE = 64
_LEAST_SHARE = 0.8  # of the usual tokens for a frame. The rest allows for the text, whose tokens are only estimated.
_FEWEST_TO_COUNT = 5  # frames. With fewer, the text outweighs them.


class RequestShape(NamedTuple):
    """How many frames a request shows, at what size, and whether as one video."""

    frames: int
    size: tuple[int, int]
    as_video: bool


class FrameCheck:
    """Runs the colour test before requests with frames, and checks every reply for signs of dropped frames.

    A passed test holds for one command only, since a server can be started again under other limits.
    """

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
        """Whether the model has answered every colour test so far in the JSON that was asked for."""
        return all(outcome.keeps_format for outcome in self._proofs.values())

    def require_proof(self, request: Request) -> None:
        """Run the colour test unless an earlier one covers this request, and stop the run if it showed a fault."""
        if not (self._enabled and request.pictures):
            return
        shape = _shape_of(request)
        with self._lock:
            outcome = self._proofs.get(shape.as_video)
            if outcome is None or shape.frames >= _MAX_FRAME_RATIO * outcome.frames:
                outcome = self._prove_and_keep(shape, request.cap)
            if outcome.fault:
                raise self._client.stop(self.explain(outcome.fault, shape.as_video))

    def prove(self, shape: RequestShape, cap: int) -> proof.Proof:
        """Run the colour test for this shape of request, and record its cost. No reply counts as a doubt."""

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
        """Return a message if the reply's input token count shows dropped frames, or else "".

        Every reply is checked, since a server can change after its test.
        """
        if not (self._enabled and request.pictures) or reply.ending == "refused" or reply.counted is None:
            return ""
        shape = _shape_of(request)
        with self._lock:
            outcome = self._proofs.get(shape.as_video)
            if outcome and not outcome.counts_pictures:
                return ""
            if reply.counted < request.min_input_tokens:
                lost = "dropped the video" if request.video else "drops frames"
                fault = f"it counts {reply.counted} input tokens, too few for {shape.frames} frames, so it {lost}"
            elif outcome:
                fault = outcome.fault or self._fault_if_count_has_fallen(request, reply.counted)
            else:
                fault = ""
        return self.explain(fault, shape.as_video) if fault else ""

    def _fault_if_count_has_fallen(self, request: Request, counted: int) -> str:
        """Repeat the colour test if frames of this size now count for fewer tokens than before. Return its fault."""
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
        """Run the colour test, remember its outcome, and warn of the first doubt."""
        outcome = self._proofs[shape.as_video] = self.prove(shape, cap)
        if outcome.tokens_per_frame > 0:
            self._usual_tokens[shape.size, shape.as_video] = outcome.tokens_per_frame
        if outcome.doubt and not self.doubt:
            self.doubt = (
                f"{self._name} has not shown that it reads frames: on a made-up clip {outcome.doubt}. Do not trust its "
                "scores before `t2v-eval audit` has measured it."
            )
            log.warning("%s", self.doubt)
        return outcome

    def explain(self, fault: str, as_video: bool) -> str:
        """Return the user's message for a fault, with what to do about it."""
        advice = (
            "Send pictures with --judge-set as_video=false"
            if as_video
            else "Raise the server's context length and its limit on images, or lower --judge-set frames"
        )
        return f"{self._name} cannot be trusted: {fault}. {advice}. {proof.HOW_TO_SKIP}"


class ColourTest:
    """Has the model name the colours of a synthetic clip, and where it cannot, tells a weak model from lost frames.

    `build` makes the request that shows frames, as it does in a run, and `send` buys its reply.
    """

    def __init__(
        self,
        shape: RequestShape,
        build: Callable[[list[Frame] | VideoFrames], Request],
        send: Callable[[Request], Reply],
    ) -> None:
        self._shape, self._build, self._send = shape, build, send
        # A video's frames are read in pairs by some models, so there each colour lasts for two.
        self._frames_per_colour = 2 if shape.as_video else 1

    def prove(self) -> Proof:
        """Run the test. The outcome has a fault if frames are lost or reordered, and a doubt if the model only errs."""
        count = self._shape.frames
        request = self._colour_request(count)
        reply = self._send(request)
        shown, named = colours(math.ceil(count / self._frames_per_colour)), _named_colours(reply)
        enough_tokens = reply.counted is not None and reply.counted >= request.min_input_tokens
        per_frame = request.tokens_per_frame(reply.counted) if reply.counted and enough_tokens else 0
        if named == shown:
            return Proof(frames=count, counts_pictures=enough_tokens, tokens_per_frame=per_frame)

        frames_read = self._estimate_frames_read(reply)
        if reply.counted is not None and not enough_tokens:
            fault = f"it counts {reply.counted} input tokens, too few for {count} frames, so it drops frames"
        elif frames_read is not None and frames_read < count - 0.5:
            part = f"about {frames_read:.0f}" if frames_read > 2.5 else "at most 2"
            fault = f"by its count of input tokens it reads {part} of {count} frames, so it drops frames"
        else:
            fault = _diagnose_answer(named or [], shown, counted_all=frames_read is not None)
        if fault:
            return Proof(frames=count, fault=fault)

        if named:
            right = sum(given == wanted for given, wanted in zip(named, shown, strict=False))
            doubt = f"it named {right} of {len(shown)} colours in their places"
        else:
            doubt = "it did not answer in JSON as asked"
        counts_pictures = frames_read is not None or count < _FEWEST_TO_COUNT
        return Proof(
            frames=count,
            doubt=doubt,
            counts_pictures=counts_pictures,
            tokens_per_frame=per_frame if counts_pictures else 0,
            keeps_format=bool(named),
        )

    def _colour_request(self, count: int) -> Request:
        """Return the request that shows `count` plain frames and asks for their colours."""
        names = [name for name in colours(count) for _ in range(self._frames_per_colour)][:count]
        frames = plain_frames(names, self._shape.size, timed=self._shape.as_video)
        request = self._build(VideoFrames(frames) if self._shape.as_video else frames)
        return replace(request, text=QUESTION, schema=_SCHEMA, temperature=0)

    def _estimate_frames_read(self, full_reply: Reply) -> float | None:
        """Estimate how many frames the model read, by comparing its input tokens with those for two and four frames.

        None if the server's token counts do not depend on the frames.
        """

        def input_tokens(frames: int) -> int | None:
            return self._send(replace(self._colour_request(frames), cap=_TOKENS_TO_COUNT)).counted

        if full_reply.counted is None or self._shape.frames < _FEWEST_TO_COUNT:
            return None
        if (with_two := input_tokens(2)) is None or (with_four := input_tokens(4)) is None:
            return None
        if with_four > with_two:
            tokens_per_frame = (with_four - with_two) / 2
            return 2 + (full_reply.counted - with_two) / tokens_per_frame
        return None if with_two == with_four == full_reply.counted == input_tokens(0) else 2


def _shape_of(request: Request) -> RequestShape:
    width, height = (max(side, _SMALLEST_SIDE) for side in request.pictures[0].size)
    return RequestShape(len(request.pictures), (width, height), bool(request.video))


def _named_colours(reply: Reply) -> list[str] | None:
    """Return the colours that the reply names, with consecutive repeats merged. None if it is not in the format."""
    try:
        given = json.loads(re.findall(r"\{[^{}]*\}", reply.answer)[-1])["colours"]
        names = [name.strip().lower() for name in given]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return _without_repeats(names)


def _without_repeats(names: list[str]) -> list[str]:
    return [name for name, _ in groupby(names)]


def _diagnose_answer(named: list[str], shown: list[str], counted_all: bool) -> str:
    """Return the fault if the wrong colours show reordered or dropped frames, or "" if they look like guesses.

    `counted_all` says that the server's token count accounts for every frame.
    """
    if len(shown) < _FEWEST_TO_DIAGNOSE or not named:
        return ""
    misplaced = sum(given != wanted for given, wanted in zip(named, shown, strict=False))
    if sorted(named) == sorted(shown) and misplaced > len(shown) / 2:
        return "it saw every frame, but in another order"
    # A token count that grows evenly would hide the loss of every other frame.
    is_every_other = named in (_without_repeats(shown[::2]), _without_repeats(shown[1::2]))
    remaining = iter(shown)
    is_subsequence = all(name in remaining for name in named)
    if is_every_other or (not counted_all and len(named) <= 0.75 * len(shown) and is_subsequence):
        return f"it names only {len(named)} of {len(shown)} colours, so it drops frames"
    return ""
