"""Score videos in memory, as a library and as a reward."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from PIL import Image

from t2v_eval.api.scores import Rewards, Score
from t2v_eval.api.suites import SuiteSpec, open_suite
from t2v_eval.checks.config import CheckSpec, JudgeConfig, JudgeSpec
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import Event, Mode, Prompt, Record, VoteRule
from t2v_eval.engine.in_memory import InMemoryJudging, Opener
from t2v_eval.english.events import events_of
from t2v_eval.errors import InputError, Stopped, Unreadable, unknown
from t2v_eval.runs.verdicts import VideoChecks
from t2v_eval.suites.given import Events, story_of_events, story_of_text
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments, read_settings
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.global_state import preserved_global_state
from t2v_eval.video.images import FOLDER_FPS
from t2v_eval.video.memory import FrameFormat, Layout, frames_of, in_memory, is_array, with_known_range

Story = Prompt | str | Events


class ArrayOptions(TypedDict, total=False):
    """How to read a video that is given as an array or a tensor."""

    layout: Layout | None  # the order of an array's axes, where its shape does not tell
    value_range: tuple[float, float] | None  # black and white, unless they are 0 and 1, or 0 and 255 in uint8


class _Options(Record):
    vote: VoteRule
    max_cost: float | None


class Scorer:
    """Loads a judge once, and scores videos against stories without writing anything.

    The options are those of `score`. With `suite`, a story may also be given by its prompt's text or its id.
    """

    def __init__(
        self,
        judge: JudgeSpec = "auto",
        *,
        suite: SuiteSpec | None = None,
        mode: Mode = "told",
        protocol: str = "default",
        base_url: str | None = None,
        votes: int | None = None,
        vote: VoteRule = "unanimous",
        checks: Sequence[CheckSpec] = (),
        judge_settings: Mapping[str, Any] | None = None,
        decoder: str = "pyav",
        early_stop: bool = False,
        max_cost: float | None = None,
        **others: Any,
    ) -> None:
        judging: dict[str, Any] = {"protocol": protocol, "base_url": base_url, "votes": votes, "checks": checks}
        judging |= {"judge": judge, "decoder": decoder, "early_stop": early_stop}
        for name in others:
            if name in FrameFormat.model_fields:
                raise InputError(f"{name} belongs to the video. Give it in each call: scorer(video, story, {name}=...)")
            error = unknown("option", name, [*judging, *_Options.model_fields, "suite", "mode", "judge_settings"])
            raise InputError(f"{error} A setting of the judge goes into judge_settings={{{name!r}: ...}}.")
        options = read_settings(_Options, {"vote": vote, "max_cost": max_cost}, "The option")
        if early_stop and vote != "unanimous":
            raise InputError(f"early_stop leaves out votes that vote={vote!r} needs. Give one or the other.")
        self._vote = options.vote
        self._suite = None if suite is None else _index_suite(suite, mode)
        with preserved_global_state():
            self._scorer = VideoScorer(JudgeConfig.of(**judging, settings=judge_settings), Budget(options.max_cost))
        self.instrument = self._scorer.instrument
        self._judging = InMemoryJudging(self._scorer)

    def __call__(self, video: Any, story: Story, fps: float = FOLDER_FPS, **frames: Unpack[ArrayOptions]) -> Score:
        """Score one video against one story.

        `video` is a path, PIL images, or an array or tensor. `story` is a prompt, its text, or a list of events. `fps`
        is the rate of frames in memory or in a folder. A file has its own.
        """
        if isinstance(video, str | PathLike) and not _exists(video):
            raise InputError(f"The video {video} does not exist.")
        return self._score_videos({"video": video}, [self._to_prompt(story, "story")], _frame_format(fps, frames))[0]

    def batch(
        self, videos: Any, stories: Story | Sequence[Story], fps: float = FOLDER_FPS, **frames: Unpack[ArrayOptions]
    ) -> list[Score]:
        """Return a score for each video. `stories` has one for each, or is one for all."""
        listed = _split_batch(videos)
        named = {f"videos[{number}]": video for number, video in enumerate(listed)}
        return self._score_videos(
            named, self._prompt_per_video(stories, len(listed)), with_known_range(_frame_format(fps, frames), videos)
        )

    def reward(
        self, videos: Any, stories: Story | Sequence[Story], fps: float = FOLDER_FPS, **frames: Unpack[ArrayOptions]
    ) -> Rewards:
        """Return a smooth score from 0 to 1 for each video, or NaN where it could not be judged."""
        return Rewards(self.batch(videos, stories, fps, **frames))

    def close(self) -> None:
        """Free the weights or connections."""
        self._scorer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _score_videos(self, videos: dict[str, Any], stories: list[Prompt], frame_format: FrameFormat) -> list[Score]:
        """Score each video against its story. The keys of `videos` name them in errors and warnings.

        If judging is `Stopped`, the exception gets the scores so far as `scores`.
        """
        converted: dict[int, Opener | Score] = {}  # by id(), so that a video that is given twice is converted once
        scores: list[Score] = []
        openers: dict[int, Opener] = {}  # of the videos that can be judged, by their index in `scores`
        for index, (argument, video) in enumerate(videos.items()):
            if id(video) not in converted:
                converted[id(video)] = self._opener_or_failure(video, frame_format, argument)
            opener = converted[id(video)]
            if isinstance(opener, Score):
                scores.append(opener)
            else:
                scores.append(Score("failed", "Judging stopped before it."))
                openers[index] = opener
        indices = list(openers)

        def store_score(pair_index: int, checks: VideoChecks) -> None:
            scores[indices[pair_index]] = Score.of(checks, self._vote)

        try:
            prompts = self._judging.with_events([stories[index] for index in indices])
            self._judging.judge(list(zip(openers.values(), prompts, strict=True)), store_score)
        except Stopped as stop:
            stop.scores = scores  # type: ignore[attr-defined]
            raise
        for argument, score in zip(videos, scores, strict=True):
            if score.reason:
                log.warning("%s: %s: %s", argument, score.status, score.reason)
        return scores

    def _opener_or_failure(self, video: Any, frame_format: FrameFormat, argument: str) -> Opener | Score:
        """Return a function that opens the video, or its final `Score` if it is missing or unreadable."""
        try:
            if not isinstance(video, str | PathLike):
                return in_memory(video, frame_format, argument).fresh
            if not _exists(video):
                return Score("missing", f"{video} does not exist.")
            file = self._scorer.open(Path(video).expanduser())
            if file.path.is_dir() and frame_format.fps != FOLDER_FPS:
                return in_memory([frame.image for frame in file.frames()], frame_format, argument).fresh
        except Unreadable as error:
            return Score("unreadable", str(error))
        return partial(self._scorer.open, file.path)

    def _prompt_per_video(self, stories: Any, count: int) -> list[Prompt]:
        """Turn `stories` into a prompt for each of `count` videos. One story, or one list of events, serves all."""
        if isinstance(stories, str | Prompt | Event | Mapping) or not isinstance(stories, Iterable):
            return [self._to_prompt(stories, "stories")] * count
        listed = list(stories)
        if any(map(_is_event, listed)):
            return [self._to_prompt(listed, "stories")] * count
        if len(listed) != count:
            raise InputError(
                f"stories has {len(listed)} entries, and videos has {count}. Give a story for each video. For the "
                "same events on all of them: [events] * len(videos)."
            )
        if self._suite is None:
            _refuse_if_could_be_events(listed)
        return [self._to_prompt(story, f"stories[{number}]") for number, story in enumerate(listed)]

    def _to_prompt(self, story: Any, argument: str) -> Prompt:
        """Turn a story in any accepted form into a `Prompt`. With a suite, text is looked up in it."""
        if isinstance(story, Mapping) and "events" not in story and isinstance(story.get("prompt"), str):
            story = story["prompt"]
        if not isinstance(story, str):
            return story_of_events(story, story.id if isinstance(story, Prompt) else "story", argument)
        if self._suite is None:
            return story_of_text(story, "story", argument)
        matches = self._suite.get(" ".join(story.split()), [])
        if len({prompt.events for prompt in matches}) != 1:
            problem = (
                "several stories of the suite. Give the id" if matches else "no story of the suite. Give its prompt"
            )
            raise InputError(f"{argument}, {story[:80]!r}, is the text of {problem}, or its events.")
        return matches[0]


def _frame_format(fps: float, options: Mapping[str, Any]) -> FrameFormat:
    """Validate a call's `fps`, `layout` and `value_range`."""
    given = {key: value for key, value in {"fps": fps, **options}.items() if value is not None}
    return read_settings(FrameFormat, given, "The argument")


