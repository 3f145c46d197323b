"""Bounds on a stream of losses, which hold however often one looks."""
