"""The benchmarks and file formats that a suite can come from. A reader is imported only when it is used."""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from t2v_eval.core import Dropped, Prompt, Story


class Benchmark(NamedTuple):
    """A source of stories. Its reader is the module of the same name in this package."""

    name: str
    about: str
    terms: str  # credit, licence and limits on use

    def read(self, path: Path | None = None) -> Iterator[Story | Prompt | Dropped]:
        """Yield the stories in a local file or folder or, without one, in the publisher's pinned files."""
        yield from importlib.import_module(f"t2v_eval.sources.{self.name}").read(path)


BENCHMARKS = {
    benchmark.name: benchmark
    for benchmark in (
        Benchmark(
            "opentom",
            "One person moves an object, seen or unseen, and the other reacts",
            "OpenToM (Xu et al., 2024), CC BY-NC 4.0. Not for training; keep it from services that train on inputs.",
        ),
        Benchmark(
            "exploretom",
            "Long stories of moving, telling, peeking and distraction",
            "ExploreToM (Sclar et al., 2025), CC BY-NC 4.0. Not for commercial use.",
        ),
        Benchmark(
            "storyeval",
            "423 short stories of two to four consecutive events",
            "StoryEval (Wang et al., CVPR 2025), Apache-2.0.",
        ),
        Benchmark(
            "svbench",
            "180 social scenes that stop before their outcome",
            "SVBench (CVPR 2026, arXiv 2512.21507), which states no licence. These scores are not its published ones.",
        ),
        Benchmark(
            "bigtom",
            "Something changes, and a person sees it or misses it",
            "BigToM (Gandhi et al., 2023), MIT licence.",
        ),
        Benchmark(
            "fantom",
            "Conversations that someone leaves or joins late",
            "FANToM (Kim et al., 2023), MIT licence. For evaluation only.",
        ),
        Benchmark(
            "singlescenes",
            "Scenes of a feature film's screenplay",
            "SingleScenes. The script is under copyright: not for training or redistribution.",
        ),
        Benchmark("fountain", "Your own screenplay in Fountain format", "The terms of your screenplay apply."),
        Benchmark(
            "behaviorchain",
            "Long chains of one character's behaviour, from your own copy",
            "BehaviorChain (arXiv 2502.14642). Its authors give out the data on request; their terms apply.",
        ),
        Benchmark("scenes", "Your own social scenes, turn by turn", "The terms of your file apply."),
    )
}
