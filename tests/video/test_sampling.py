from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2v_eval.video.frame import Sampling, choose


@given(st.lists(st.floats(0.001, 30), max_size=80), st.integers(1, 40), st.sampled_from(["time", "index"]))
def test_a_sample_is_distinct_in_order_and_spans_the_video(delays, count, by):
    times = list(accumulate(delays, initial=0.0))
    chosen = choose(times, Sampling(count, by))
    assert chosen == sorted(set(chosen))
    assert len(chosen) == min(count, len(times))
    assert chosen[-1] == len(times) - 1
    assert count == 1 or chosen[0] == 0


def test_a_frame_that_is_held_is_taken_once():
    assert choose([0, 10, 10.1, 10.2, 10.3, 10.4], Sampling(3)) == [0, 3, 5]


@pytest.mark.parametrize(("total", "count"), [(3, 3), (10, 4), (49, 12), (141, 32)])
def test_storyevals_number_of_frames(total, count):
    chosen = choose(range(total), Sampling(32, by="index", every=4, at_least=4))
    assert chosen == [int(step * (total - 1) / (count - 1)) for step in range(count)]
