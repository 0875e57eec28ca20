"""Detectors score claims. They never set a status."""
