"""Recording videos made elsewhere in a run. The files themselves are never changed or moved."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from pathlib import Path

from t2v_eval.core import Suite, digest, with_stored_events
from t2v_eval.errors import InputError, Unreadable
from t2v_eval.matching.match import OutsideVideo, VideoKey
from t2v_eval.runs.folder import Run, editing, existing_manifest
from t2v_eval.runs.migrate import upgrade
from t2v_eval.runs.records import Manifest, ShotFile, VideoRecord, video_key
from t2v_eval.runs.stamps import UNREADABLE, content_hash, stamp
from t2v_eval.runs.video_files import has_changed_shot, remember_source
from t2v_eval.utils import log
from t2v_eval.utils.files import path_as_text, sha256_of_all, slug
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import join_videos


@dataclass(frozen=True)
class OutsideVideos:
    """One batch of a model's videos by story and seed, and the run at `out` that is to hold their verdicts."""

    out: Path
    manifest: Manifest
    suite: Suite
    videos: Mapping[VideoKey, OutsideVideo | Path]  # a path will do for a video that is one file
    incomplete: Collection[VideoKey] = ()  # videos of which only some clips are there
    add: bool = False  # keep the stories that the run has and the suite lacks
    source: Path | None = None  # the folder or file that was named
    replace: bool = True  # drop other batches' videos of these stories
    may_mix: bool = True  # whether those may stand beside these, as further seeds

    def check(self) -> None:
        """Raise `InputError` if this batch clashes with one that the run holds."""
        self._merge_with_stored()

    def dry_run(self) -> Run:
        """Return the run as it would be with this batch, without writing anything."""
        run, dropped = self._merge_with_stored()
        run.videos.dry_run()
        return self._put_records(run, dropped, write=False)

    def attach(self) -> Run:
        """Record this batch in the run, which is created if need be, and return the run."""
        existing_manifest(self.out, self.manifest)
        upgrade(self.out)
        with editing(self.out):
            run, dropped = self._merge_with_stored()
            run.save()
            if self._source:
                remember_source(run, self._source)
            if dropped:
                log.warning("%s no longer holds %d of its videos: %s lacks them.", self.out, len(dropped), self.source)
            return self._put_records(run, dropped, write=True)

    def _video(self, key: VideoKey) -> OutsideVideo:
        video = self.videos[key]
        return video if isinstance(video, OutsideVideo) else OutsideVideo(video)

    @cached_property
    def _locations(self) -> dict[VideoKey, Path]:
        """The path from which each video will be read."""
        return {key: _location(self._video(key), key, self.out.absolute()) for key in self.videos}

    @cached_property
    def _source(self) -> str | None:
        """`source` as records store it."""
        return path_as_text(self.source.resolve()) if self.source else None

    def _merge_with_stored(self) -> tuple[Run, list[str]]:
        """Return the run with this batch's stories and seeds, unsaved, and the keys of the records that have to go."""
        stored = Run.existing(self.out, self.manifest) or Run(self.out, self.manifest, ())
        if stored.prompts and self.manifest.suite_origin:
            stored.check_same_suite(self.suite)
        asked_ids = {prompt.id for prompt in self.suite.asked()}
        stored_prompts = {prompt.id: prompt for prompt in stored.prompts}
        prompts = dict(stored_prompts) if self.add else {}
        for prompt in with_stored_events(self.suite.prompts, stored.prompts):
            if prompt.id in asked_ids or prompt.id in stored_prompts:
                prompts[prompt.id] = prompt

        record_keys = {(item.prompt.id, item.seed): item.key for item in stored.items if item.prompt.id in asked_ids}
        records = {key: record for key, name in record_keys.items() if (record := stored.videos.get(name))}
        kept = [] if self.replace else self._kept_from_other_batches(stored, records)
        seeds = {story: stored.manifest.seeds_of(story) for story in stored_prompts}
        seeds |= _expected_seeds(asked_ids, {*self.videos, *self.incomplete}, kept, record_keys)
        manifest = self.manifest.asking({story: seeds[story] for story in prompts})
        dropped = [record_keys[key] for key in records if key not in kept and key not in self.videos]
        return stored.changed_to(manifest, list(prompts.values())), dropped

    def _kept_from_other_batches(self, stored: Run, records: Mapping[VideoKey, VideoRecord]) -> list[VideoKey]:
        """Return the stored videos of other batches that stay beside this one. Raise `InputError` if any clashes.

        A folder that was scored before, or has moved, is not another batch.
        """
        locations = set(self._locations.values())
        other_files: dict[VideoKey, Path | None] = {}
        for key, record in records.items():
            file = stored.locate(record)
            is_in_batch = file == self._locations[key] if key in self.videos else file in locations
            if record.source != self._source and not is_in_batch:
                other_files[key] = file
        duplicates = {key for key, file in other_files.items() if self._has_same_video(key, records[key], file)}
        moved_sources = {records[key].source for key in duplicates if not stored.stamp_of(records[key])}
        kept = []
        for key in other_files:
            has_moved = records[key].source in moved_sources and not stored.stamp_of(records[key])
            if key not in duplicates and not has_moved:
                kept.append(key)
        self._refuse_clashes({key: other_files[key] for key in kept})
        return kept

    def _has_same_video(self, key: VideoKey, record: VideoRecord, file: Path | None) -> bool:
        """Return whether this batch's video for `key` has the same content as a stored record and its `file`."""
        if key not in self.videos:
            return False
        stored_hash = content_hash(file) if file and file.exists() else record.sha256
        if stored_hash is None:  # it was never read, so nothing is lost
            return True
        frames = self._video(key).frames
        return stored_hash == (sha256_of_all(frames) if frames else content_hash(self._locations[key]))

    def _refuse_clashes(self, other_files: Mapping[VideoKey, Path | None]) -> None:
        """Raise `InputError` if another batch has a video of the same story and seed; without `may_mix`, any seed."""
        key_of_story = {story: (story, seed) for story, seed in self.videos}
        clashes = [key for key in other_files if key in self.videos or (key[0] in key_of_story and not self.may_mix)]
        if not clashes:
            return
        key = clashes[0]
        if key in self.videos:
            new_file, hint = self._video(key).file, ""
        else:
            new_file = self._video(key_of_story[key[0]]).file
            hint = f" To add them as further seeds, give --out {self.out}."
        raise InputError(
            f"{self.out} already holds other videos of {len({story for story, _ in clashes})} of these stories, "
            f"such as {other_files[key] or 'an imported one'} for {new_file}. For another model, choose another --out "
            f"and name it with --model. To put these videos in their place, add --replace.{hint}"
        )

    def _put_records(self, run: Run, dropped: Sequence[str], write: bool) -> Run:
        """Remove the `dropped` records and put one for each video. With `write`, also join clips and link frames."""
        for record_key in dropped:
            run.videos.put(record_key, None)
        prompts = {prompt.id: prompt for prompt in run.prompts}
        for (story, seed), location in self._locations.items():
            video = self._video((story, seed))
            file = _assemble(video, location, write)
            is_in_run = bool(video.clips or video.frames) and file == location
            name = path_as_text(file.relative_to(run.path) if is_in_run else file)
            record_key = video_key(prompts[story], seed, None)
            stored = run.videos.get(record_key)
            record = stored if stored and stored.file == name else VideoRecord(id=story, seed=seed, file=name)
            record = _with_current_hashes(run, record, video.clips).model_copy(update={"source": self._source})
            if record != stored:
                run.videos.put(record_key, record)
        return run


