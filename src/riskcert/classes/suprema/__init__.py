"""Exact suprema of signed sums of losses, one module for each kind of class."""
