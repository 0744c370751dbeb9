"""Writes the goldens again: python -m tests.goldens.pin

It refuses where requests, findings or constants have changed under one version, or old records would pass for new.
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.goldens import scenarios, versions

HERE = Path(__file__).parent
ADVICE = (
    "If this can change a verdict, raise the `version` of the check, protocol or judge that uses it, or stored "
    "verdicts will pass for new ones. Then run: python -m tests.goldens.pin"
)


def changed_under_one_key(old, new):
    """Whether the requests or findings differ although nothing in the key does."""

    def findings(golden):
        events = (event for video in golden["videos"] for event in video["events"])
        return [[event.get(key) for key in ("p", "start", "end", "observed")] for event in events]

    return old["settings"] == new["settings"] and (old["requests"], findings(old)) != (new["requests"], findings(new))


def main():
    """Run every scenario and write the golden files, unless something changed under an old key or version."""
    from tests.localjudge import tiny

    pinned = json.loads((HERE / "versions.json").read_text())
    if changed := versions.changed_under_one_version(pinned, versions.current()):
        sys.exit("These constants have changed, and their version has not:\n" + "\n".join(changed))
    with tempfile.TemporaryDirectory() as scratch:
        model = tiny.save("smolvlm", Path(scratch, "tiny"))
        goldens = {name: scenarios.run(name, Path(scratch, name), model) for name in scenarios.SCENARIOS}
    for name, golden in goldens.items():
        if (file := HERE / f"{name}.json").exists() and changed_under_one_key(json.loads(file.read_text()), golden):
            sys.exit(f"{name}: the requests or findings have changed, and the key has not. Raise a version.")
    for name, golden in (goldens | {"versions": versions.current()}).items():
        (HERE / f"{name}.json").write_text(json.dumps(golden, indent=1) + "\n")


if __name__ == "__main__":
    main()
