"""Certificates that hold for a whole class at once, and so need no held-out rows."""
