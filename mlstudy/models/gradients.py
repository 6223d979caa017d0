"""Gradients of a loss with respect to a stack's outputs.

Autograd serves any loss. The papers' losses also have closed forms, which are several times
quicker. Here, as in the trainer, tensors are (networks, units, rows).
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from mlstudy.losses import bpmll_loss, cartm_loss, tcartm_loss

type Gradient = Callable[[Tensor, Tensor], Tensor]
LOG2_E = math.log2(math.e)  # exp(x) = exp2(x · log2 e), and torch's exp2 is the faster of the two


def by_autograd(loss: Callable[..., Tensor], settings: dict[str, Tensor]) -> Gradient:
    """Differentiate ``loss``. If Y requires a gradient, it gets one too."""

    def gradient(outputs: Tensor, Y: Tensor) -> Tensor:
        outputs = outputs.detach().requires_grad_()
        with torch.enable_grad():
            loss(outputs.mT, Y.mT, **settings).sum().backward()
        return outputs.grad.contiguous()

    return gradient


def bpmll_gradient(like: Tensor) -> Gradient:
    """−exp(−a)·N for a relevant label and exp(a)·P for the others, over the number of pairs."""
    log2_e = like.new_tensor(LOG2_E)

    def gradient(a: Tensor, Y: Tensor) -> Tensor:
        terms = torch.add(log2_e, Y, alpha=-2 * LOG2_E).mul_(a).exp2_()
        P, relevant = (terms * Y).sum(1, keepdim=True), Y.sum(1, keepdim=True)
        pairs = (relevant * (Y.shape[1] - relevant)).clamp_(min=1)
        return torch.addcmul(P, Y, terms.sum(1, keepdim=True), value=-1).mul_(terms).div_(pairs)

    return gradient


def tcartm_gradient(like: Tensor, D: Tensor | float = 1.0) -> Gradient:
    """Each output's own exponential, times a factor that is linear in P, N, U and V."""
    networks, Q, rows = like.shape[0], like.shape[1] // 2, like.shape[2]
    # Rows of the identity stand for the four sums that a step computes.
    P_plus_N, U_plus_V, P, U = torch.eye(4).to(like).expand(networks, 4, 4).unbind(1)
    N, V = P_plus_N - P, U_plus_V - U
    irrelevant = torch.stack([P + V / D, -(U + N) / D], dim=1)  # for a, then for t
    relevant = torch.stack([-(N + U / D), (P + V) / D], dim=1)
    mix = torch.cat([irrelevant, relevant - irrelevant], dim=1) / Q**2

    sign = like.new_tensor([LOG2_E, -LOG2_E]).repeat_interleave(Q * rows).view(2, Q, rows)
    terms, factors = like.new_empty(networks, 4, Q, rows), like.new_empty(networks, 4, rows)
    every_term, relevant_terms = terms.chunk(2, dim=1)
    for_every, for_relevant = factors.unsqueeze(2).chunk(2, dim=1)

    def gradient(outputs: Tensor, Y: Tensor) -> Tensor:
        Y = Y.unsqueeze(1)
        torch.addcmul(sign, Y, sign, value=-2, out=every_term)
        every_term.mul_(outputs.view_as(every_term)).exp2_()
        torch.mul(every_term, Y, out=relevant_terms)
        torch.bmm(mix, terms.sum(2), out=factors)
        return every_term.mul_(for_every).addcmul_(relevant_terms, for_relevant).view_as(outputs)

    return gradient


CLOSED_FORMS: dict[Callable[..., Tensor], Callable[..., Gradient]] = {
    bpmll_loss: bpmll_gradient,
    cartm_loss: tcartm_gradient,
    tcartm_loss: tcartm_gradient,
}
