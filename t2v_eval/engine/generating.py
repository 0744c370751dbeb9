"""Making a run's videos, a clip at a time."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PIL.Image import Image

from t2v_eval.core import Prompt, Suite, Usage, digest, with_stored_events
from t2v_eval.engine.worker import Stage
from t2v_eval.errors import InputError, ItemError, Refused, Unreadable
from t2v_eval.generators.base import CHAIN, Clip, ClipRequest, Generator
from t2v_eval.generators.fitting import warn_if_too_short
from t2v_eval.generators.receipts import receipts_in
from t2v_eval.runs.first_frames import first_frame
from t2v_eval.runs.folder import Run
from t2v_eval.runs.purchases import clear_work, delete_record_keeping_cost, work_folder
from t2v_eval.runs.records import Item, Manifest, VideoRecord
from t2v_eval.runs.stamps import Stamp, stamp
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.utils import log
from t2v_eval.utils.environment import versions
from t2v_eval.utils.files import replacing, sha256, slug
from t2v_eval.video.frame import VideoInfo
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import join_videos


def extended_run(path: Path, stored_run: Run | None, manifest: Manifest, suite: Suite, limit: int | None) -> Run:
    """Return the run at `path`, unsaved, with these seeds and prompts added to those of the suite that it has."""
    asked = dict.fromkeys((prompt.id for prompt in suite.asked(limit)), manifest.seeds)
    if stored_run:
        for story, seeds in stored_run.manifest.asked.items():
            asked[story] = tuple(sorted({*seeds, *asked.get(story, ())}))
    prompts = with_stored_events(
        (prompt for prompt in suite.prompts if prompt.id in asked), stored_run.prompts if stored_run else ()
    )
    manifest = manifest.asking({prompt.id: asked[prompt.id] for prompt in prompts})
    return stored_run.changed_to(manifest, prompts) if stored_run else Run(path, manifest, prompts)


def generating_label(run: Run) -> str:
    return f"Generating with {run.manifest.model}"


class GenerateStage(Stage):
    """Makes the videos of one run with one generator, and records each."""

    def __init__(self, run: Run, generator: Generator) -> None:
        self.label = generating_label(run)
        self.locks = run.path / "locks" / "generate"
        self.concurrency = generator.concurrency
        self.paid = generator.paid
        self._run, self._generator, self.model = run, generator, generator
        self._texts_by_story: dict[str, tuple[str, ...] | Refused] = {}

    def is_done(self, item: Item) -> bool:
        """Return whether the item was refused for good, or has a video that can still be read."""
        record = self._run.videos.get(item.key)
        if record is None or record.status == "failed":
            return False
        if record.file is None:
            return True
        now = self._run.stamp_of(record)
        return now is not None and not self._is_damaged(record, now)

    def _is_damaged(self, record: VideoRecord, now: Stamp) -> bool:
        """Return whether the video can no longer be read. It is decoded only if it has changed since it was made."""
        if record.stamp == now and not record.altered:
            return False
        if not record.altered and self._run.hash_of(record, now) == record.sha256:
            return False
        return not _is_readable(self._run.path / str(record.file))

    def check(self, items: Sequence[Item]) -> None:
        """Warn of prompts that cannot be sent or will not fit a clip. Raise if none can be sent. Loads no weights."""
        prompts = list({item.prompt.id: item.prompt for item in items}.values())
        self._check_images(prompts)
        refusals, clip_counts = {}, []
        for prompt in prompts:
            texts = self._clip_texts(prompt)
            if isinstance(texts, Refused):
                refusals[prompt.id] = texts
            else:
                clip_counts.append((prompt, len(texts)))
        warn_if_too_short(self._generator.info, clip_counts)
        if not refusals:
            return
        name, reason = next(iter(refusals.items()))
        if len(refusals) == len(self._run.prompts):
            raise InputError(f"{self._generator.info.name} can take none of these prompts. {name}: {reason}")
        log.warning("%d of the prompts cannot be sent and will count as refused. %s: %s", len(refusals), name, reason)

    def _check_images(self, prompts: Sequence[Prompt]) -> None:
        """Raise `InputError` if a story's opening image cannot be read, or the generator takes none."""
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
        """Estimate what a paid generator will charge for the items."""
        if not self.paid:
            return Usage()
        return Usage.total(
            self._remaining_usage(item) for item in items if not isinstance(self._clip_texts(item.prompt), Refused)
        )

    def _remaining_usage(self, item: Item) -> Usage:
        """Estimate the usage of one video, less the jobs that an earlier command has bought."""
        from t2v_eval.generators.hosted.submitter import count_accepted_jobs

        full = self._generator.estimate(item.prompt)
        bought = min(full.requests, sum(map(count_accepted_jobs, self._shot_folders(item))))
        if not bought:
            return full
        left = full.requests - bought
        if not left:
            return Usage(requests=0, cost=0.0)
        return Usage(requests=left, cost=None if full.cost is None else full.cost * left / full.requests)

    def clips(self, items: Sequence[Item]) -> int:
        """Return how many clips the items' videos are made of."""
        return sum(len(self._sendable_texts(item.prompt)) for item in items)

    def do(self, item: Item, upcoming: Sequence[Item], progress: Callable[[float], None]) -> bool:
        """Make the item's video, and record it or the refusal. Return False if it failed and is worth another try."""
        self._generator.expect([text for queued in (item, *upcoming) for text in self._sendable_texts(queued.prompt)])
        if (earlier := self._run.videos.get(item.key)) and earlier.status == "ready":
            delete_record_keeping_cost(self._run, item.key, earlier)
        try:
            record = self._make_video(item, progress)
        except Refused as refusal:
            log.warning("%s was refused: %s", item.prompt.id, refusal)
            self._run.videos.put(item.key, self._build_record(item, status="refused", reason=str(refusal)))
            return True
        except ItemError as error:
            self.record_failure(item, str(error))
            return False
        self._run.videos.put(item.key, record)
        clear_work(self._run, item.key)
        return True

    def record_failure(self, item: Item, reason: str) -> None:
        log.warning("%s failed: %s", item.prompt.id, reason)
        self._run.videos.put(item.key, self._build_record(item, status="failed", reason=reason))

    def _clip_texts(self, prompt: Prompt) -> tuple[str, ...] | Refused:
        """Return the text to send for each of the prompt's clips, or the generator's refusal. The result is cached."""
        if prompt.id not in self._texts_by_story:
            try:
                self._texts_by_story[prompt.id] = self._generator.plan(prompt)
            except Refused as refusal:
                self._texts_by_story[prompt.id] = Refused(str(refusal))  # without the traceback, which holds memory
        return self._texts_by_story[prompt.id]

    def _sendable_texts(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the text of each of the prompt's clips, or none if the generator refuses it."""
        texts = self._clip_texts(prompt)
        return () if isinstance(texts, Refused) else texts

    def _shot_folders(self, item: Item) -> list[Path]:
        """Return the work folder of each of the item's clips."""
        parent, texts = work_folder(self._run, item.key), self._sendable_texts(item.prompt)
        return [parent / f"{number}-{digest(text)[:8]}" for number, text in enumerate(texts)]

    def _build_record(self, item: Item, **fields: object) -> VideoRecord:
        """Return the item's record, with the clips made so far, since they were paid for even if a later one fails."""
        clips = tuple(filter(None, (read_record(folder / "clip.json", Clip) for folder in self._shot_folders(item))))
        common = {"id": item.prompt.id, "seed": item.seed, "clips": clips, "environment": versions()}
        return VideoRecord.model_validate(common | fields)

    def _make_video(self, item: Item, progress: Callable[[float], None]) -> VideoRecord:
        """Make the item's missing clips, join them into its video, and return its record. Earlier work is reused."""
        texts = self._clip_texts(item.prompt)
        if isinstance(texts, Refused):
            raise texts
        name = f"videos/{slug(item.prompt.id)}.s{item.seed}.{item.key[:8]}.mp4"
        file = self._run.path / name
        if not (_is_real_file(file) and _is_readable(file)):
            clips = [folder / "clip.mp4" for folder in self._shot_folders(item)]
            for number, (text, clip) in enumerate(zip(texts, clips, strict=True)):
                if not _is_real_file(clip):
                    share = _clip_progress(progress, number, len(texts))
                    image = self._first_image(item.prompt, clips[:number])
                    self._make_clip(
                        ClipRequest(item.prompt, text, item.seed, clip.parent, share, image, number + 1), clip
                    )
            if len(clips) == 1:
                file.parent.mkdir(exist_ok=True)
                clips[0].replace(file)
            else:
                with replacing(file) as draft:
                    join_videos(clips, draft)
        return self._build_record(
            item, file=name, info=self._video_info(item, file), sha256=sha256(file), stamp=stamp(file)
        )

    def _first_image(self, prompt: Prompt, earlier: Sequence[Path]) -> Image | None:
        """Return the picture that a shot starts from, if any: the story's own, or the last frame of the clip before.

        That frame is read from the clip's file, so that a restart changes nothing.
        """
        if not earlier:
            return first_frame(self._run, prompt)
        if not self._generator.info.settings.get(CHAIN):
            return None
        before = Video(earlier[-1])
        return before.frames_at([before.info.duration])[0].image

    def _video_info(self, item: Item, file: Path) -> VideoInfo:
        """Return the video's size and rate: from the record of its lone clip, or else by decoding it."""
        folder, *others = self._shot_folders(item)
        clip = None if others else read_record(folder / "clip.json", Clip)
        return VideoInfo(**clip.details["output"]) if clip else Video(file).info

    def _make_clip(self, request: ClipRequest, file: Path) -> None:
        """Generate one clip into `file`, and write its record beside it."""
        with replacing(file) as draft:
            clip = self._generator.make(request, draft)
            details = clip.details | {"output": Video(draft).info.as_dict()}  # decoding it all proves that it is whole
            if receipts := receipts_in(file.parent):
                details["receipts"] = len(receipts)
            write_record(file.with_suffix(".json"), clip.model_copy(update={"details": details}))


def _is_real_file(file: Path) -> bool:
    """Return whether the file exists and is no link. A link, in someone else's run, could lead to any video."""
    return file.exists() and not file.is_symlink()


def _is_readable(file: Path) -> bool:
    try:
        return bool(Video(file).info)
    except Unreadable:
        return False


def _clip_progress(progress: Callable[[float], None], number: int, count: int) -> Callable[[float], None]:
    """Return a progress callback for clip `number` of `count`, which reports its share of the whole video."""
    return lambda share: progress((number + share) / count)
