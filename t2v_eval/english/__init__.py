"""Rule-based English: parses prompts into clauses, acts and expressions, and inflects nouns and verbs."""
