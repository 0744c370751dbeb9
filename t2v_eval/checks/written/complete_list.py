"""The line of flags that ends a reply under StoryEval's protocol."""

import re

MARKER = "[COMPLETE_LIST]"
_MARKER = re.compile(r"\[COMPLETE\\?_LIST\\?\][*`]*\s*:")
_FLAG = r"[01](?![\w%/]|\.\d)"
_ASIDE = r"[*` \t]*(?:\([^()\n]*\))?[*` \t]*"  # "1 (partly)"
_MORE = r",[ \t]*\S|[.;]?[*` \t]*(?:\d|or\b)"  # the flags were not the whole list, as in "1, 0, 2" or "1, 0 or 1"
_LIST = re.compile(rf"[\s*`\[]*((?>{_FLAG}{_ASIDE}(?:,[*` \t]*{_FLAG}{_ASIDE})*))(?!{_MORE})")


def read_flags(reply: str, event_count: int) -> tuple[int, ...]:
    """Return the 0/1 flags after the reply's last marker. Raises `ValueError` unless there is one for each event."""
    *before, tail = _MARKER.split(reply)
    if not before:
        raise ValueError(f"it has no {MARKER} line")
    flag_list = _LIST.match(tail)
    if not flag_list:
        raise ValueError(f"{MARKER} is not followed by a list of 0s and 1s")
    flags = tuple(map(int, re.findall(r"[01]", re.sub(r"\([^()]*\)", "", flag_list[1]))))
    if len(flags) != event_count:
        raise ValueError(f"it lists {len(flags)} flags for {event_count} events")
    return flags
