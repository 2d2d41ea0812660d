"""An order's parcels, each with a link to the carrier's tracking page where one can be made."""

import re
from typing import NamedTuple
from urllib.parse import quote

from triage.domain.orders import OrderFacts
from triage.settings import Delivery

# A carrier's name, the numbers that only it issues, and its tracking page.
_CARRIERS = (
    (r"ups\b", r"1Z[0-9A-Z]{16}", "https://www.ups.com/track?tracknum="),
    (r"usps\b", r"9[2-5]\d{20}|[A-Z]{2}\d{9}US", "https://tools.usps.com/go/TrackConfirmAction?tLabels="),
    (r"fedex\b", None, "https://www.fedex.com/fedextrack/?trknbr="),
    (r"dhl\b", None, "https://www.dhl.com/global-en/home/tracking.html?tracking-id="),
    (r"royal.?mail\b", r"[A-Z]{2}\d{9}GB", "https://www.royalmail.com/track-your-item#/tracking-results/"),
    (r"la.?poste\b|colissimo\b", r"[A-Z]{2}\d{9}FR", "https://www.laposte.fr/outils/suivre-vos-envois?code="),
)  # fmt: skip


class Tracking(NamedTuple):
    tracking: str | None
    carrier: str | None
    url: str | None


def parcels(order: OrderFacts, delivery: Delivery) -> list[Tracking]:
    known = [
        Tracking(shipment["tracking"], shipment["carrier"], shipment["url"])
        for shipment in order.get("shipments", [])
    ]
    if order["tracking"] and not any(parcel.tracking for parcel in known):
        known = [Tracking(order["tracking"], *(known[0][1:] if known else (None, None)))]
    return [_completed(parcel, delivery) for parcel in dict.fromkeys(known) if any(parcel)]


def _completed(parcel: Tracking, delivery: Delivery) -> Tracking:
    tracking, carrier = parcel.tracking, parcel.carrier or delivery.carrier
    if tracking and tracking.startswith(("https://", "http://")):
        return Tracking(None, carrier, parcel.url or tracking)
    if parcel.url or not tracking or not re.fullmatch(r"[\w -]+", tracking):
        return parcel._replace(carrier=carrier)
    number = quote(tracking.replace(" ", ""))
    is_usual_carrier = (carrier or "").casefold() == (delivery.carrier or carrier or "").casefold()
    if delivery.tracking_url and is_usual_carrier:
        return Tracking(tracking, carrier, delivery.tracking_url.replace("{tracking}", number))
    for name, numbers, page in _CARRIERS:
        if (
            re.match(name, carrier, re.IGNORECASE)
            if carrier
            else numbers and re.fullmatch(numbers, number)
        ):
            return Tracking(tracking, carrier, page + number)
    return Tracking(tracking, carrier, None)
