"""Answers of a model that was trained elsewhere, for an audit."""
