"""What preparing bars found in them, gathered so that a whole market needs only one notice of each kind."""

from dataclasses import dataclass, field
from typing import NamedTuple

from stockboost.errors import notices
from stockboost.messages import counted, some


class Finding(NamedTuple):
    ticker: str
    when: str
    detail: str = ""


@dataclass
class Findings:
    #: Whether they are of several instruments, which must then be named.
    of_many: bool = False
    spikes: list[Finding] = field(default_factory=list)
    #: How many bars, by ticker.
    fillers: dict[str, int] = field(default_factory=dict)
    gaps: list[Finding] = field(default_factory=list)
    splits: list[Finding] = field(default_factory=list)
    real_moves: list[Finding] = field(default_factory=list)

    def report(self) -> None:
        if self.spikes:
            notices.warning(
                f"Left out, as a price is ten times off those on both sides: {self._listed(self.spikes)}."
            )
        if self.fillers:
            notices.info(
                f"Left out {counted(sum(self.fillers.values()), 'filler bar')} of {some(self.fillers)}, "
                "with no volume and every price at the last close."
            )
        if self.gaps:
            notices.warning(f"A gap in the dates is held through, as one move: {self._listed(self.gaps)}.")
        if self.splits:
            notices.info(
                f"Adjusted for a split on {self._listed(self.splits)}. If that was a real move: "
                f"{self._option(self.splits[0])}=1."
            )
        if self.real_moves:
            notices.warning(
                f"Taken as a real move: {self._listed(self.real_moves)}. If that was a split: "
                f"{self._option(self.real_moves[0])}=RATIO."
            )

    def _listed(self, findings: list[Finding]) -> str:
        texts = []
        for ticker, when, detail in findings:
            details = ", ".join(filter(None, [ticker if self.of_many else "", detail]))
            texts.append(f"{when} ({details})" if details else when)
        return some(texts)

    def _option(self, finding: Finding) -> str:
        return (
            f"--stock-split {finding.ticker}:{finding.when}"
            if self.of_many
            else f"--stock-split {finding.when}"
        )