def _is_event(entry: object) -> bool:
    """Return whether an entry of a list is one event, as opposed to a whole story."""
    return isinstance(entry, Event) or (isinstance(entry, Mapping) and not entry.keys() & {"events", "prompt"})


def _refuse_if_could_be_events(texts: Sequence[object]) -> None:
    """Raise `InputError` if a list of strings may as well be one story's events as a prompt for each video.

    That is so if they differ, and some tell a single act.
    """
    strings = [text for text in texts if isinstance(text, str) and text.strip()]
    if len(strings) == len(texts) and len(set(strings)) > 1 and any(len(events_of(text)) == 1 for text in strings):
        raise InputError(
            "stories could be the events of one story, or a prompt for each video. For the same events on every video, "
            "give [stories] * len(videos). For a prompt each, give [{'prompt': text} for text in stories], or build "
            "the scorer with the suite that they come from."
        )


@checks_arguments
def _index_suite(suite: SuiteSpec, mode: Mode) -> dict[str, list[Prompt]]:
    """Load a suite, and return its prompts by id, text and short text, with white space collapsed."""
    by_text: dict[str, list[Prompt]] = {}
    for prompt in open_suite(suite, mode).prompts:
        for text in filter(None, (prompt.id, prompt.text, prompt.short)):
            by_text.setdefault(" ".join(text.split()), []).append(prompt)
    return by_text


def _exists(path: "str | PathLike[str]") -> bool:
    """Return whether a path exists. An empty or overlong one does not."""
    try:
        return bool(str(path)) and Path(path).expanduser().exists()
    except OSError:  # too long for a name, as when a prompt is given in its place
        return False


def _split_batch(videos: Any) -> list[Any]:
    """Return a batch, given as a list or as an array with 5 axes, as a list of videos."""
    videos = frames_of(videos)
    if is_array(videos) and len(videos.shape) != 5:
        raise InputError(f"videos has the shape {tuple(videos.shape)}, but a batch has 5 axes. For one: video[None].")
    if isinstance(videos, str | bytes | Mapping) or not isinstance(videos, Iterable):
        raise InputError(f"videos must be a list of videos or an array with 5 axes, not {type(videos).__name__}.")
    listed = list(videos)
    if any(isinstance(video, Image.Image) for video in listed):
        raise InputError("videos is a list of images, which is one video. Give [video], or call the scorer itself.")
    return listed
