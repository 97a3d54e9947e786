"""Scores, significance and calibration."""
