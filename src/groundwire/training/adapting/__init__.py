"""Tune the entailment model itself, with low-rank adapters. This makes the `default` and `fast` presets."""
