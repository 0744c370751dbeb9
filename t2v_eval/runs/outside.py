"""Recording videos made elsewhere in a run. The files themselves are never changed or moved."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from t2v_eval.core import Prompt, Suite
from t2v_eval.runs.folder import Run, editing, held_manifest
from t2v_eval.runs.records import Manifest, VideoRecord


@dataclass(frozen=True)
class OutsideVideos:
    """One model's videos by story and seed, and the run that is to hold their verdicts."""

    out: Path
    manifest: Manifest
    prompts: tuple[Prompt, ...]
    videos: Mapping[tuple[str, int], Path]
    add: bool = False  # keep the stories that the run already has

    def dry_run(self) -> Run:
        run = self._run()
        run.videos.dry_run()
        return self._record_in(run)

    def attach(self) -> Run:
        held_manifest(self.out, self.manifest)
        with editing(self.out):
            run = self._run()
            run.save()
            return self._record_in(run)

    def _run(self) -> Run:
        held = Run.existing(self.out, self.manifest)
        if held and self.manifest.suite_origin:
            held.check_same_suite(
                Suite(name=self.manifest.suite, prompts=self.prompts, origin=self.manifest.suite_origin)
            )
        prompts = {prompt.id: prompt for prompt in (*(held.prompts if held and self.add else ()), *self.prompts)}
        seeds = tuple(sorted({seed for _, seed in self.videos}))
        return Run(self.out, self.manifest.model_copy(update={"seeds": seeds}), list(prompts.values()))

    def _record_in(self, run: Run) -> Run:
        given = {prompt.id for prompt in self.prompts}
        for item in run.items:
            if item.prompt.id not in given:
                continue
            record, file = run.videos.get(item.key), self.videos.get((item.prompt.id, item.seed))
            if file is None:
                if record:
                    run.videos.put(item.key, None)
            elif record is None or run.locate(record) != file.resolve():
                run.videos.put(item.key, VideoRecord(id=item.prompt.id, seed=item.seed, file=str(file.resolve())))
        return run
