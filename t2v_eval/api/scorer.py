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
from t2v_eval.utils.arguments import read_settings
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.global_state import left_as_found
from t2v_eval.video.images import FOLDER_FPS
from t2v_eval.video.memory import FrameFormat, Layout, frames_of, in_memory, is_array, with_known_range

Story = Prompt | str | Events


class ArrayOptions(TypedDict, total=False):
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
        asking: dict[str, Any] = {"protocol": protocol, "base_url": base_url, "votes": votes, "checks": checks}
        asking |= {"judge": judge, "decoder": decoder, "early_stop": early_stop}
        for name in others:
            if name in FrameFormat.model_fields:
                raise InputError(f"{name} belongs to the video. Give it in each call: scorer(video, story, {name}=...)")
            error = unknown("option", name, [*asking, *_Options.model_fields, "suite", "mode", "judge_settings"])
            raise InputError(f"{error} A setting of the judge goes into judge_settings={{{name!r}: ...}}.")
        options = read_settings(_Options, {"vote": vote, "max_cost": max_cost}, "The option")
        if early_stop and vote != "unanimous":
            raise InputError(f"early_stop leaves out votes that vote={vote!r} needs. Give one or the other.")
        self._vote, self._suite = options.vote, None if suite is None else _by_text(suite, mode)
        with left_as_found():
            self._scorer = VideoScorer(JudgeConfig.of(**asking, settings=judge_settings), Budget(options.max_cost))
        self._scorer.judge.votes = self._scorer.instrument.votes
        self.instrument = self._scorer.instrument
        self._judging = InMemoryJudging(self._scorer)

    def __call__(self, video: Any, story: Story, fps: float = FOLDER_FPS, **frames: Unpack[ArrayOptions]) -> Score:
        """`video` is a path, PIL images, or an array or tensor. `story` is a prompt, its text, or a list of events.

        `fps` is the rate of frames in memory or in a folder. A file has its own.
        """
        if isinstance(video, str | PathLike) and not _exists(video):
            raise InputError(f"The video {video} does not exist.")
        return self._scores({"video": video}, [self._story(story, "story")], _format(fps, frames))[0]

    def batch(
        self, videos: Any, stories: Story | Sequence[Story], fps: float = FOLDER_FPS, **frames: Unpack[ArrayOptions]
    ) -> list[Score]:
        """A score for each video. `stories` has one for each, or is one for all."""
        listed = _each_video(videos)
        named = {f"videos[{number}]": video for number, video in enumerate(listed)}
        return self._scores(named, self._stories(stories, len(listed)), with_known_range(_format(fps, frames), videos))

    def reward(
        self, videos: Any, stories: Story | Sequence[Story], fps: float = FOLDER_FPS, **frames: Unpack[ArrayOptions]
    ) -> Rewards:
        """A smooth score from 0 to 1 for each video, or NaN where it could not be judged."""
        return Rewards(self.batch(videos, stories, fps, **frames))

    def close(self) -> None:
        """Free the weights or connections."""
        self._scorer.judge.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _scores(self, videos: dict[str, Any], stories: list[Prompt], form: FrameFormat) -> list[Score]:
        opened: dict[int, Opener | Score] = {}  # a video that is given twice is converted once
        for argument, video in videos.items():
            opened[id(video)] = opened.get(id(video)) or self._open(video, form, argument)
        found = [opened[id(video)] for video in videos.values()]
        scores = [one if isinstance(one, Score) else Score("failed", "Judging stopped before it.") for one in found]
        openers = {at: one for at, one in enumerate(found) if callable(one)}
        places = list(openers)

        def keep(number: int, checks: VideoChecks) -> None:
            scores[places[number]] = Score.of(checks, self._vote)

        try:
            read = self._judging.with_events([stories[at] for at in places])
            self._judging.judge(list(zip(openers.values(), read, strict=True)), keep)
        except Stopped as stop:
            stop.scores = scores  # type: ignore[attr-defined]
            raise
        for argument, score in zip(videos, scores, strict=True):
            if score.reason:
                log.warning("%s: %s: %s", argument, score.status, score.reason)
        return scores

    def _open(self, video: Any, form: FrameFormat, argument: str) -> Opener | Score:
        try:
            if not isinstance(video, str | PathLike):
                return in_memory(video, form, argument).fresh
            if not _exists(video):
                return Score("missing", f"{video} does not exist.")
            file = self._scorer.open(Path(video).expanduser())
            if file.path.is_dir() and form.fps != FOLDER_FPS:
                return in_memory([frame.image for frame in file.frames()], form, argument).fresh
        except Unreadable as error:
            return Score("unreadable", str(error))
        return partial(self._scorer.open, file.path)

    def _stories(self, stories: Any, count: int) -> list[Prompt]:
        if isinstance(stories, str | Prompt | Event | Mapping) or not isinstance(stories, Iterable):
            return [self._story(stories, "stories")] * count
        listed = list(stories)
        if any(map(_is_event, listed)):
            return [self._story(listed, "stories")] * count
        if len(listed) != count:
            raise InputError(
                f"stories has {len(listed)} entries, and videos has {count}. Give a story for each video. For the "
                "same events on all of them: [events] * len(videos)."
            )
        if self._suite is None:
            _refuse_if_events(listed)
        return [self._story(one, f"stories[{number}]") for number, one in enumerate(listed)]

    def _story(self, story: Any, argument: str) -> Prompt:
        if isinstance(story, Mapping) and "events" not in story and isinstance(story.get("prompt"), str):
            story = story["prompt"]
        if not isinstance(story, str):
            return story_of_events(story, story.id if isinstance(story, Prompt) else "story", argument)
        if self._suite is None:
            return story_of_text(story, "story", argument)
        found = self._suite.get(" ".join(story.split()), [])
        if len({prompt.events for prompt in found}) != 1:
            fault = "several stories of the suite. Give the id" if found else "no story of the suite. Give its prompt"
            raise InputError(f"{argument}, {story[:80]!r}, is the text of {fault}, or its events.")
        return found[0]


