import threading
import time
from contextlib import ExitStack

from t2v_eval.judges.hosted.client import ConcurrencyLimiter


def width(window):
    """How many get a place at once."""
    held = 0
    with ExitStack() as places:
        while True:
            entered = threading.Event()

            def enter(entered=entered):
                with window.slot():
                    entered.set()

            thread = threading.Thread(target=enter)
            thread.start()
            if not entered.wait(0.5):
                break
            thread.join()
            places.enter_context(window.slot())
            held += 1
    thread.join()
    return held


def test_a_slow_server_gets_no_longer_a_queue_than_it_can_answer_in_time():
    window = ConcurrencyLimiter(max_concurrency=64, timeout=300)
    assert width(window) == 1
    window.answered(sent_at=time.monotonic() - 40)
    assert width(window) == 3


def test_one_overload_halves_the_window_once():
    window, sent_at = ConcurrencyLimiter(max_concurrency=8, timeout=300), time.monotonic()
    window.answered(sent_at)
    for _ in range(8):
        window.overloaded(sent_at)
    window.answered(sent_at)
    assert width(window) == 4 + 1
