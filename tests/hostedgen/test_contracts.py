"""Where one vendor's models differ from each other, as their SDKs and price lists have it."""

import pytest

from tests.hostedgen.fakes import Gemini, Kling, MiniMax, Runway


@pytest.mark.parametrize(
    ("model", "ratio", "audio"),
    [
        ("h3_max", None, None),
        ("hailuo3", "16:9", None),
        ("kling3.0_pro", "1920:1080", False),
        ("klingO3_4k", "3840:2160", False),
        ("seedance2_5", "1280:720", False),
    ],
)
def test_a_model_that_runway_resells_gets_its_own_fields(shop_of, model, ratio, audio):
    shop = shop_of(Runway)
    shop.generate(model=f"runway:{model}")
    assert [(body.get("ratio"), body.get("audio")) for body in shop.api.bodies] == [(ratio, audio)]


def test_a_resold_model_has_its_own_limit_on_the_prompt(shop_of):
    shop = shop_of(Runway)
    shop.stock(1, prompt="A long story. " * 200)
    shop.generate(model="runway:seedance2")
    assert [len(body["promptText"]) > 2500 for body in shop.api.bodies] == [True]


@pytest.mark.parametrize(
    ("kind", "model", "settings", "cost"),
    [
        (Gemini, "gemini-omni-1.2-flash", {}, 5 * 0.069),
        (Kling, "kling-4.0", {}, 5 * 0.157),
        (Kling, "kling-4.0-flash", {"seconds": 20}, 20 * 0.094),
        (Kling, "kling-3.0", {"resolution": "4k"}, 5 * 0.42),
        (MiniMax, "minimax-h3-max", {}, 5 * 0.08),
    ],
)
def test_current_models_have_a_price(shop_of, kind, model, settings, cost):
    assert shop_of(kind).generate(settings, model, dry_run=True).plans[0].usage.cost == pytest.approx(cost)


def test_a_retired_model_is_warned_of(shop_of, caplog):
    shop_of(Gemini).generate(model="gemini-omni-1.1-flash")
    assert "shut down" in caplog.text


@pytest.mark.parametrize(
    "state",
    [
        {"status": "completed", "steps": [{"type": "model_output", "content": [], "error": {"message": "Internal"}}]},
        {"status": "completed", "steps": [{"type": "model_output", "error": {"message": "Internal"}}]},
        {"status": "requires_action"},
        {"status": "idle"},
    ],
)
def test_a_gemini_job_that_goes_wrong_has_failed_and_is_bought_anew(shop_of, state):
    shop = shop_of(Gemini)
    shop.api.script = [state]
    assert [shop.generate({"wait_minutes": 0.005}).failed for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(("model", "switches"), [("kling-2.6", {"audio"}), ("kling-2.5-turbo", set())])
def test_kling_gets_only_the_switches_that_the_model_has(shop_of, model, switches):
    shop = shop_of(Kling)
    shop.generate(model=model)
    assert shop.api.bodies[0]["settings"].keys() & {"audio", "multi_shot"} == switches
