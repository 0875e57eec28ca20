"""Fine-tuning, which changes a model's weights and so needs torch."""
