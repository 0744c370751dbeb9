"""Making a run's videos, a clip at a time."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PIL.Image import Image

from t2v_eval.core import Prompt, Suite, Usage, digest, with_events_found
from t2v_eval.engine.worker import Stage
from t2v_eval.errors import InputError, ItemError, Refused, Unreadable
from t2v_eval.generators.base import CHAIN, Clip, ClipRequest, Generator
from t2v_eval.generators.fitting import warn_if_too_short
from t2v_eval.generators.receipts import receipts_in
from t2v_eval.runs.first_frames import first_frame
from t2v_eval.runs.folder import Run
from t2v_eval.runs.purchases import clear_work, keep_cost, work_folder
from t2v_eval.runs.records import Item, Manifest, VideoRecord
from t2v_eval.runs.stamps import Stamp, stamp
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.utils import log
from t2v_eval.utils.environment import versions
from t2v_eval.utils.files import replacing, sha256, slug
from t2v_eval.video.frame import VideoInfo
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import join_videos


def extended_run(path: Path, held: Run | None, manifest: Manifest, suite: Suite, limit: int | None) -> Run:
    """The run at `path` with these seeds and prompts added. It keeps the stories of the suite that it already has."""
    asked = dict.fromkeys((prompt.id for prompt in suite.asked(limit)), manifest.seeds)
    if held:
        for story, seeds in held.manifest.asked.items():
            asked[story] = tuple(sorted({*seeds, *asked.get(story, ())}))
    prompts = with_events_found((one for one in suite.prompts if one.id in asked), held.prompts if held else ())
    manifest = manifest.asking({prompt.id: asked[prompt.id] for prompt in prompts})
    return held.changed_to(manifest, prompts) if held else Run(path, manifest, prompts)


def generating_label(run: Run) -> str:
    return f"Generating with {run.manifest.model}"


class GenerateStage(Stage):
    def __init__(self, run: Run, generator: Generator) -> None:
        self.label = generating_label(run)
        self.locks = run.path / "locks" / "generate"
        self.concurrency = generator.concurrency
        self.paid = generator.paid
        self._run, self._generator, self.model = run, generator, generator
        self._plans: dict[str, tuple[str, ...] | Refused] = {}

    def is_done(self, item: Item) -> bool:
        record = self._run.videos.get(item.key)
        if record is None or record.status == "failed":
            return False
        if record.file is None:
            return True
        now = self._run.stamp_of(record)
        return now is not None and not self._is_damaged(record, now)

    def _is_damaged(self, record: VideoRecord, now: Stamp) -> bool:
        """Whether the video can no longer be read. Only one that is not as it was made is decoded."""
        if record.stamp == now and not record.altered:
            return False
        if not record.altered and self._run.hash_of(record, now) == record.sha256:
            return False
        return not _is_readable(self._run.path / str(record.file))

    def check(self, items: Sequence[Item]) -> None:
        """Before any weights load: say which prompts cannot be sent or will not fit a clip, and stop if none can."""
        prompts = {item.prompt.id: item.prompt for item in items}
        self._check_images(list(prompts.values()))
        refusals = {name: plan for name, prompt in prompts.items() if isinstance(plan := self._plan(prompt), Refused)}
        sent = ((prompt, len(plan)) for prompt in prompts.values() if isinstance(plan := self._plan(prompt), tuple))
        warn_if_too_short(self._generator.info, sent)
        if not refusals:
            return
        name, reason = next(iter(refusals.items()))
        if len(refusals) == len(self._run.prompts):
            raise InputError(f"{self._generator.info.name} can take none of these prompts. {name}: {reason}")
        log.warning("%d of the prompts cannot be sent and will count as refused. %s: %s", len(refusals), name, reason)

    def _check_images(self, prompts: Sequence[Prompt]) -> None:
        pictured = [prompt for prompt in prompts if prompt.image]
        if pictured and not self._generator.takes_image:
            raise InputError(
                f"{self._generator.info.name} cannot start from a picture, and {len(pictured)} of the stories have an "
                f"`image`, such as {pictured[0].id!r}. Remove it from the suite, or use a model that takes one: "
                "wan-2.2-5b, ltx-video, ltx-2, or a plug-in with a parameter `image`."
            )
        for prompt in pictured:
            first_frame(self._run, prompt)

    def estimate(self, items: Sequence[Item]) -> Usage:
        if not self.paid:
            return Usage()
        return Usage.total(self._unpaid(item) for item in items if not isinstance(self._plan(item.prompt), Refused))

    def _unpaid(self, item: Item) -> Usage:
        """The usage of one video, less the jobs that an earlier command has bought."""
        from t2v_eval.generators.hosted.submitter import jobs_bought

        whole = self._generator.estimate(item.prompt)
        if not (bought := min(whole.requests, sum(map(jobs_bought, self._shot_folders(item))))):
            return whole
        left = whole.requests - bought
        return Usage(requests=left, cost=(whole.cost and whole.cost * left / whole.requests) if left else 0.0)

    def clips(self, items: Sequence[Item]) -> int:
        return sum(len(plan) for item in items if not isinstance(plan := self._plan(item.prompt), Refused))

    def do(self, item: Item, upcoming: Sequence[Item], progress: Callable[[float], None]) -> bool:
        plans = (self._plan(later.prompt) for later in (item, *upcoming))
        self._generator.expect([text for plan in plans if not isinstance(plan, Refused) for text in plan])
        if (earlier := self._run.videos.get(item.key)) and earlier.status == "ready":
            keep_cost(self._run, item.key, earlier)
        try:
            record = self._make(item, progress)
        except Refused as refusal:
            log.warning("%s was refused: %s", item.prompt.id, refusal)
            self._run.videos.put(item.key, self._record(item, status="refused", reason=str(refusal)))
            return True
        except ItemError as error:
            self.record_failure(item, str(error))
            return False
        self._run.videos.put(item.key, record)
        clear_work(self._run, item.key)
        return True

    def record_failure(self, item: Item, reason: str) -> None:
        log.warning("%s failed: %s", item.prompt.id, reason)
        self._run.videos.put(item.key, self._record(item, status="failed", reason=reason))

    def _plan(self, prompt: Prompt) -> tuple[str, ...] | Refused:
        if prompt.id not in self._plans:
            try:
                self._plans[prompt.id] = self._generator.plan(prompt)
            except Refused as refusal:
                self._plans[prompt.id] = Refused(str(refusal))  # without the traceback, which holds memory
        return self._plans[prompt.id]

    def _workdir(self, item: Item) -> Path:
        return work_folder(self._run, item.key)

    def _shot_folders(self, item: Item) -> list[Path]:
        plan = self._plan(item.prompt)
        texts = () if isinstance(plan, Refused) else plan
        return [self._workdir(item) / f"{number}-{digest(text)[:8]}" for number, text in enumerate(texts)]

    def _record(self, item: Item, **fields: object) -> VideoRecord:
        """The item's record, with the clips made so far, since they were paid for even if a later one fails."""
        clips = tuple(filter(None, (read_record(folder / "clip.json", Clip) for folder in self._shot_folders(item))))
        common = {"id": item.prompt.id, "seed": item.seed, "clips": clips, "environment": versions()}
        return VideoRecord.model_validate(common | fields)

    def _make(self, item: Item, progress: Callable[[float], None]) -> VideoRecord:
        texts = self._plan(item.prompt)
        if isinstance(texts, Refused):
            raise texts
        name = f"videos/{slug(item.prompt.id)}.s{item.seed}.{item.key[:8]}.mp4"
        file = self._run.path / name
        if not (_is_own(file) and _is_readable(file)):
            clips = [folder / "clip.mp4" for folder in self._shot_folders(item)]
            for number, (text, clip) in enumerate(zip(texts, clips, strict=True)):
                if not _is_own(clip):
                    share = _share_of(progress, number, len(texts))
                    image = self._start_of(item.prompt, clips[:number])
                    self._make_clip(
                        ClipRequest(item.prompt, text, item.seed, clip.parent, share, image, number + 1), clip
                    )
            if len(clips) == 1:
                file.parent.mkdir(exist_ok=True)
                clips[0].replace(file)
            else:
                with replacing(file) as draft:
                    join_videos(clips, draft)
        return self._record(item, file=name, info=self._info(item, file), sha256=sha256(file), stamp=stamp(file))

    def _start_of(self, prompt: Prompt, earlier: Sequence[Path]) -> Image | None:
        """The picture that a shot starts from. It is read from the clip's file, so that a restart changes nothing."""
        if not earlier:
            return first_frame(self._run, prompt)
        if not self._generator.info.settings.get(CHAIN):
            return None
        before = Video(earlier[-1])
        return before.frames_at([before.info.duration])[0].image

    def _info(self, item: Item, file: Path) -> VideoInfo:
        """The video's size and rate. A lone clip need not be decoded again for them."""
        folder, *others = self._shot_folders(item)
        clip = None if others else read_record(folder / "clip.json", Clip)
        return VideoInfo(**clip.details["output"]) if clip else Video(file).info

    def _make_clip(self, request: ClipRequest, file: Path) -> None:
        with replacing(file) as draft:
            clip = self._generator.make(request, draft)
            came_out: dict[str, object] = {
                "output": Video(draft).info.as_dict()
            }  # decoding it all proves that it is whole
            came_out |= {"receipts": count} if (count := len(receipts_in(file.parent))) else {}
            write_record(file.with_suffix(".json"), clip.model_copy(update={"details": clip.details | came_out}))


def _is_own(file: Path) -> bool:
    """Whether an earlier command left this file. A link, in someone else's run, could lead to any video."""
    return file.exists() and not file.is_symlink()


def _is_readable(file: Path) -> bool:
    try:
        return bool(Video(file).info)
    except Unreadable:
        return False


def _share_of(progress: Callable[[float], None], number: int, count: int) -> Callable[[float], None]:
    return lambda share: progress((number + share) / count)
