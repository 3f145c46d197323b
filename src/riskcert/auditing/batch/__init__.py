"""Audits: bounds on given predictions, counted batch by batch."""
