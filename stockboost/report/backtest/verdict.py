"""A backtest in words: what came of it, and on what terms."""

from stockboost.messages import counted, some
from stockboost.report.trading_parts import dividends_line, headline, luck_line
from stockboost.trading.account import DEFAULT_SPREAD
from stockboost.trading.backtest import Backtest
from stockboost.trading.bars import counts_dividends, date_texts
from stockboost.trading.breakdown import concentrations
from stockboost.trading.distances import Distance
from stockboost.trading.evidence import SWAP_RATE
from stockboost.trading.tester import Run


def verdict(test: Backtest) -> list[str]:
    if not len(test.run.trades):
        return [judgement(test), _why_no_trade(test), f"Buy-and-hold made {_buy_and_hold(test)}."]
    lines = [
        judgement(test),
        _look_ahead(test),
        _money(test),
        _stop_out(test),
        _concentration(test),
        _swaps(test),
        luck_line(test.luck, "positions"),
        _spread(test),
        _accuracy(test),
        _tuning(test),
    ]
    return [line for line in lines if line]


def terms(test: Backtest) -> str:
    account, instrument, exits, rules = test.plan.account, test.instrument, test.exits, test.plan.rules
    size = "the whole equity in each trade, unleveraged"
    if account.lots:
        contract, leverage = (
            account.contract or instrument.usual_contract,
            account.leverage or instrument.usual_leverage,
        )
        size = f"{account.lots:g} × {contract:,.10g} units a trade at 1:{leverage:g}"
    expiry = rules.expiry_with(exits) or 0
    clauses = {
        f"Deposit {account.deposit:,.10g} {instrument.account_currency or ''}".rstrip(): True,
        size: True,
        f"stop-loss {exits.stop or 'none'}": True,
        f"take-profit {exits.target or 'none'}": True,
        f"at most {counted(rules.max_bars or 0, 'bar')} a trade": rules.max_bars,
        f"a forecast expires after {counted(expiry, 'bar')}": expiry,
        "a position is entered again after an exit, for as long as the file asks for it": (
            rules.zero_closes and test.plan.has_exit
        ),
        "long only": rules.long_only,
        "opposite signals ignored": not rules.reverses,
        f"slippage {account.slippage}": account.slippage.amount,
        f"commission each way {account.commission}": account.commission.amount,
    }
    sentence = "; ".join(clause for clause, applies in clauses.items() if applies) + "."
    return sentence if instrument.is_pair else f"{sentence} {dividends_line(counts_dividends(test.bars))}"


def span(test: Backtest, period: slice) -> str:
    first, last = date_texts(test.bars, [period.start, period.stop - 1])
    return f"{first[:16]} to {last[:16]}"


def judgement(test: Backtest) -> str:
    is_beaten = test.buy_and_hold.net > test.run.net
    return headline(test.doubts, ", though buy-and-hold made more" if is_beaten else "")


def _why_no_trade(test: Backtest) -> str:
    if test.run.stopped:
        return "The deposit cannot pay for the first trade. Check --lots, --leverage and --spread."
    if test.plan.rules.long_only and test.signals.sides[test.period].any():
        return "No signal to buy came before the last bar."
    if test.signals.kind == "forecast":
        return (
            "No forecast was sure enough, or large enough, to trade. Check --confidence and --dead-zone or, "
            "with --label barrier, give nearer barriers or more --max-bars."
        )
    return "No signal to buy or sell came before the last bar."


def _look_ahead(test: Backtest) -> str | None:
    if test.signals.leaks:
        return f"{some(test.signals.leaks)} of --features gives the label away."
    if not (score := test.hindsight):
        return None
    return (
        f"{score.value:.0%} of the entries were right about the next {counted(score.horizon, 'bar')}, "
        "which is too many to be honest. Check that no signal uses anything later than its own bar's close."
    )


def _concentration(test: Backtest) -> str | None:
    sources = [
        f"{name} ({f'{share:.0%}' if share < 1 else 'all of it'})"
        for name, share in concentrations(test).items()
    ]
    return f"Most of the profit comes from {'; from '.join(sources)}." if sources else None


def _swaps(test: Backtest) -> str | None:
    if not 0 < test.run.net < test.possible_swaps:
        return None
    return f"At {SWAP_RATE:.0%} a year, swaps on trades held overnight would be {test.possible_swaps:,.2f}."


def _accuracy(test: Backtest) -> str | None:
    score = test.accuracy
    if not score:
        return None
    ahead = f", {score.horizon:,} bars ahead" if score.horizon > 1 else ""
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
    result = _result(test.buy_and_hold)
    return f"{result}, out of margin" if test.buy_and_hold.stopped else result


def _stop_out(test: Backtest) -> str | None:
    if not test.run.stopped:
        return None
    [date] = date_texts(test.bars, [test.period.start + test.run.stopped])
    return f"The account ran out of margin on {date[:16]} and traded no more."


def _spread(test: Backtest) -> str:
    even = "none, as even 0 leaves no profit" if test.break_even is None else _rounded(test.break_even)
    return f"Break-even spread: {even}. Spread paid: {_spread_paid(test)}."


def _spread_paid(test: Backtest) -> str:
    assert test.spread_paid  # there are trades
    if test.plan.account.spread:
        return str(test.plan.account.spread)
    mean = f"{_rounded(test.spread_paid)} on average"
    if "spread" in test.bars and (test.bars["spread"] > 0).any():
        return f"the file's, {mean}"
    return (
        f"the default of {DEFAULT_SPREAD}, {mean}"
        if test.instrument.is_pair
        else f"the default of {DEFAULT_SPREAD}"
    )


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
