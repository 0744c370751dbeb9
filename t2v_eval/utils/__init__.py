"""Helpers for files, text, settings, the hub, spending and paid HTTP."""
