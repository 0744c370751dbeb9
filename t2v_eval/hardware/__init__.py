"""Devices and memory: what this process can use, and what to do when it runs out."""
