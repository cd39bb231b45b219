"""A backtest in words: what came of it, and on what terms."""

from stockboost.messages import counted
from stockboost.trading.account import DEFAULT_SPREAD
from stockboost.trading.backtest import Backtest
from stockboost.trading.bars import date_texts
from stockboost.trading.distances import Distance
from stockboost.trading.tester import Run


def verdict(test: Backtest) -> list[str]:
    if not len(test.run.trades):
        return [_headline(test), _why_no_trade(test), f"Buy-and-hold made {_buy_and_hold(test)}."]
    lines = [
        _headline(test),
        _accuracy(test),
        _money(test),
        _stop_out(test),
        _spread(test),
        _luck(test),
        _tuning(test),
    ]
    return [line for line in lines if line]


def terms(test: Backtest) -> str:
    account, instrument, exits = test.plan.account, test.instrument, test.exits
    if account.lots:
        contract, leverage = (
            account.contract or instrument.usual_contract,
            account.leverage or instrument.usual_leverage,
        )
        size = f"{account.lots:g} × {contract:,.10g} units a trade at 1:{leverage:g}"
    else:
        size = "the whole equity in each trade, unleveraged"
    costs = {"slippage": account.slippage, "commission each way": account.commission}
    return (
        "; ".join(
            [
                f"Deposit {account.deposit:,.10g} {instrument.account_currency or ''}".rstrip(),
                size,
                f"stop-loss {exits.stop or 'none'}",
                f"take-profit {exits.target or 'none'}",
                *["opposite signals ignored"] * (not account.reverses),
                *(f"{name} {cost}" for name, cost in costs.items() if cost.amount),
            ]
        )
        + "."
    )


def span(test: Backtest, period: slice) -> str:
    first, last = date_texts(test.bars, [period.start, period.stop - 1])
    return f"{first[:16]} to {last[:16]}"


def _headline(test: Backtest) -> str:
    if test.doubts:
        return f"No evidence of an edge: {'; '.join(test.doubts)}."
    beaten = ", though buy-and-hold made more" if test.buy_and_hold.net > test.run.net else ""
    return (
        f"Some evidence of an edge: it made money after costs, and luck seldom does as well{beaten}. "
        "That holds only if this is not the best of many tries."
    )


def _why_no_trade(test: Backtest) -> str:
    if test.run.stopped:
        return "The deposit cannot pay for the first trade. Check --lots, --leverage and --spread."
    return "No signal to buy or sell came before the last bar."


def _accuracy(test: Backtest) -> str | None:
    score = test.accuracy
    if not score:
        return None
    ahead = f", {score.horizon:,} bars ahead" * (score.horizon > 1)
    return (
        f"Accuracy {score.value:.1%} (95% interval {score.low:.1%} to {score.high:.1%}) "
        f"on {counted(score.bars, 'signal')}{ahead}; the majority gets {score.majority:.1%}, "
        f"the opposite of the last bar {score.opposite_of_last_bar:.1%}."
    )


def _money(test: Backtest) -> str:
    return (
        f"Net result {_result(test.run)} in {counted(len(test.run.trades), 'trade')}; "
        f"buy-and-hold {_buy_and_hold(test)}."
    )


def _buy_and_hold(test: Backtest) -> str:
    return _result(test.buy_and_hold) + ", out of margin" * bool(test.buy_and_hold.stopped)


def _stop_out(test: Backtest) -> str | None:
    if not test.run.stopped:
        return None
    [date] = date_texts(test.bars, [test.period.start + test.run.stopped])
    return f"The account ran out of margin on {date[:16]} and traded no more."


def _spread(test: Backtest) -> str:
    even = "none, as even 0 leaves no profit" if test.break_even is None else _rounded(test.break_even)
    return f"Break-even spread: {even}. Spread paid: {_spread_paid(test)}."


def _spread_paid(test: Backtest) -> str:
    if test.plan.account.spread:
        return str(test.plan.account.spread)
    if "spread" not in test.bars or not (test.bars["spread"] > 0).any():
        in_pips = f", {_rounded(test.mean_spread)} on average" * test.instrument.is_pair
        return f"the default of {DEFAULT_SPREAD}{in_pips}"
    return f"the file's, {_rounded(test.mean_spread)} on average"


def _luck(test: Backtest) -> str:
    if not test.luck.shifts:
        return "Luck test: the period is too short for one."
    shifts, as_good = test.luck
    return f"Luck test: shifted in time, the same signals did as well in {as_good} of {shifts} tries."


def _tuning(test: Backtest) -> str | None:
    if not test.tuning:
        return None
    chosen = " and ".join(
        f"{name} {distance}"
        for name, distance in zip(("stop-loss", "take-profit"), test.exits, strict=True)
        if distance
    )
    nets, later = test.tuning.earlier["net_profit"], test.tuning.later["net_profit"]
    rank = (later > test.run.net).sum() + 1
    return (
        f"Tuned on {span(test, test.tuning.period)}: {chosen} made {nets.max():+,.2f}, the best of "
        f"{len(nets):,} settings. On the later bars, reported here, it is number {rank:,}."
    )


def _result(run: Run) -> str:
    return f"{run.net:+,.2f} ({run.figures['net_return']:+.1%})"


def _rounded(distance: Distance) -> str:
    return str(Distance(float(f"{distance.amount:.3g}"), distance.unit))
