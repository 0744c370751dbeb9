"""Matches the videos in a folder to a suite's stories, by their names or by a table."""
