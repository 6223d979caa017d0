"""What the trainer takes and gives, and plans: fits that wait for networks side by side."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlstudy.models.scaling import Matrix


@dataclass(frozen=True)
class Recipe:
    """What the networks of one stack have in common."""

    loss: Callable[..., Any]
    hidden: int
    outputs: int
    checkpoints: tuple[int, ...]  # rising numbers of epochs; training ends at the last
    outputs_per_label: int = 1
    batch_size: int = 32
    learning_rate: float = 0.02
    normalized: bool = True  # False is plain gradient descent
    weight_decay: float = 0.0
    tanh_outputs: bool = True
    target_rate: float = 0.0  # above 0, the targets descend the loss too
    device: str = "cpu"


@dataclass
class Weights:
    """A trained network. Each layer is units × inputs, with the bias as the last input."""

    columns: np.ndarray
    first: np.ndarray
    second: np.ndarray
    tanh_outputs: bool

    def outputs(self, X: Matrix) -> np.ndarray:
        hidden = np.tanh(X[:, self.columns] @ self.first[:, :-1].T + self.first[:, -1])
        outputs = hidden @ self.second[:, :-1].T + self.second[:, -1]
        return np.tanh(outputs) if self.tanh_outputs else outputs

    __call__ = outputs  # so that it is a step

    def utilities(self, n_features: int) -> np.ndarray:
        """The sum of the absolute weights that leave each input; 0 for an unused one."""
        utilities = np.zeros(n_features)
        utilities[self.columns] = np.abs(self.first[:, :-1]).sum(axis=0)
        return utilities


@dataclass
class Job:
    """One network to train. Its result is ``keep(weights)`` at each checkpoint."""

    recipe: Recipe
    X: Matrix
    Y: np.ndarray
    columns: np.ndarray
    seed: Sequence[int]
    settings: dict[str, float] = field(default_factory=dict)  # passed to the loss, such as D
    keep: Callable[[Weights], Any] = lambda weights: weights


# A plan yields the jobs that it needs next, is sent their results, and returns a T.
type Plan[T] = Generator[list[Job], list[list[Any]], T]


def together[T](plans: Sequence[Plan[T]]) -> Plan[list[T]]:
    """One plan that advances many in step, so that their networks can share stacks."""
    returned: dict[int, T] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(plans)))
    while True:
        wanted = {}
        for index, answer in answers.items():
            try:
                wanted[index] = plans[index].send(answer)
            except StopIteration as stop:
                returned[index] = stop.value
        if not wanted:
            return [returned[index] for index in range(len(plans))]
        results = iter((yield [*jobs for jobs in wanted.values()]))
        answers = {index: [next(results) for _ in jobs] for index, jobs in wanted.items()}
