"""Recording videos made elsewhere in a run. The files themselves are never changed or moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from t2v_eval.core import Suite, digest
from t2v_eval.errors import Unreadable
from t2v_eval.runs.folder import Run, editing, held_manifest
from t2v_eval.runs.records import Item, Manifest, VideoRecord
from t2v_eval.utils.files import sha256, slug
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import join_videos


@dataclass(frozen=True)
class OutsideVideos:
    """One model's videos by story and seed, and the run that is to hold their verdicts."""

    out: Path
    manifest: Manifest
    suite: Suite
    videos: Mapping[tuple[str, int], Path]
    clips: Mapping[tuple[str, int], Sequence[Path]] = field(default_factory=dict)  # of the videos that need joining
    add: bool = False  # keep the stories that the run already has

    def dry_run(self) -> Run:
        run = self._run()
        run.videos.dry_run()
        return self._record_in(run, join=False)

    def attach(self) -> Run:
        held_manifest(self.out, self.manifest)
        with editing(self.out):
            run = self._run()
            run.save()
            return self._record_in(run, join=True)

    def _run(self) -> Run:
        held = Run.existing(self.out, self.manifest)
        if held and self.manifest.suite_origin:
            held.check_same_suite(self.suite)
        asked, earlier = {one.id for one in self.suite.asked()}, {one.id: one for one in (held.prompts if held else ())}
        prompts = {one.id: one for one in self.suite.prompts if one.id in asked or one.id in earlier}
        seeds = {seed for _, seed in self.videos}
        if held and prompts.keys() - asked:  # another choice of stories must not lose the videos of this one
            seeds |= set(held.manifest.seeds)
        manifest = self.manifest.model_copy(update={"seeds": tuple(sorted(seeds))})
        return Run(self.out, manifest, list(((earlier if self.add else {}) | prompts).values()))

    def _record_in(self, run: Run, join: bool) -> Run:
        given = {prompt.id for prompt in self.suite.asked()}
        for item in run.items:
            if item.prompt.id not in given:
                continue
            record, file = run.videos.get(item.key), self.videos.get((item.prompt.id, item.seed))
            if clips := self.clips.get((item.prompt.id, item.seed)):
                file = _joined(run, item, clips, join)
            if file is None:
                if record:
                    run.videos.put(item.key, None)
            elif record is None or run.locate(record) != (file if clips else file.resolve()):
                name = file.relative_to(run.path) if clips and file.is_relative_to(run.path) else file.resolve()
                run.videos.put(item.key, VideoRecord(id=item.prompt.id, seed=item.seed, file=str(name)))
        return run


def _joined(run: Run, item: Item, clips: Sequence[Path], join: bool) -> Path:
    """The clips as one video in the run. A clip that cannot be read stands for the video, which is then unreadable."""
    file = (
        run.path / "videos" / f"{slug(item.prompt.id)}.s{item.seed}.joined-{digest(list(map(sha256, clips)))[:8]}.mp4"
    )
    if file.exists():
        return file
    for clip in clips:
        try:
            _ = Video(clip).info
        except Unreadable:
            return clip.resolve()
    if not join:
        return clips[0].resolve()
    join_videos(clips, file)
    return file
