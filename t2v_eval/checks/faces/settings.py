"""How an instrument read faces, said as the --judge-set values that read them so again."""

from t2v_eval.core import EXPRESSIONS, Instrument


def face_settings(instrument: Instrument) -> dict[str, str]:
    """Empty if none of its checks looks for faces."""
    checks = [instrument.settings.get(name) or {} for name in instrument.checks]
    detector = next((own["detector"] for own in checks if "detector" in own), None)
    found = {"face_detector": detector.partition("@")[0]} if detector else {}
    if own := instrument.settings.get(EXPRESSIONS):
        found |= {"face_reader": own.get("reader", "judge").rsplit("@", 1)[0], "face_rule": own.get("rule", "level")}
    return found
