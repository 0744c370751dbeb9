"""Damaged work files, and servers that are slow without end."""

from dataclasses import replace

import pytest

from t2v_eval import Stopped
from tests.hostedgen.fakes import Images, Kling, Runway


def leave_a_job_running(shop):
    shop.stock(2)
    shop.api.script = ["gone"]
    shop.generate({"concurrency": 1}, limit=1)
    shop.api.jobs["1000"].fate = "ok"
    (file,) = shop.out.glob("work/*/*/job.json")
    return file


@pytest.mark.parametrize(("kind", "content"), [(Kling, b""), (Runway, b'{"token": "ab'), (Runway, b"\0\xff")])
def test_a_damaged_job_fails_alone_and_is_bought_again_only_when_asked(shop_of, kind, content):
    shop = shop_of(kind)
    (file := leave_a_job_running(shop)).write_bytes(content)
    assert (shop.generate().failed, shop.api.bill) == (1, {"Story 0.": 1, "Story 1.": 1})
    assert f"{file} is damaged" in shop.videos()[0].reason
    assert (shop.generate(resend=True).failed, shop.api.bill["Story 0."]) == (0, 2)


@pytest.mark.parametrize("typed", [b"1000\n", "1000\r\n".encode("utf-16"), b'"1000" \r\n'])
def test_a_damaged_job_is_collected_by_its_id_however_a_shell_saves_that(shop_of, typed):
    shop = shop_of(Runway)
    (file := leave_a_job_running(shop)).write_bytes(b"")
    file.with_name("job-id.txt").write_bytes(typed)
    assert (shop.generate().failed, list(shop.api.bill.values())) == (0, [1, 1])


def test_a_damaged_image_of_a_storyboard_is_named(shop_of):
    shop = shop_of(Images)
    shop.api.script = ["ok", "broke"]
    with pytest.raises(Stopped):
        shop.generate()
    (file,) = shop.out.rglob("image.jpg")
    file.write_bytes(b"")
    assert (shop.generate().failed, str(file) in shop.videos()[0].reason) == (1, True)
    assert (shop.generate(resend=True).failed, len(shop.api.jobs)) == (0, 3)


@pytest.mark.parametrize("slow", [{"drip": 0.1}, {"trickle": 0.1}])
@pytest.mark.parametrize("host", ["api", "storage"])
def test_the_timeout_holds_against_a_server_that_drips(shop_of, host, slow):
    shop = shop_of(Runway)
    server = shop.api if host == "api" else shop.api.storage
    respond, shop.api.storage.video = server.respond, shop.api.storage.video[: 50 if "trickle" in slow else None]
    server.respond = lambda request: replace(respond(request), **slow)
    assert (shop.generate({"timeout": 0.5, "attempts": 1}).failed, len(shop.api.jobs)) == (1, 1)
    assert ("may have accepted" if host == "api" else "did not answer properly") in shop.videos()[0].reason
