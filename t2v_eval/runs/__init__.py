"""The run folder: its manifest, its records, and reading them as results."""
