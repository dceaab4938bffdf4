"""History as datasets, a fairness report on them, and a simulator. This needs the `analytics` extra."""
