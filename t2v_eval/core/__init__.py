"""The vocabulary: stories, prompts, verdicts and results."""
