"""Audits of scores: the AUC, the Brier score, calibration, and labels from a fixed cut-off."""
