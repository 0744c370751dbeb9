"""Does a run's pending work: plans, stages and workers."""
