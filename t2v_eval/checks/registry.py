"""Every check, as MODULE:CLASS within this package. Each is imported only when it is used."""

PROTOCOLS = {
    "choices": "events:EventCheck",
    "written": "written.check:WrittenCheck",
    "storyeval": "written.check:StoryEvalCheck",
}
EXPRESSION_CHECK = "expressions:ExpressionCheck"

# What --check takes. The name is also that of the check's records, and of the metric made from its `score`.
OPTIONAL_CHECKS = {
    "beliefs": "beliefs:BeliefCheck",
    "identity": "identity:IdentityCheck",
}
