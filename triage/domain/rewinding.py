"""An order as it stood earlier, as far as its dates and what was noted then can tell."""

from collections.abc import Sequence
from dataclasses import replace

from triage.domain.orders import Entry, OrderFacts, facts
from triage.models import Order


def rewound(
    order: Order, at: str, noted: OrderFacts | None, before: Sequence[Entry], since: Sequence[Entry]
) -> OrderFacts:
    """`before` and `since` are the ledger's entries on either side of `at`."""
    parcels = tuple(
        replace(one, delivered_at=None) if (one.delivered_at or "") > at else one
        for one in order.shipments
        if (one.shipped_at or "") <= at
    )
    status, tracking, refunded = order.status, order.tracking, order.refunded
    if parcels != order.shipments:
        status, tracking = ("shipped", parcels[0].tracking) if parcels else ("processing", None)
    if since:
        refunded = since[0].shop_refunded
    elif (order.refunded_at or "") > at:
        refunded = 0
    if noted:
        status, tracking, refunded = noted["status"], noted["tracking"], noted["shop_refunded"]
        if (status, tracking) != (order.status, order.tracking):
            parcels = tuple(one for one in parcels if tracking and one.shipped_at)
    lines = tuple(
        replace(
            line,
            shipped=line.shipped if status == order.status else None,
            refunded=line.refunded if refunded == order.refunded else None,
        )
        for line in order.lines
    )
    then = replace(
        order, status=status, tracking=tracking, refunded=refunded, shipments=parcels, lines=lines
    )
    return facts(then, before)
