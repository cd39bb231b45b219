"""What columns are called: the one table of price columns' names, and the names that a user gives."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from stockboost.errors import StockboostError

# Each role's names, the best first: a file with both Close and Adj Close is read by its Close.
# Letter case, accents, spaces, punctuation and a unit in brackets do not count.
_NAMES = {
    "date": """date, datetime, trade date, trading date, trading day, dtyyyymmdd, timestamp, open time,
        gmt time, local time, time utc, fecha, datum, data, dato, tarih, tanggal, tarikh, ngày, päivämäärä,
        pvm, дата, ημερομηνία, 日期, 交易日期, 日付, 日付け, 날짜, 일자, تاريخ, التاريخ, תאריך, วันเดือนปี, วันที่,
        दिनांक, तारीख, day, unix""",
    "time": "time, hora, heure, zeit, uhrzeit, ora, czas, tijd, время, 时间, 時間",
    "ticker": "ticker, symbol, tic, ts code, code, stock, instrument, pair, тикер, 代码, 股票代码, name",
    "open": """open, opening, bid open, open bid, apertura, abertura, ouv, ouverture, eröffn, eröffnung,
        eröffnungskurs, erster, otwarcie, openen, öppen, öppning, öppningskurs, åpning, åbning, avaus,
        ensimmäinen, açılış, pembukaan, buka, mở, откр, открытие, άνοιγμα, 开盘, 开盘价, 開盤, 開市,
        始値, 시가, افتتاح, פתיחה, ราคาเปิด, खुला, o, adj open, adjusted open""",
    "high": """high, highest, bid high, high bid, máximo, máxima, máx, maximum, massimo, plus haut, haut,
        hoch, tageshoch, najwyższy, maks, hoog, högst, högsta, høy, høj, ylin, yüksek, tertinggi, tinggi, cao,
        макс, максимум, υψηλό, 高, 最高, 最高价, 高値, 고가, عالي, أعلى, גבוה, ราคาสูงสุด, उच्च, h,
        adj high, adjusted high""",
    "low": """low, lowest, bid low, low bid, mínimo, mínima, mín, minimum, plus bas, bas, tief, tagestief,
        najniższy, laag, lägst, lägsta, lav, alin, düşük, terendah, rendah, thấp, мин, минимум, χαμηλό, 低,
        最低, 最低价, 安値, 저가, منخفض, أدنى, נמוך, ราคาต่ำสุด, निम्न, l, adj low, adjusted low""",
    "close": """close, closing, close/last, bid close, close bid, cierre, fechamento, clôture, chiusura,
        schluss, schlusskurs, zamknięcie, slot, slutkurs, kapanış, закрытие, 收盘, 收盘价, 收盤, 收市, 終値,
        종가, last, price, último, dernier, zuletzt, ostatnio, laatste, senaste, siste, sidste, viimeisin,
        şimdi, son, terakhir, harga, lần cuối, kurs, цена, τελευταία, τιμή, اخر سعر, שער, ล่าสุด, अंतिम, c""",
    "adjusted_close": "adj close, adjusted close, adjusted",
    "volume": """volume, vol, total volume, real volume, shares traded, total traded quantity, volumen,
        wolumen, wol, volym, volyymi, hac, hacim, kl, объём, όγκος, 交易量, 成交量, 出来高, 거래량,
        الحجم, נפח, ปริมาณ, v, adj volume""",
    "ticks": "tickvol, tick volume",
    "spread": "spread",
}
PRICES = ("open", "high", "low", "close")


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


def is_adjusted(name: str) -> bool:
    return _key(name).startswith("adj")


def renamed(file: str, names: Sequence[str], given: Sequence[str] | None) -> list[str]:
    """Apply `--columns`: plain names in order, and `new=old` wherever a column is called `old`."""
    in_order = [name for name in given or () if "=" not in name]
    if len(in_order) > len(names):
        raise StockboostError(f"--columns has {len(in_order)} names, but {file} has {len(names)} columns.")
    pairs = (name.partition("=") for name in given or () if "=" in name)
    new_names = {old.strip().casefold(): new.strip() for new, _, old in pairs}
    taken = {name.casefold() for name in (*in_order, *new_names.values())}
    if not any(name.casefold() in new_names for name in names):  # meant for another file of the command
        taken -= {name.casefold() for name in new_names.values()}
    rest = [
        new_names.get(name.casefold(), "" if name.casefold() in taken else name)
        for name in names[len(in_order) :]
    ]
    return [*in_order, *rest]
