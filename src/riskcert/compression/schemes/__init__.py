"""Compression schemes for familiar models."""
