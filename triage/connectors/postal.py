"""Splits an address that was written on one line into the fields that a shop asks for."""

import re
from dataclasses import dataclass

from i18naddress import load_validation_data

from triage.languages.cues import fold
from triage.policy.estimates import country_named


@dataclass(frozen=True)
class Address:
    street: str
    more: str
    city: str
    region: str  # its code, where the country's addresses need one
    postcode: str


class Unclear(Exception):
    """Why a person has to enter the address."""


def split_address(text: str, country: str) -> Address:
    """`country` is the order's. No word is dropped, but for the country's and the region's."""
    *rest, last = _parts(text) or [""]
    data = load_validation_data(country)
    rules = data[country]
    regions = {
        region.get("isoid", region["key"]): region
        for name, region in data.items()
        if "S" in rules.get("require", "") and re.fullmatch(r"\w+/[^/-]+", name)
    }
    # "CA" and "Georgia" are also states.
    if not any(fold(last) in _names(code, region) for code, region in regions.items()):
        if (named := country_named(last)) not in (None, country):
            raise Unclear("The address is in another country, which may change tax and postage.")
        text = ", ".join(rest) if named else text
    shape = rf"(?<![\w-])(?:{rules.get('zip', '(?!)')})(?![\w-])"
    shaped = re.finditer(shape, text, re.IGNORECASE)
    found = [one for one in shaped if one.start() and re.search(r"\d", one[0])]
    if not found:
        raise Unclear(f"The address has no postcode of {country}.")
    postcode = found[-1][0].upper()
    before, after = _parts(text[: found[-1].start()]), _parts(text[found[-1].end() :])
    fits = [code for code, region in regions.items() if re.match(region.get("zip", ""), postcode)]
    layout = rules.get("fmt", "")
    is_city_last = bool(after) and layout.find("%Z") < layout.find("%C")

    for code in [*fits, *regions]:  # so that West Virginia is not taken for Virginia
        names = _names(code, regions[code])
        if (left := _without(after, names)) is not None and (left or not is_city_last):
            after = left
        elif not after and _has_city(shorter := _without(before, names) or []):
            before = shorter
        else:
            continue
        fits = [code] if code in fits else []
        break
    if regions and len(fits) != 1:
        raise Unclear("The address names no state or province that fits its postcode.")
    if (
        len(after) != is_city_last
        or not _has_city(before + after)
        or (before + after)[-1] in regions
    ):
        raise Unclear("The street and the town can't be told apart in the address.")
    street, *more, city = before + after
    if more and re.fullmatch(r"\d+ ?\w?", more[0]):  # "Calle Mayor, 5"
        street += f", {more.pop(0)}"
    return Address(street, ", ".join(more), city, fits[0] if regions else "", postcode)


def _parts(text: str) -> list[str]:
    return [part for piece in re.split(r"[,\n]", text) if (part := piece.strip(" .-"))]


def _names(code: str, region: dict[str, str]) -> set[str]:
    return {fold(name) for name in (code, region["key"], region.get("name", code))}


def _without(parts: list[str], names: set[str]) -> list[str] | None:
    """None if they don't end in one of the names."""
    words = parts[-1].split() if parts else []
    for at in range(len(words)):
        if fold(" ".join(words[at:])).strip("()") in names:
            return parts[:-1] + _parts(" ".join(words[:at]))
    return None


def _has_city(parts: list[str]) -> bool:
    return len(parts) > 1 and not re.search(r"\d", parts[-1])
