"""Generated tables whose true probabilities are known."""

import numpy as np
import pandas as pd


def true_probability(frame):
    return 1 / (1 + np.exp(3.5 - 1.2 * frame.a - 0.5 * frame.b))


def rare_events(rows=3000, seed=0):
    """About 6% of the rows are `hit`. Column `a` matters most, `b` less, and `noise` not at all."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["noise", "a", "b"])
    return frame.assign(y=np.where(random.random(rows) < true_probability(frame), "hit", "miss"))
