"""Helpers for files, text, settings, the hub, spending and paid HTTP."""

import logging

log = logging.getLogger("t2v_eval")
