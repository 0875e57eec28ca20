"""The auxiliary confidence loss of Burns et al. (2023), as HIT-MI&T use it against noisy labels."""

from groundwire.models.torch_loading import torch
from groundwire.training.tuning.plan import ConfidenceLoss

cross_entropy = torch.nn.functional.binary_cross_entropy_with_logits


def confidence_loss(odds: torch.Tensor, labels: torch.Tensor, options: ConfidenceLoss, done: float) -> torch.Tensor:
    """`odds` are log odds of hallucination, and `done` is the share of training that is over."""
    alpha = options.alpha * (min(1.0, done / options.warmup) if options.warmup else 1.0)
    risks = odds.detach().sigmoid()
    if options.threshold is None:
        own = torch.zeros_like(risks)
        own[odds.detach().topk(int((labels >= 0.5).sum())).indices] = 1
    else:
        own = (risks > options.threshold).float()
    return (1 - alpha) * cross_entropy(odds, labels) + alpha * cross_entropy(odds, own)
