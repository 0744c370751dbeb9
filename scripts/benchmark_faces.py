"""Times the expression check with the trained reader against the judge's reading with the cascade, in one run.

    python -m scripts.benchmark_faces VIDEO... [--judge J] [--actor "the woman"]

Times are processor seconds for finding and reading the faces of a video that is already decoded.
"""

import argparse
import time
from pathlib import Path

from scripts.measure_faces import asking_for
from t2v_eval.checks.expressions import ExpressionCheck
from t2v_eval.checks.faces.tracker import FaceTracker
from t2v_eval.judges.base import JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge
from t2v_eval.video.reader import Video

WAYS = {"judge": {"face_reader": "judge", "face_detector": "cascade"}, "trained": {"face_reader": "trained"}}


def main() -> None:
    """Time both ways of reading faces on each video, and print the ratio of their totals."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", type=Path, nargs="+", help="the first only warms up")
    parser.add_argument("--judge", default="auto")
    parser.add_argument("--actor", default="the person", help="a description makes the judge say whose face it is")
    options = parser.parse_args()
    judge, prompt = create_judge(options.judge, JudgeOptions()), asking_for("happy", options.actor)
    checks = {way: ExpressionCheck(judge, settings) for way, settings in WAYS.items()}
    spent: dict[str, list[float]] = {way: [] for way in WAYS}
    for path in options.videos:
        for way, check in checks.items():
            FaceTracker(check.options).frames(video := Video(path))
            start = time.process_time()
            check.run(video, prompt, Transcript())
            spent[way].append(time.process_time() - start)
        print(path.name, {way: round(each[-1], 2) for way, each in spent.items()}, flush=True)
    print(f"trained / judge: {sum(spent['trained'][1:]) / sum(spent['judge'][1:]):.3f}")


if __name__ == "__main__":
    main()
