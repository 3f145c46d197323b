"""The scenario approach: a decision, and a bound on how often it breaks a constraint."""
