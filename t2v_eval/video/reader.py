"""A video file, an image or a folder of frames, read on demand."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from t2v_eval.errors import Unreadable, require_extra
from t2v_eval.video import isolation
from t2v_eval.video.decoding import Scale, Timeline, decode, likely_times
from t2v_eval.video.frame import Decoder, Frame, Sampling, VideoInfo, choose, index_at_time


class Video:
    """A thread-safe video reader. The first use decodes it all, so a damaged one raises `Unreadable`, with no frames.

    Frames are remembered and shared between callers: copy an image before drawing on it.
    """

    def __init__(self, path: Path | str, decoder: Decoder = "pyav") -> None:
        if decoder == "decord":
            require_extra("decord", "--decoder decord", "decord")
        self.path = Path(path)
        self._location = self.path.absolute()
        self._decoder = decoder
        self._lock = threading.Lock()
        self._timeline: Timeline | None = None
        self._error_message: str | None = None
        self._frames: dict[tuple[Scale, int], Frame] = {}
        self._samples: dict[Sampling, tuple[Frame, ...]] = {}

    @property
    def info(self) -> VideoInfo:
        """The frame count, size, duration and rate. It costs a decoding pass, unless a sample has been taken."""
        self._select_frames(lambda times: [], Scale())
        assert self._timeline
        return self._timeline.info

    def sample(self, sampling: Sampling) -> tuple[Frame, ...]:
        """Return the frames that `sampling` selects, at its size."""
        if sampling not in self._samples:
            scale = Scale(sampling.max_side, sampling.squeeze)
            self._samples[sampling] = self._select_frames(lambda times: choose(times, sampling), scale)
        return self._samples[sampling]

    def frames_at(self, times: Iterable[float], max_side: int | None = None) -> tuple[Frame, ...]:
        """Return, for each time, the frame that is on screen then."""
        moments = list(times)
        return self._select_frames(
            lambda frame_times: [index_at_time(frame_times, moment) for moment in moments], Scale(max_side)
        )

    def frames(self, max_side: int | None = None) -> Iterator[Frame]:
        """Yield every frame, without keeping any. Damage raises `Unreadable` when it is reached."""
        with self._remembering_errors():
            for decoded in isolation.stream(decode, self._location, self._decoder, None, Scale(max_side), True):
                if isinstance(decoded, Timeline):
                    self._timeline = decoded
                elif isinstance(decoded, Frame):
                    yield decoded

    def _select_frames(self, choose_indexes: Callable[[Sequence[float]], list[int]], scale: Scale) -> tuple[Frame, ...]:
        """Return the frames that `choose_indexes` picks from the frames' times, decoding those that are not cached.

        The first pass picks by guessed times, so a second one is needed only if the guess was wrong.
        """
        with self._lock, self._remembering_errors():
            if self._timeline is None:
                (guessed_times,) = isolation.collect(likely_times, self._location)
                self._decode(set(choose_indexes(guessed_times) if guessed_times else ()), scale)
            assert self._timeline
            indexes = choose_indexes(self._timeline.times)
            if missing := {index for index in indexes if (scale, index) not in self._frames}:
                self._decode(missing, scale)
            if any((scale, index) not in self._frames for index in missing):
                raise Unreadable("it changed while it was being read")
            return tuple(self._frames[scale, index] for index in indexes)

    def _decode(self, wanted: set[int], scale: Scale) -> None:
        """Decode the frames with these indexes into the cache. The first pass reads to the end, for the timeline."""
        for decoded in isolation.collect(decode, self._location, self._decoder, wanted, scale, self._timeline is None):
            if isinstance(decoded, Timeline):
                self._timeline = decoded
            elif isinstance(decoded, Frame):
                self._frames[scale, decoded.index] = decoded

    @contextmanager
    def _remembering_errors(self) -> Iterator[None]:
        """Add the file's name to an `Unreadable` and remember it, so that a decoder that hangs is waited for once."""
        if self._error_message is None:
            try:
                yield
                return
            except Unreadable as error:
                self._error_message = f"{self.path.name} is unreadable: {error}."
        raise Unreadable(self._error_message)
