"""A labelling server in a thread, and a run for it."""

import shutil
import threading
from contextlib import contextmanager

import t2v_eval
from scripts.synthetic_runs import invented_votes, twin_stories, write_run


@contextmanager
def serving(*runs, port=0, **options):
    with t2v_eval.label(*runs, port=port, **options) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def three_stories(folder, clips):
    """Each has two actions, and then wants a happy face. Their clips are copies, so a test may change them."""
    stories = [story.model_copy(update={"id": f"s{n}"}) for n, story in enumerate(twin_stories(1) * 3)]
    video = {f"s{n}": folder / clip.name for n, clip in enumerate(clips)}
    for clip in clips:
        shutil.copy(clip, folder)
    return write_run(folder / "secret-model", stories, lambda item: video[item.prompt.id], invented_votes(0.5)).path
