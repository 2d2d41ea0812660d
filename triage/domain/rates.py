"""A share, and how far it can be trusted."""

from dataclasses import dataclass
from math import sqrt
from typing import Any

_Z = 1.96


@dataclass(frozen=True)
class Rate:
    count: int
    of: int

    @property
    def value(self) -> float | None:
        return self.count / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays honest near 0 and 1."""
        spread = _Z * sqrt(self.count * (self.of - self.count) / max(self.of, 1) + _Z**2 / 4)
        centre, size = self.count + _Z**2 / 2, self.of + _Z**2
        return max(0.0, (centre - spread) / size), min(1.0, (centre + spread) / size)

    def as_json(self) -> dict[str, Any]:
        interval = [round(bound, 4) for bound in self.interval]
        return {"count": self.count, "of": self.of, "rate": self.value, "interval": interval}
