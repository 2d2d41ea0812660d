"""Converts money to and from Stripe's units."""

from triage.domain.money import Money, decimals

# Stripe's decimal places are not always ISO's (https://docs.stripe.com/currencies).
_PLACES = {
    **dict.fromkeys(("BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA"), 0),
    **dict.fromkeys(("PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"), 0),
    **dict.fromkeys(("ISK", "UGX"), 2),
    **dict.fromkeys(("BHD", "JOD", "KWD", "OMR", "TND"), 3),
}


def stripe_amount(money: Money) -> int | None:
    """None if Stripe has no way to say this amount."""
    ours = decimals(money.currency)
    if ours != 2 and money.currency not in _PLACES:
        return None
    theirs = _PLACES.get(money.currency, 2)
    amount, rest = divmod(money.minor * 10**theirs, 10**ours)
    # With three decimal places, the last must be 0.
    return None if rest or amount <= 0 or (theirs == 3 and amount % 10) else int(amount)


def our_money(amount: int, currency: str) -> Money:
    code = currency.upper()
    return Money(amount * 10 ** decimals(code) // 10 ** _PLACES.get(code, 2), code)
