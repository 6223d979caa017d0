"""The networks' losses, one value per row, at a cost that is linear in the number of labels.

Outputs are (..., rows, outputs) and the 0/1 labels Y are (..., rows, Q). A network with learnt
thresholds has 2Q outputs: the Q label outputs a, then the Q thresholds t.
"""

import torch
from torch import Tensor


def bpmll_loss(a: Tensor, Y: Tensor) -> Tensor:
    """The mean of exp(a_s − a_r) over relevant r and irrelevant s (Zhang and Zhou, 2006)."""
    P = (Y * torch.exp(-a)).sum(-1)
    N = ((1 - Y) * torch.exp(a)).sum(-1)
    pairs = Y.sum(-1) * (1 - Y).sum(-1)
    return P * N / pairs.clamp(min=1)


def tcartm_loss(outputs: Tensor, Y: Tensor, D: Tensor | float) -> Tensor:
    """Equation 4 of Mańdziuk and Żychowski (2019). D discounts every term with a threshold."""
    a, t = outputs.chunk(2, dim=-1)
    P = (Y * torch.exp(-a)).sum(-1)
    N = ((1 - Y) * torch.exp(a)).sum(-1)
    U = (Y * torch.exp(t)).sum(-1)
    V = ((1 - Y) * torch.exp(-t)).sum(-1)
    return (P * N + (U * V + P * U + V * N) / D) / Y.shape[-1] ** 2


def cartm_loss(outputs: Tensor, Y: Tensor) -> Tensor:
    """Equation 3 of the same paper: TCART-M at D = 1, which is (P + V)(N + U) / Q²."""
    return tcartm_loss(outputs, Y, D=1.0)
