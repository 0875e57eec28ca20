"""Measure a checker on labelled rows."""
