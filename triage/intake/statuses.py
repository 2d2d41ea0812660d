"""Order statuses in plain words, whatever codes the shop's software uses."""

import re
import unicodedata

_SAME = {
    "processing": """unfulfilled, unshipped, not shipped, awaiting fulfillment, awaiting fulfilment,
        awaiting shipment, in bearbeitung, en cours, procesando, in lavorazione, in behandeling""",
    "awaiting payment": "pending payment, payment pending, unpaid, checkout draft, incomplete",
    "partially shipped": "partial, partially fulfilled, partial shipped, teilweise versendet",
    "shipped": """fulfilled, dispatched, despatched, versendet, versandt, verschickt, expedie,
        expediee, enviado, spedito, verzonden""",
    "delivered": """zugestellt, geliefert, livre, livree, entregado, entregue, consegnato,
        bezorgd""",
    "completed": "complete, abgeschlossen, terminee, completado, completato, afgerond, concluido",
    "cancelled": """canceled, voided, restocked, trash, storniert, annule, annulee, cancelado,
        annullato, geannuleerd""",
    "refunded": """fully refunded, full refund, refund complete, refund completed, refund issued,
        refund processed, refunded in full, erstattet, ruckerstattet, rembourse, remboursee,
        reembolsado, rimborsato, terugbetaald""",
    "partially refunded": "partial refund, partial refunded, partly refunded, teilweise erstattet",
    "on hold": "holded, hold, onhold",
    "paid": "succeeded",
}
_PLAIN = {name.strip(): plain for plain, names in _SAME.items() for name in names.split(",")}


def normal_status(code: str | None) -> str | None:
    """`wc-on-hold` and `ON_HOLD` are "on hold". None for a code that says nothing, such as 7."""
    code = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", code or ""))
    words = " ".join(re.sub(r"^wc[-_]|[-_.]", " ", code.strip().lower()).split())
    if not words or any(map(str.isdigit, words)):
        return None
    unaccented = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode()
    return _PLAIN.get(unaccented, words)
