"""Train probes on a language model's states."""
