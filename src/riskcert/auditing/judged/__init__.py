"""Audits from a few true labels and a cheap judge's verdict on every row."""
