"""Generators: the backends that make a video from a prompt."""
