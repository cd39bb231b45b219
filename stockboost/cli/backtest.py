from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stockboost.cli import bar_options, options
from stockboost.cli.learner_options import learner_options
from stockboost.cli.output import emit, emit_frame
from stockboost.cli.reading import bundled_reading_options, text_option
from stockboost.errors import notices
from stockboost.files import refuse_overwriting

if TYPE_CHECKING:
    from stockboost.data.options import ReadOptions
    from stockboost.trading.backtest import Plan
    from stockboost.trading.instrument import Instrument

_WALK = {
    "confidence": click.option(
        "--confidence", type=float, metavar="P", help="Trade only predictions this probable, such as 0.55."
    ),
    "min_train": click.option(
        "--min-train", type=int, metavar="N", help="Bars that the first model learns from.  [default: 250]"
    ),
    "window": click.option(
        "--window", type=int, metavar="N", help="Learn from the latest N bars only.  [default: all]"
    ),
    "folds": click.option(
        "--folds",
        type=int,
        metavar="N",
        help="Refit N times at equal steps.  [default: as the history grows by half]",
    ),
}
_TERMS = [
    click.option("--stop-loss", metavar="D", help="From the fill. A range, as 10:100:10pips, is tuned."),
    click.option("--take-profit", metavar="D", help="From the fill. A range, as 1:5:0.5%, is tuned."),
    click.option(
        "--tune-share",
        type=float,
        default=0.5,
        metavar="SHARE",
        help="The earlier part of the period that tunes a range.  [default: 0.5]",
    ),
    click.option("--hold", is_flag=True, help="Ignore opposite signals until the stop or the target."),
    click.option("--spread", metavar="D", help="Paid once a trade.  [default: the file's, else 0.02%]"),
    click.option("--slippage", default="0", metavar="D", help="On every fill but a target's.  [default: 0]"),
    click.option(
        "--commission",
        default="0",
        metavar="AMOUNT",
        help="Each way: money (3.5) or percent of the value (0.1%).  [default: 0]",
    ),
    click.option(
        "--deposit",
        type=float,
        default=10_000,
        metavar="MONEY",
        help="The opening balance.  [default: 10000]",
    ),
    click.option(
        "--lots",
        "--lot-size",
        type=float,
        metavar="N",
        help="Size of each trade.  [default: the whole equity, unleveraged]",
    ),
    click.option(
        "--contract-size",
        type=float,
        metavar="UNITS",
        help="Units in a lot.  [default: 100000 for a currency pair, else 1]",
    ),
    click.option(
        "--leverage",
        type=float,
        metavar="N",
        help="Sets the margin that --lots needs.  [default: 100 for a pair, else 1]",
    ),
]


@click.command()
@click.argument("path", metavar="BARS", type=options.INPUT_FILE)
@learner_options
@click.option(
    "--signals", "signals_path", type=options.INPUT_FILE, help="Test this file of date,signal instead."
)
@bar_options.stacked([*_WALK.values(), *_TERMS, *bar_options.OPTIONS])
@bundled_reading_options
@text_option
@click.option("--trades", "trades_path", type=options.OUTPUT_FILE, help="Also write the trades as CSV.")
@click.option(
    "--model", "model_path", type=options.OUTPUT_FILE, help="Also save a model of all bars, for predict."
)
@options.output_format
@options.html
@options.seed
@options.jobs
def backtest(
    path: Path,
    learner: str | None,
    settings: dict[str, str],
    reduce: str | None,
    scale: bool | None,
    signals_path: Path | None,
    reading: ReadOptions,
    trades_path: Path | None,
    model_path: Path | None,
    output_format: str,
    html: Path | None,
    seed: int,
    jobs: int | None,
    **typed: Any,
) -> None:
    """Trade a learner's signals, or your own, after costs.

    The learner is retrained as time passes, and only its predictions for unseen bars are traded. --from is
    the first day traded; earlier bars still teach. A distance D is in price units (0.5), percent (2%) or
    pips (50pips).

    \b
    Example:
      stockboost backtest eurusd-h1.csv --learner forest --stop-loss 30pips --take-profit 60pips
      stockboost backtest prices.csv --ticker KO --signals mine.csv --stop-loss 1:5:1% --html out.html
    """
    from stockboost.learners.recipe import Recipe
    from stockboost.report.backtest import backtest_report
    from stockboost.tables.frames import naming_file
    from stockboost.trading.backtest import run_backtest
    from stockboost.trading.forecasts import Strategy, walk_forward_signals
    from stockboost.trading.signals import read_signals

    recipe = Recipe.parse(learner, settings, reduce, scale) if learner else None
    asked = bar_options.BarOptions.taken_from(typed)
    walk = {key: value for key in _WALK if (value := typed.pop(key)) is not None}
    if bool(recipe) == bool(signals_path):
        raise click.UsageError("Give either --learner, to learn signals, or --signals, to test your own.")
    if signals_path and (walk or model_path or asked.dead_zone or asked.changed_features()):
        raise click.UsageError("The options for indicators, training and --model apply only with --learner.")
    refuse_overwriting([path, signals_path], [trades_path, model_path, html])

    with naming_file(path):
        all_bars, instrument, period = asked.read(path, reading)
        bars, plan, labelling = (
            all_bars[: period.stop],
            _plan(instrument, **typed),
            asked.labelling(instrument),
        )
        strategy = Strategy(recipe, asked.feature_settings(), labelling, **walk) if recipe else None
        if strategy:
            signals, folds = walk_forward_signals(bars, strategy, period.start, seed=seed, jobs=jobs)
            start = int(folds[0].test[0])
        elif signals_path:
            (signals, start), folds = read_signals(signals_path, all_bars, reading), []
        result = run_backtest(
            bars,
            instrument,
            signals[: len(bars)],
            plan,
            start=max(start, period.start),
            horizon=labelling.horizon,
            jobs=jobs,
        )
        if strategy and model_path:
            from stockboost.trading.saving import save_strategy

            save_strategy(
                strategy, bars, instrument, asked.bar_settings(), path, model_path, seed=seed, jobs=jobs
            )
            notices.info(f"Wrote {model_path}.")
    if trades_path:
        emit_frame(result.trade_list(), trades_path)
    emit(backtest_report(result, strategy, folds, [path, *filter(None, [signals_path])]), output_format, html)


def _plan(
    instrument: Instrument,
    stop_loss: str | None,
    take_profit: str | None,
    tune_share: float,
    hold: bool,
    spread: str | None,
    slippage: str,
    commission: str,
    deposit: float,
    lots: float | None,
    contract_size: float | None,
    leverage: float | None,
) -> Plan:
    from stockboost.trading.account import Account
    from stockboost.trading.backtest import Plan
    from stockboost.trading.distances import parse_commission, parse_distance, parse_exits

    if not lots and (contract_size or leverage):
        notices.info("Each trade invests the equity, unleveraged. Give --lots for a larger or smaller one.")
    account = Account(
        deposit,
        lots,
        contract_size,
        leverage,
        spread=parse_distance("--spread", spread, instrument) if spread else None,
        slippage=parse_distance("--slippage", slippage, instrument),
        commission=parse_commission(commission),
        reverses=not hold,
    )
    stops, targets = (
        parse_exits("--stop-loss", stop_loss or "0", instrument),
        parse_exits("--take-profit", take_profit or "0", instrument),
    )
    return Plan(account, stops, targets, tune_share)
