"""Run on many machines, with Ray Data."""
