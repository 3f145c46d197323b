"""Classes of hypotheses, their members, and the samples that they read."""