def _location(video: OutsideVideo, key: VideoKey, run: Path) -> Path:
    """Return the path to read a video from: its own file or, in the run, its joined clips or links to its frames."""
    if video.clips:
        ending = f"joined-{digest([content_hash(clip) for clip in video.clips])[:8]}.mp4"
    elif video.frames:
        ending = f"frames-{digest([ascii(os.fsencode(frame)) for frame in _absolute_frames(video)])[:8]}"
    else:
        return video.file.resolve()
    story, seed = key
    return run / "videos" / f"{slug(story)}.s{seed}.{ending}"


def _assemble(video: OutsideVideo, location: Path, write: bool) -> Path:
    """Return the path to record for a video. With `write`, first join its clips or link its frames at `location`.

    A clip that cannot be read stands for the video, which is then unreadable.
    """
    if video.frames and write:
        location.mkdir(parents=True, exist_ok=True)
        for frame in _absolute_frames(video):
            link = location / frame.name
            if not link.is_symlink() and not link.exists():
                link.symlink_to(frame)
    if location.exists():
        return location
    for clip in video.clips:
        try:
            _ = Video(clip).info
        except Unreadable:
            return clip.resolve()
    if not (write and video.clips):
        return video.file.resolve()
    join_videos(video.clips, location)
    return location


def _absolute_frames(video: OutsideVideo) -> list[Path]:
    """Return the paths of a video's loose frames, with their folder resolved but not the files, which may be links."""
    folder = video.file.parent.resolve()
    return [folder / frame.name for frame in video.frames]


def _with_current_hashes(run: Run, record: VideoRecord, clips: Sequence[Path]) -> VideoRecord:
    """Return the record with the present hashes of its file and of the clips that were joined into it."""
    changes: dict[str, object] = {}
    if now := run.stamp_of(record):
        content = run.hash_of(record, now)
        changes = {"sha256": content, "stamp": None if content == UNREADABLE else now}
        if content != record.sha256:
            changes["info"] = None
    files = [path_as_text(clip.resolve()) for clip in clips]
    if files != [shot.file for shot in record.shots] or has_changed_shot(record):
        changes["shots"] = tuple(
            ShotFile(file=file, stamp=stamp(clip), sha256=content_hash(clip))
            for file, clip in zip(files, clips, strict=True)
        )
    return record.model_copy(update=changes)


def _expected_seeds(
    stories: Iterable[str], batch: Collection[VideoKey], others: Collection[VideoKey], earlier: Collection[VideoKey]
) -> dict[str, tuple[int, ...]]:
    """Return the seeds that each story should have: those that it has, and any that it lacks of those that most have.

    `batch` are the new videos, `others` those kept from other batches, and `earlier` those that the run asked for.
    """
    present = defaultdict(set)
    for story, seed in (*batch, *others):
        present[story].add(seed)
    counts = Counter(seed for seeds in present.values() for seed in seeds)
    half_is_enough = any(len(seeds) == len(counts) for seeds in present.values())  # if some story has every seed
    fewest = ceil(len(present) / 2) if half_is_enough else len(present) // 2 + 1
    common_seeds = {seed for seed, count in counts.items() if count >= fewest}
    in_batch = {seed for _, seed in batch}

    def seeds_of(story: str) -> set[int]:
        if not present[story] <= common_seeds:
            return present[story]
        expected = {seed for seed in common_seeds if seed in in_batch or (story, seed) in earlier}
        return (present[story] | expected) or {0}

    return {story: tuple(sorted(seeds_of(story))) for story in stories}
