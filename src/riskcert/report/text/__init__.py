"""A certificate in sentences."""
