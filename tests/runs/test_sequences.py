"""Random sequences of commands and kills: a run holds what was asked for, and finished work stays as it is."""

import os
import random
from contextlib import contextmanager, suppress

import pytest

import t2v_eval
from t2v_eval.runs.folder import is_run

STORIES = 4
JUDGES = ["openai:fake", "openai:other"]


class Killed(BaseException):
    pass


@contextmanager
def killed_after(writes):
    """Let this many files be written, and then none: every file reaches its place through one `fsync`."""
    left = iter(range(writes))

    def sync(_):
        if next(left, None) is None:
            raise Killed

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(os, "fsync", sync)
        yield


def held(bench):
    runs = t2v_eval.report(bench.out).runs if is_run(bench.out) else []
    return {(run.judge, video.prompt.id, video.seed): video for run in runs for video in run.videos}, runs


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(n, marks=pytest.mark.slow) for n in range(4, 40))])
def test_random_commands(bench, seed):
    chance, asked, made, judged, votes_asked = random.Random(seed), set(), set(), set(), {}
    bench.write_suite(STORIES)
    before = {}
    for _ in range(12):
        writes, done = chance.choice([10**6, 10**6, chance.randint(0, 8)]), False
        limit, wanted, judge = chance.choice([None, 1, 2, 3]), set(), None
        with killed_after(writes):
            if not asked or chance.random() < 0.4:
                seeds = chance.sample(range(3), chance.randint(1, 2))
                wanted = {(f"s{n}", own) for n in range(limit or STORIES) for own in seeds}
                bench.generate(limit=limit, seeds=seeds)
            else:
                judge, votes = chance.choice(JUDGES), chance.choice([1, 1, 2, 3])
                votes_asked[judge] = max(votes, votes_asked.get(judge, 1))
                bench.score(judge=judge, limit=limit, votes=votes, checks=chance.choice([[], ["identity"]]))
            done = True

        now, runs = held(bench)
        videos = {key[1:] for key in now}
        assert videos == asked | wanted or (not done and videos == asked)
        asked, filmed = videos, {key[1:] for key, video in now.items() if video.file}
        assert made | (wanted if done else set()) <= filmed <= made | wanted
        made = filmed
        if judge and done:
            first = sorted({story for story, _ in made})[:limit]
            judged |= {(judge, *video) for video in made if video[0] in first}
        scored = {key for key, video in now.items() if video.scored}
        assert judged <= scored and (judged == scored or not done)
        judged = scored
        for run in runs:
            own = sum(key[0] == run.judge for key in scored)
            assert {status: n for status, n in run.counts.items() if n}.items() <= {
                "scored": own,
                "missing": len(asked) - own,
            }.items()
            assert run.metrics["completion"].n == own
        for key, video in before.items():
            if video.scored:
                assert [one.done for one in now[key].events] == [one.done for one in video.events]
                assert len(video.votes) <= len(now[key].votes) <= votes_asked[key[0]]
                assert now[key].sha256 == video.sha256
        before = now
