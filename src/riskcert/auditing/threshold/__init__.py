"""The cut-off on a score that guarantees a rate."""
