"""The named constants that decide verdicts, each beside the version that has to rise when one of them changes."""

import ast
import tomllib
from pathlib import Path

from t2v_eval.checks.beliefs import BeliefCheck
from t2v_eval.checks.events import EventCheck
from t2v_eval.checks.expressions import ExpressionCheck
from t2v_eval.checks.identity import IdentityCheck
from t2v_eval.checks.preference import PROTOCOL as PAIRWISE
from t2v_eval.core.record import digest

PACKAGE = Path(__file__).parents[2] / "t2v_eval"
LONGEST_SHOWN = 100  # a longer value is pinned by its hash
FILES = {
    "choices": (
        "checks/events.py",
        "checks/change.py",
        "checks/asking.py",
        "checks/motion.py",
        "staging/states.py",
        "staging/verbs.toml",
        "video/frame.py",
        "judges/clip.py",
        "judges/profiles.toml",
        "judges/hosted/choices.py",
        "judges/local/chat.py",
    ),
    "written": ("checks/written/*", "judges/hosted/request.py", "judges/hosted/video.py"),
    "expressions": (
        "checks/expressions.py",
        "checks/faces/*",
        "video/faces/*",
        "judges/face_reader/*",
        "core/emotions.toml",
    ),
    "identity": ("checks/identity.py",),
    "beliefs": ("checks/beliefs.py",),
    "preference": ("checks/preference.py",),
}


def current(package=PACKAGE):
    """Return, for each check, its version and its constants as they are in the package's source."""
    wordings = [tomllib.loads(file.read_text()) for file in sorted(package.glob("checks/written/*.toml"))]
    versions = {
        "choices": EventCheck.protocol,
        "written": [wording["version"] for wording in wordings],
        "expressions": ExpressionCheck.version,
        "identity": IdentityCheck.version,
        "beliefs": BeliefCheck.version,
        "preference": PAIRWISE,
    }
    return {name: {"version": versions[name], "constants": constants(package, FILES[name])} for name in FILES}


def constants(package, patterns):
    """Each constant as `NAME = value`. Its file is not named, so that it may move."""
    lines = []
    for pattern in patterns:
        files = [file for file in package.glob(pattern) if file.suffix in (".py", ".toml")]
        assert files, f"{pattern} names no file"
        for file in files:
            for name, value in named_values(file):
                lines.append(f"{name} = {value if len(value) <= LONGEST_SHOWN else digest(value)[:12]}")
    return sorted(lines)


def named_values(file):
    """Yield the name and literal values of each upper-case constant in a Python file, or of each TOML key."""
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".toml":
        for key, value in tomllib.loads(text).items():
            yield f"{file.stem}.{key}", repr(value)
        return
    for statement in ast.parse(text).body:
        if not isinstance(statement, ast.Assign | ast.AnnAssign):
            continue
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        is_tuple = isinstance(target, ast.Tuple) and isinstance(statement.value, ast.Tuple)
        pairs = zip(target.elts, statement.value.elts, strict=True) if is_tuple else [(target, statement.value)]
        for name, value in pairs:
            literals = [node.value for node in ast.walk(value) if isinstance(node, ast.Constant)]
            if ast.unparse(name).isupper() and literals:
                yield ast.unparse(name), repr(literals[0] if isinstance(value, ast.Constant) else literals)


def changed_under_one_version(pinned, now):
    """The pinned constants that have another value, or are gone, although their version has not risen.

    A constant may be renamed, and a new one may be added.
    """
    changed = []
    for name, old in pinned.items():
        if now[name]["version"] != old["version"]:
            continue
        added = [line.partition(" = ")[2] for line in now[name]["constants"] if line not in old["constants"]]
        for line in old["constants"]:
            if line not in now[name]["constants"] and line.partition(" = ")[2] not in added:
                changed.append(f"{name}: {line}")
    return changed
