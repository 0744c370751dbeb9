"""What a run says that it has spent, and what a plan says is left to spend."""

import json
import os
import shutil
import signal

import pytest

import t2v_eval
from tests.hostedgen.fakes import Runway


def spent(shop):
    return t2v_eval.report(shop.out).runs[0].generation_cost


@pytest.mark.parametrize("has_receipts", [True, False])
def test_everything_bought_counts_as_spent(shop_of, has_receipts):
    shop = shop_of(Runway)
    shop.stock(3)
    shop.generate()
    if not has_receipts:  # as in format 1
        shutil.rmtree(shop.out / "receipts")
        for file in shop.out.glob("records/*/*.json"):
            record = json.loads(file.read_text())
            del record["clips"][0]["details"]["receipts"]
            file.write_text(json.dumps(record))
    shop.videos()[0].file.unlink()
    shop.generate()
    assert spent(shop) == pytest.approx(4 * 0.6)
    shop.suite.write_text(shop.suite.read_text().replace("Story 1", "Another"))
    shop.generate()
    assert spent(shop) == pytest.approx(5 * 0.6) == 0.6 * len(shop.api.jobs)


def test_after_sigterm_a_plan_quotes_only_what_is_not_yet_bought(shop_of):
    shop = shop_of(Runway)
    shop.stock(6)
    shop.api.on_request = lambda one: (
        one.method == "POST" and len(shop.api.jobs) == 4 and os.kill(os.getpid(), signal.SIGTERM)
    )
    with pytest.raises(KeyboardInterrupt):
        shop.generate({"concurrency": 4, "poll_seconds": 30})
    shop.api.on_request = lambda _: None
    (plan,) = shop.generate(dry_run=True).plans
    assert (plan.videos, plan.usage.requests, plan.usage.cost) == (6, 2, pytest.approx(1.2))
    assert spent(shop) == pytest.approx(2.4)
    assert shop.generate().failed == 0 and set(shop.api.bill.values()) == {1}
    assert spent(shop) == pytest.approx(3.6)
