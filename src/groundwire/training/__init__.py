"""Fit detectors on labelled rows."""
