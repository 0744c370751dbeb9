"""Reads the English of a prompt by rules: its timed parts, clauses, acts and facial expressions."""
