"""Short examples of `Scorer`, to copy from."""
