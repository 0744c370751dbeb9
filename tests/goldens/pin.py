"""Writes the goldens again: python -m tests.goldens.pin

It refuses where requests or findings have changed under the same settings, since old records would then pass for new.
"""

import ast
import json
import sys
import tempfile
import tomllib
from pathlib import Path

from t2v_eval.core.record import digest
from tests.goldens import scenarios

HERE = Path(__file__).parent
PACKAGE = HERE.parents[1] / "t2v_eval"
# The files whose words and numbers decide what a judge is sent, or what is made of its answer.
DECIDING = (
    "checks/**/*",
    "video/faces/*",
    "video/sampling.py",
    "staging/lexicon.py",
    "staging/states.py",
    "staging/verbs.toml",
    "judges/hosted/video.py",
    "core/emotions.*",
    "judges/clip.py",
    "judges/face_reader/*",
    "judges/local/verdict_tokens.py",
    "judges/profiles.*",
    "judges/hosted/choices.py",
    "judges/hosted/request.py",
    "judges/local/chat.py",
)
NOT_DECIDING = ("registry.py", "config.py", "scorer.py", "__init__.py")
ADVICE = (
    "If this can change a verdict, raise the `version` of the check, protocol or judge that uses it, or stored "
    "verdicts will pass for new ones. Then run: python -m tests.goldens.pin"
)


def literals(node):
    """Every word and number in the code, less docstrings, error messages and log lines."""
    if isinstance(node, ast.Raise) or (isinstance(node, ast.Expr) and ast.unparse(node).startswith(("'", '"', "log."))):
        return []
    own = [repr(node.value)] if isinstance(node, ast.Constant) else []
    return own + [found for child in ast.iter_child_nodes(node) for found in literals(child)]


def constants(package=PACKAGE):
    """A hash of each deciding file's constants. It covers the defaults and limits that no scenario reaches."""
    found = {}
    for file in sorted(file for pattern in DECIDING for file in package.glob(pattern)):
        if file.suffix in (".py", ".toml") and file.name not in NOT_DECIDING:
            text = file.read_text(encoding="utf-8")
            values = tomllib.loads(text) if file.suffix == ".toml" else literals(ast.parse(text))
            found[file.relative_to(package).as_posix()] = digest(values)[:12]
    return found


def changed_under_one_key(old, new):
    """Whether the requests or findings differ although nothing in the key does."""

    def findings(golden):
        events = (event for video in golden["videos"] for event in video["events"])
        return [[event.get(key) for key in ("p", "start", "end", "observed")] for event in events]

    return old["settings"] == new["settings"] and (old["requests"], findings(old)) != (new["requests"], findings(new))


def main():
    from tests.localjudge import tiny

    with tempfile.TemporaryDirectory() as scratch:
        model = tiny.save("smolvlm", Path(scratch, "tiny"))
        goldens = {name: scenarios.run(name, Path(scratch, name), model) for name in scenarios.SCENARIOS}
    for name, golden in goldens.items():
        if (file := HERE / f"{name}.json").exists() and changed_under_one_key(json.loads(file.read_text()), golden):
            sys.exit(f"{name}: the requests or findings have changed, and the key has not. Raise a version.")
    for name, golden in (goldens | {"constants": constants()}).items():
        (HERE / f"{name}.json").write_text(json.dumps(golden, indent=1) + "\n")


if __name__ == "__main__":
    main()
