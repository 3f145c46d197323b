"""Evaluation logs, and several files, as the one long table that an audit reads."""
