"""Sweeps: many runs from one file, on one machine, Slurm or Ray."""
