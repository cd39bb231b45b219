"""Which barrier a long position would meet first, by the fill rules of the strategy tester."""

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.engine.compiler import kernel

BARRIERS = ("stop", "target", "time")
STOP, TARGET, TIME = range(len(BARRIERS))


@kernel
def first_barriers(
    opens: Floats, highs: Floats, lows: Floats, stops: Floats, targets: Floats, max_bars: int
) -> tuple[Ints, Ints]:
    """For a position bought at the open after each bar: the barrier it meets, and the bar at which it does.

    `stops` and `targets` are price levels. Where the bars end first, the answers are -1 and the bars' count.
    """
    count = len(opens)
    barriers, ends = np.full(count, -1), np.full(count, count)
    for signal_bar in range(count - 1):
        stop, target, last = stops[signal_bar], targets[signal_bar], signal_bar + 1 + max_bars
        for bar in range(signal_bar + 1, min(last + 1, count)):
            if opens[bar] <= stop:
                barrier = STOP
            elif opens[bar] >= target:
                barrier = TARGET
            elif bar == last:
                barrier = TIME
            elif lows[bar] <= stop:  # a bar that touches both takes the stop
                barrier = STOP
            elif highs[bar] >= target:
                barrier = TARGET
            else:
                continue
            barriers[signal_bar], ends[signal_bar] = barrier, bar
            break
    return barriers, ends
