"""What columns are called: the one table of price columns' names, and the names that a user gives."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from stockboost.errors import StockboostError

# Each role's names, the best first: a file with both Close and Last is read by its Close.
# Letter case, accents, spaces, punctuation and a unit in brackets do not count.
_NAMES = {
    "date": """date, datetime, trade date, observation date, dtyyyymmdd, time open, timestamp, open time,
        window start, gmt time, local time, time utc, fecha, datum, data, tarih, дата, 日期, 日付, 日付け,
        날짜, day, unix, unix timestamp""",
    "time": "time",
    "utc_offset": "utc offset",
    "ticker": "ticker, symbol, tic, ts code, code, stock, instrument, pair, 股票代码, name",
    "open": """open, opening, bid open, open bid, apertura, abertura, ouv, ouverture, eröffn, eröffnung,
        erster, otwarcie, açılış, откр, 开盘, 始値, 시가, o, adj open, adjusted open""",
    "high": """high, bid high, high bid, máximo, máxima, massimo, plus haut, hoch, najwyższy, yüksek, макс,
        高, 最高, 高値, 고가, h, adj high, adjusted high""",
    "low": """low, bid low, low bid, mínimo, mínima, plus bas, tief, najniższy, düşük, мин, 低, 最低, 安値,
        저가, l, adj low, adjusted low""",
    "close": """close, closing, close/last, bid close, close bid, cierre, clôture, schluss, schlusskurs,
        zamknięcie, 收盘, 終値, 종가, last, latest, price, último, dernier, zuletzt, ostatnio,
        şimdi, цена, settle, c""",
    "adjusted_close": "adj close, adjusted close, adjusted",
    "volume": """volume, vol, total volume, real volume, shares traded, total traded quantity, volumefrom,
        tottrdqty, ttl trd qnty, no of shares, volumen, wolumen, wol, hac, объём, 交易量, 成交量, 出来高,
        거래량, v, adj volume""",
    "ticks": "tickvol, tick volume",
    "spread": "spread",
}
PRICES = ("open", "high", "low", "close")

# What vendors put beside bars. Any other column is the user's own.
_VENDOR_EXTRAS = re.compile(
    r"per|openint(erest)?|dividends?|dividendamount|divcash|stocksplits|split(coefficient|factor)|capitalgains"
    r"|change|chg|var|variation|variazione|zmiana|turnover|trades|tradecount|barcount|count|transactions"
    r"|numberoftrades|vwap|average|bid|ask|closetime|ignore|index|unnamed0|(quote|taker|volume)\w*|"
)


@lru_cache(maxsize=1024)  # a folder's files repeat their names
def _key(name: str) -> str:
    bare = re.sub(r"(?<=\S) ?[(\[][^()\[\]]*[)\]]$|^\d\. ", "", name[:100])  # Close (USD); 4. close
    letters = unicodedata.normalize("NFKD", bare.casefold())
    return re.sub("(?<=.)prices?$", "", "".join(filter(str.isalnum, letters)))


_RANKED = [(_key(name.strip()), role) for role, names in _NAMES.items() for name in names.split(",")]
_ROLES = {key: (rank, role) for rank, (key, role) in reversed(list(enumerate(_RANKED)))}


def role_of(name: str) -> str | None:
    return _ROLES.get(_key(name), (0, None))[1]


def find_roles(names: Sequence[str]) -> dict[str, list[int]]:
    """Each role's columns: those with its best name, of which a file of several tickers has several."""
    known = sorted((*_ROLES[key], at) for at, name in enumerate(names) if (key := _key(name)) in _ROLES)
    best: dict[str, int] = {}
    roles: dict[str, list[int]] = {}
    for rank, role, at in known:
        if best.setdefault(role, rank) == rank:
            roles.setdefault(role, []).append(at)
    return roles


def is_date_name(name: str) -> bool:
    """Whether numbers under this name are dates. `day` may count days, and `data` may be anything."""
    return role_of(name) == "date" and _key(name) not in ("day", "data")


def is_adjusted(name: str) -> bool:
    return _key(name).startswith("adj")


def is_users_own(name: str) -> bool:
    return role_of(name) is None and not _VENDOR_EXTRAS.fullmatch(_key(name))


def given_names(given: Sequence[str] | None) -> tuple[list[str], dict[str, str]]:
    """`--columns` as its plain names, in order, and its `new=old` pairs, by the casefolded old name."""
    pairs = (name.partition("=") for name in given or () if "=" in name)
    in_order = [name for name in given or () if "=" not in name]
    return in_order, {old.strip().casefold(): new.strip() for new, _, old in pairs}


def renamed(file: str, names: Sequence[str], given: Sequence[str] | None) -> list[str]:
    """Apply `--columns`. A column loses its own name if that is given to another."""
    in_order, new_names = given_names(given)
    if len(in_order) > len(names):
        raise StockboostError(f"--columns has {len(in_order)} names, but {file} has {len(names)} columns.")
    applied = [new_names[name.casefold()] for name in names if name.casefold() in new_names]
    taken = {name.casefold() for name in (*in_order, *applied)}
    in_order += [""] * (len(names) - len(in_order))
    return [
        placed or new_names.get(name.casefold(), "" if name.casefold() in taken else name)
        for placed, name in zip(in_order, names, strict=True)
    ]
