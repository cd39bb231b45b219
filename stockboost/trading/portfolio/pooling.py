"""Every ticker's features at the rebalances, as one table."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.errors import notices
from stockboost.inputs.features import FeatureSettings
from stockboost.messages import some
from stockboost.progress import progress
from stockboost.tables.frames import TableError
from stockboost.threads import in_parallel
from stockboost.trading.extras import Extras
from stockboost.trading.features import compute_features
from stockboost.trading.labels import Labelling, label_bars
from stockboost.trading.portfolio.market import Market


class PooledRows(NamedTuple):
    """One for each ticker that has a bar at a rebalance and has warmed up; by date, and then by ticker."""

    features: pd.DataFrame
    rebalances: Ints
    tickers: Ints
    #: Each row's barrier, and the market's bar at which it is met; zeros for other labels.
    barriers: Ints
    barrier_ends: Ints

    @property
    def places(self) -> tuple[Ints, Ints]:
        return self.rebalances, self.tickers


def pool_rows(
    market: Market,
    bars: Mapping[str, pd.DataFrame],
    rebalances: Ints,
    features: FeatureSettings,
    extras: Extras,
    barriers: Mapping[str, Labelling],
    jobs: int | None,
) -> PooledRows:
    """A ticker whose features cannot be computed, as when it has too few bars, is left out with a notice."""

    def rows_of(column: int) -> PooledRows | TableError:
        ticker, has_bar = market.tickers[column], ~np.isnan(market.closes[:, column])
        if not has_bar.any():
            return TableError(f"{ticker} begins after --to.")
        try:
            frame, warm_up = compute_features(bars[ticker], features, extras.of(ticker))
        except TableError as error:
            return error
        own_bars = has_bar.cumsum()[rebalances] - 1
        [ranked] = np.nonzero(has_bar[rebalances] & (own_bars >= warm_up))
        met = ends = np.zeros(len(frame), int)
        if barriers:
            labels = label_bars(bars[ticker], barriers[ticker])
            met, ends = labels.target, np.append(np.flatnonzero(has_bar), len(has_bar))[labels.ends]
        taken = own_bars[ranked]
        return PooledRows(frame.take(taken), ranked, np.full(len(ranked), column), met[taken], ends[taken])

    columns = range(len(market.tickers))
    results = list(progress(in_parallel(rows_of, columns, jobs), "Computing features", len(columns)))
    parts = [part for part in results if isinstance(part, PooledRows) and len(part.features)]
    reasons = [str(error) for error in results if isinstance(error, TableError)]
    reason = reasons[0] if reasons else "There is no bar at a rebalance after the indicators' warm-up."
    if len(parts) < 2:
        raise TableError(f"Fewer than two tickers can be ranked. {reason}")
    if left_out := sorted(set(market.tickers) - {market.tickers[part.tickers[0]] for part in parts}):
        notices.warning(f"Never ranked: {some(left_out)}. {reason}")

    frames, *arrays = zip(*parts, strict=True)
    joined = [np.concatenate(array) for array in arrays]
    order = np.argsort(joined[0], kind="stable")
    return PooledRows(
        pd.concat(frames).take(order).reset_index(drop=True), *(array[order] for array in joined)
    )
