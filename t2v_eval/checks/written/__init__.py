"""Protocols in which the judge writes its verdicts: ours, and StoryEval's."""
