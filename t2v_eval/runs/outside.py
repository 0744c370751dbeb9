"""Recording videos made elsewhere in a run. The files themselves are never changed or moved."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from t2v_eval.core import Suite, digest, with_events_found
from t2v_eval.errors import InputError, Unreadable
from t2v_eval.runs.folder import Run, editing, held_manifest
from t2v_eval.runs.migrate import upgrade
from t2v_eval.runs.records import Manifest, ShotFile, VideoRecord, video_key
from t2v_eval.runs.stamps import UNREADABLE, content_hash, stamp
from t2v_eval.runs.video_files import has_changed_shot, remember_source
from t2v_eval.utils import log
from t2v_eval.utils.files import path_as_text, sha256_of_all, slug
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import join_videos


@dataclass(frozen=True)
class OutsideVideo:
    run: Path
    story: str
    seed: int
    file: Path  # the first, if there are several
    clips: Sequence[Path]
    frames: Sequence[Path]

    @cached_property
    def place(self) -> Path:
        """The file itself; or, in the run, its clips joined or a folder of links to its frames."""
        if not (self.clips or self.frames):
            return self.file.resolve()
        parts = [content_hash(clip) for clip in self.clips] or [ascii(os.fsencode(one)) for one in self._frames]
        ending = f"joined-{digest(parts)[:8]}.mp4" if self.clips else f"frames-{digest(parts)[:8]}"
        return self.run / "videos" / f"{slug(self.story)}.s{self.seed}.{ending}"

    def has_content(self, sha256: str) -> bool:
        return sha256 == (sha256_of_all(self.frames) if self.frames else content_hash(self.place))

    def is_assembled(self, file: Path) -> bool:
        return bool(self.clips or self.frames) and file == self.place

    def assembled(self, write: bool) -> Path:
        """`place`, made if need be. A clip that cannot be read stands for the video, which is then unreadable."""
        if self.frames and write:
            self.place.mkdir(parents=True, exist_ok=True)
            for frame in self._frames:
                if not (link := self.place / frame.name).is_symlink() and not link.exists():
                    link.symlink_to(frame)
        if self.place.exists():
            return self.place
        for clip in self.clips:
            try:
                _ = Video(clip).info
            except Unreadable:
                return clip.resolve()
        if not (write and self.clips):
            return self.file.resolve()
        join_videos(self.clips, self.place)
        return self.place

    @cached_property
    def _frames(self) -> list[Path]:
        folder = self.file.parent.resolve()
        return [folder / frame.name for frame in self.frames]


Key = tuple[str, int]  # a story's id and a seed


@dataclass(frozen=True)
class OutsideVideos:
    """One batch of a model's videos by story and seed, and the run that is to hold their verdicts."""

    out: Path
    manifest: Manifest
    suite: Suite
    videos: Mapping[Key, Path]
    clips: Mapping[Key, Sequence[Path]] = field(default_factory=dict)  # of the videos that need joining
    frames: Mapping[Key, Sequence[Path]] = field(default_factory=dict)  # of those that are loose pictures
    incomplete: Collection[Key] = ()  # videos of which only some clips are there
    add: bool = False  # keep the stories that the run has and the suite lacks
    source: Path | None = None  # the folder or file that was named
    replace: bool = True  # drop other batches' videos of these stories
    may_mix: bool = True  # whether those may stand beside these, as further seeds

    def check(self) -> None:
        """Raise `InputError` if this batch clashes with one that the run holds."""
        self._merged()

    def dry_run(self) -> Run:
        """The run as it would be."""
        run, dropped = self._merged()
        run.videos.dry_run()
        return self._record_in(run, dropped, write=False)

    def attach(self) -> Run:
        held_manifest(self.out, self.manifest)
        upgrade(self.out)
        with editing(self.out):
            run, dropped = self._merged()
            run.save()
            if self._source:
                remember_source(run, self._source)
            if dropped:
                log.warning("%s no longer holds %d of its videos: %s lacks them.", self.out, len(dropped), self.source)
            return self._record_in(run, dropped, write=True)

    @cached_property
    def _new(self) -> dict[Key, OutsideVideo]:
        return {
            key: OutsideVideo(self.out.absolute(), *key, file, self.clips.get(key, ()), self.frames.get(key, ()))
            for key, file in self.videos.items()
        }

    @cached_property
    def _source(self) -> str | None:
        return path_as_text(self.source.resolve()) if self.source else None

    def _merged(self) -> tuple[Run, list[str]]:
        """The run with this batch in it, and the keys of the records that have to go."""
        held = Run.existing(self.out, self.manifest) or Run(self.out, self.manifest, ())
        if held.prompts and self.manifest.suite_origin:
            held.check_same_suite(self.suite)
        given, earlier = {one.id for one in self.suite.asked()}, {one.id: one for one in held.prompts}
        offered = with_events_found(self.suite.prompts, held.prompts)
        prompts = {one.id: one for one in offered if one.id in given or one.id in earlier}
        prompts = (earlier if self.add else {}) | prompts
        items = {(item.prompt.id, item.seed): item.key for item in held.items if item.prompt.id in given}
        records = {key: record for key, stored in items.items() if (record := held.videos.get(stored))}
        others = {} if self.replace else self._of_other_batches(held, records)
        asked = {story: held.manifest.seeds_of(story) for story in earlier}
        asked |= _seeds_asked(given, {*self.videos, *self.incomplete}, others, items)
        run = held.changed_to(self.manifest.asking({story: asked[story] for story in prompts}), list(prompts.values()))
        return run, [items[key] for key in records if key not in others and key not in self.videos]

    def _of_other_batches(self, held: Run, records: Mapping[Key, VideoRecord]) -> list[Key]:
        """The videos that stay beside this batch. A folder that was scored before, or has moved, is not another."""
        places = {video.place for video in self._new.values()}
        others = {
            key: (record, file)
            for key, record in records.items()
            if (file := held.locate(record)) not in places or (key in self._new and file != self._new[key].place)
            if record.source != self._source
        }
        rivals = [key for key in others if key in self._new]
        alike = {key for key in rivals if _is_same_video(*others[key], self._new[key])}
        moved = {others[key][0].source for key in alike if not held.stamp_of(others[key][0])}
        stay = [
            key
            for key, (record, _) in others.items()
            if key not in alike and (record.source not in moved or held.stamp_of(record))
        ]
        stories = {story: (story, seed) for story, seed in self.videos}
        if clashes := [key for key in stay if key in self.videos or (key[0] in stories and not self.may_mix)]:
            key = clashes[0]
            raise InputError(
                f"{self.out} already holds other videos of {len({story for story, _ in clashes})} of these stories, "
                f"such as {others[key][1] or 'an imported one'} for "
                f"{self.videos.get(key) or self.videos[stories[key[0]]]}. For another model, choose another --out and "
                "name it with --model. To put these videos in their place, add --replace."
                + f" To add them as further seeds, give --out {self.out}."
                * (key not in self.videos)
            )
        return stay

    def _record_in(self, run: Run, dropped: Sequence[str], write: bool) -> Run:
        for key in dropped:
            run.videos.put(key, None)
        prompts = {prompt.id: prompt for prompt in run.prompts}
        for (story, seed), video in self._new.items():
            key, file = video_key(prompts[story], seed, None), video.assembled(write)
            name = path_as_text(file.relative_to(run.path) if video.is_assembled(file) else file)
            held = run.videos.get(key)
            record = held if held and held.file == name else VideoRecord(id=story, seed=seed, file=name)
            record = _as_it_is(run, record, video.clips).model_copy(update={"source": self._source})
            if record != held:
                run.videos.put(key, record)
        return run