def _format(fps: float, options: Mapping[str, Any]) -> FrameFormat:
    given = {key: value for key, value in {"fps": fps, **options}.items() if value is not None}
    return read_settings(FrameFormat, given, "The argument")


def _is_event(entry: object) -> bool:
    return isinstance(entry, Event) or (isinstance(entry, Mapping) and not entry.keys() & {"events", "prompt"})


def _refuse_if_events(texts: Sequence[object]) -> None:
    """Different strings, of which some tell a single act, may as well be one story's events as a prompt each."""
    strings = [text for text in texts if isinstance(text, str) and text.strip()]
    if len(strings) == len(texts) and len(set(strings)) > 1 and any(len(events_of(one)) == 1 for one in strings):
        raise InputError(
            "stories could be the events of one story, or a prompt for each video. For the same events on every video, "
            "give [stories] * len(videos). For a prompt each, give [{'prompt': text} for text in stories], or build "
            "the scorer with the suite that they come from."
        )


def _by_text(suite: SuiteSpec, mode: Mode) -> dict[str, list[Prompt]]:
    found: dict[str, list[Prompt]] = {}
    for prompt in open_suite(suite, mode).prompts:
        for text in filter(None, (prompt.id, prompt.text, prompt.short)):
            found.setdefault(" ".join(text.split()), []).append(prompt)
    return found


def _exists(path: "str | PathLike[str]") -> bool:
    try:
        return bool(str(path)) and Path(path).expanduser().exists()
    except OSError:  # too long for a name, as when a prompt is given in its place
        return False


def _each_video(videos: Any) -> list[Any]:
    videos = frames_of(videos)
    if is_array(videos) and len(videos.shape) != 5:
        raise InputError(f"videos has the shape {tuple(videos.shape)}, but a batch has 5 axes. For one: video[None].")
    if isinstance(videos, str | bytes | Mapping) or not isinstance(videos, Iterable):
        raise InputError(f"videos must be a list of videos or an array with 5 axes, not {type(videos).__name__}.")
    listed = list(videos)
    if any(isinstance(one, Image.Image) for one in listed):
        raise InputError("videos is a list of images, which is one video. Give [video], or call the scorer itself.")
    return listed
