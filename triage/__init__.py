"""A durable support-triage agent. docs/python.md describes these names."""

from typing import TYPE_CHECKING

from triage.errors import BadInput, Outdated, PartlyDone, Refused, ServiceError, TriageError

if TYPE_CHECKING:
    from triage.desk import Desk, Ticket
else:

    def __getattr__(name):  # late, since every command imports this package
        if name not in ("Desk", "Ticket"):
            raise AttributeError(f"module 'triage' has no attribute {name!r}")
        from triage import desk

        return getattr(desk, name)


__version__ = "0.1.0"
__all__ = [
    "BadInput", "Desk", "Outdated", "PartlyDone", "Refused", "ServiceError", "Ticket",
    "TriageError",
]  # fmt: skip