def _as_it_is(run: Run, record: VideoRecord, clips: Sequence[Path]) -> VideoRecord:
    """The record with the hashes of its file and of the clips that were joined into it."""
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


def _is_same_video(record: VideoRecord, file: Path | None, video: OutsideVideo) -> bool:
    if file and file.exists():
        return video.has_content(content_hash(file))
    return record.sha256 is None or video.has_content(record.sha256)  # if it was never read, nothing is lost


def _seeds_asked(
    stories: Iterable[str], batch: Collection[Key], others: Collection[Key], earlier: Collection[Key]
) -> dict[str, tuple[int, ...]]:
    """The seeds that each story should have: those that it has, and any that it lacks of those that most have."""
    have = defaultdict(set)
    for story, seed in (*batch, *others):
        have[story].add(seed)
    counts = Counter(seed for seeds in have.values() for seed in seeds)
    half_is_enough = any(len(seeds) == len(counts) for seeds in have.values())
    usual = {seed for seed, count in counts.items() if 2 * count + half_is_enough > len(have)}
    in_batch = {seed for _, seed in batch}

    def seeds_of(story: str) -> set[int]:
        if not have[story] <= usual:
            return have[story]
        return have[story] | {seed for seed in usual if seed in in_batch or (story, seed) in earlier} or {0}

    return {story: tuple(sorted(seeds_of(story))) for story in stories}
