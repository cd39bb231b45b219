"""Which column of a price file is which: by the names above them, or else by what they hold."""

from dataclasses import dataclass

from stockboost.data.layout import Kind, Layout, Row
from stockboost.data.names import PRICES, find_roles, is_adjusted, renamed, role_of
from stockboost.data.options import ReadOptions
from stockboost.errors import NoTableError, StockboostError
from stockboost.messages import some

_EXAMPLE = "--columns date,open,high,low,close,volume"


@dataclass(frozen=True)
class Roles:
    """The columns that make up bars. A file with tickers side by side has one of these for each."""

    at: dict[str, int]
    ticker: str | None = None  #: if the heading names it
    mixes_adjusted: bool = False  #: some prices are headed as adjusted, and some not


def assign_roles(file: str, layout: Layout, options: ReadOptions, closes_only: bool) -> list[Roles]:
    header = max(layout.above, key=lambda row: _price_names(row.cells), default=None)
    if header is None or not _price_names(header.cells):
        header = layout.header
    names = renamed(file, layout.names_in(header) if header else _by_content(layout), options.columns)
    found = find_roles(names)
    _settle_dates(found, layout)
    if "close" not in found and "adjusted_close" in found:
        found["close"] = found.pop("adjusted_close")
    if closes_only:
        numbers = [at for at, kind in enumerate(layout.kinds) if kind is Kind.NUMBER]
        found |= dict.fromkeys(PRICES, found.get("close", numbers[-1:]))
    _require_roles(file, found, names, headed=header is not None)

    if tickers := _ticker_row(layout, header, found):
        return _side_by_side(file, found, names, layout.names_in(tickers))
    if repeated := [role for role in PRICES if len(found[role]) > 1]:
        raise StockboostError(f"{file} has several {repeated[0]} columns. Name the ones to use: {_EXAMPLE}.")
    return [_roles({role: columns[0] for role, columns in found.items()}, names)]


def _price_names(cells: list[str]) -> int:
    return len({role_of(cell) for cell in cells} & set(PRICES))


def _by_content(layout: Layout) -> list[str]:
    """Without a header: a date, perhaps a time and a ticker, then the prices in their usual order."""
    names = [""] * layout.width
    for kind, name in (Kind.DATE, "date"), (Kind.CLOCK, "time"), (Kind.WORD, "ticker"):
        if kind in layout.kinds:
            names[layout.kinds.index(kind)] = name
    if layout.width > 5 and layout.kinds[1] is Kind.EMPTY and "ticker" not in names:
        names[1] = "ticker"  # NA and NAN are tickers
    numbers = [at for at, kind in enumerate(layout.kinds) if kind is Kind.NUMBER]
    expected = [*PRICES, "tickvol", "volume", "spread"]  # MetaTrader's
    if "date" not in names:
        expected.insert(0, "date")  # 20120131
    if len(numbers) > len(expected):
        expected = expected[:-2]  # not MetaTrader's, so only the first volume is known
    for at, name in zip(numbers, expected, strict=False):
        names[at] = name
    return names


def _settle_dates(found: dict[str, list[int]], layout: Layout) -> None:
    """A `time` column may hold whole dates, and yfinance leaves its dates under `Price` or no name."""
    if "time" in found and not _holds_clocks(layout, found["time"][0]):
        found.setdefault("date", found.pop("time"))
    if "date" not in found and Kind.DATE in layout.kinds:
        at = layout.kinds.index(Kind.DATE)
        for role in [role for role, columns in found.items() if columns == [at]]:
            del found[role]
        found["date"] = [at]


def _holds_clocks(layout: Layout, at: int) -> bool:
    longest = max(map(len, layout.shapes_in(at)), default=0)
    return layout.kinds[at] is Kind.CLOCK or longest <= len("093000")


def _require_roles(file: str, found: dict[str, list[int]], names: list[str], headed: bool) -> None:
    missing = [role for role in ("date", *PRICES) if role not in found]
    if not missing:
        return
    error = NoTableError if len(missing) > 3 or not headed else StockboostError
    seen = f"Its columns are {some([repr(name) for name in names], 12)}" if headed else "It has no header"
    raise error(
        f"{file} has no column for {some(missing)}. {seen}. If it is a price file, name "
        + ("its separator with --separator." if len(names) == 1 else f"its columns in order: {_EXAMPLE}.")
    )


def _ticker_row(layout: Layout, header: Row | None, found: dict[str, list[int]]) -> Row | None:
    """The heading's row of tickers, which yfinance writes above or below the row of names."""
    prices = [at for role in PRICES for at in found[role]]
    for row in layout.above:
        cells = layout.names_in(row)
        if row is header or not all(cells[at] for at in prices):
            continue
        # A row of units would not say the same of the volume as of the prices.
        covers_volume = any(cells[at] == cells[prices[0]] for at in found.get("volume", []))
        if len(found["open"]) > 1 or covers_volume or role_of(cells[0]) == "ticker":
            return row
    return None


def _side_by_side(file: str, found: dict[str, list[int]], names: list[str], row: list[str]) -> list[Roles]:
    shared: dict[str, int] = {role: found[role][0] for role in ("date", "time") if role in found}
    by_ticker: dict[str, dict[str, int]] = {}
    for role in (*PRICES, "volume", "adjusted_close"):
        for at in found.get(role, []):
            by_ticker.setdefault(row[at], dict(shared))[role] = at
    if incomplete := [ticker for ticker, at in by_ticker.items() if not at.keys() >= set(PRICES)]:
        raise StockboostError(f"{file} lacks the open, high, low or close of {some(incomplete)}.")
    return [_roles(at, names, ticker) for ticker, at in by_ticker.items()]


def _roles(at: dict[str, int], names: list[str], ticker: str | None = None) -> Roles:
    return Roles(at, ticker, mixes_adjusted=len({is_adjusted(names[at[role]]) for role in PRICES}) > 1)
