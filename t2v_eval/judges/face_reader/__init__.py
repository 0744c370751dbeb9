"""A small network that reads the expression on a face. README.md is its model card."""
