"""Preconditioned L-BFGS, for a smooth convex loss."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stockboost.arrays import Floats

_HISTORY_LENGTH = 10
#: Armijo's rule: a step must gain this fraction of what its slope promises.
_SUFFICIENT_DECREASE = 1e-4
#: Relative changes of the loss below this are rounding error.
_ROUNDING = 1e-14


class Preconditioner(NamedTuple):
    #: Multiplies a gradient by an estimate of the inverse Hessian.
    solve: Callable[[Floats], Floats]
    #: Whether the estimate is too old to serve at these parameters.
    is_stale: Callable[[Floats], bool]


class _Step(NamedTuple):
    move: Floats
    gradient_change: Floats
    #: The dot product of the two.
    curvature: float


def minimise(
    loss_and_gradient: Callable[[Floats], tuple[float, Floats]],
    preconditioner_at: Callable[[Floats], Preconditioner],
    parameters: Floats,
    max_iter: int,
    least_gain: float,
) -> tuple[Floats, int]:
    """The minimum, and the iterations used: `max_iter + 1` if it was not reached.

    It stops when the next step is expected to lower the loss by less than `least_gain`.
    """
    loss, gradient = loss_and_gradient(parameters)
    preconditioner = preconditioner_at(parameters)
    history: deque[_Step] = deque(maxlen=_HISTORY_LENGTH)
    for iteration in range(1, max_iter + 1):
        if preconditioner.is_stale(parameters):
            preconditioner = preconditioner_at(parameters)
        move = -_two_loop_recursion(gradient, history, preconditioner)
        if -np.vdot(move, gradient) / 2 <= max(least_gain, _ROUNDING * loss):
            return parameters + move, iteration

        new_loss, new_gradient = loss_and_gradient(parameters + move)
        while new_loss > loss * (1 + _ROUNDING) + _SUFFICIENT_DECREASE * np.vdot(move, gradient):
            move /= 4
            new_loss, new_gradient = loss_and_gradient(parameters + move)

        gradient_change = new_gradient - gradient
        if (curvature := float(np.vdot(move, gradient_change))) > 0:
            history.append(_Step(move, gradient_change, curvature))
        parameters, loss, gradient = parameters + move, new_loss, new_gradient
    return parameters, max_iter + 1


def _two_loop_recursion(gradient: Floats, history: deque[_Step], preconditioner: Preconditioner) -> Floats:
    """The gradient times the inverse Hessian: the preconditioner's estimate, corrected by recent steps."""
    amounts = []
    for step in reversed(history):
        amounts.append(np.vdot(step.move, gradient) / step.curvature)
        gradient = gradient - amounts[-1] * step.gradient_change
    direction = preconditioner.solve(gradient)
    if history:
        last = history[-1]
        direction *= last.curvature / np.vdot(
            last.gradient_change, preconditioner.solve(last.gradient_change)
        )
    for step, amount in zip(history, reversed(amounts), strict=True):
        direction += (amount - np.vdot(step.gradient_change, direction) / step.curvature) * step.move
    return direction
