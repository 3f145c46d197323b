"""Rademacher complexity, from exact suprema: one module for each kind of class."""
