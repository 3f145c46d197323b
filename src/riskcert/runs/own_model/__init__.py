"""Audits that run a model file, or name one by its hash."""
