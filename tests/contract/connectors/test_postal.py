from dataclasses import astuple

import pytest

from triage.connectors.postal import Unclear, split_address


@pytest.mark.parametrize(
    ("country", "text", "fields"),
    [
        ("US", "12 Elm St, Apt 4, Salem, OR 97301, USA", "12 Elm St|Apt 4|Salem|OR|97301"),
        ("US", "12345 Elm St, Salem Oregon 97301-1234", "12345 Elm St||Salem|OR|97301-1234"),
        ("US", "5 Park Ave, New York, NY 10016", "5 Park Ave||New York|NY|10016"),
        ("US", "5 Park Ave, Apt 2, New York 10016", "5 Park Ave|Apt 2|New York|NY|10016"),
        ("US", "9 Oak Rd, Fresno, 93650, CA", "9 Oak Rd||Fresno|CA|93650"),
        ("US", "9 Oak Rd, Charleston, West Virginia 25301", "9 Oak Rd||Charleston|WV|25301"),
        ("US", "9 Oak Rd, Kansas City, MO 64101", "9 Oak Rd||Kansas City|MO|64101"),
        ("US", "9 Oak Rd, Port Washington, NY 11050", "9 Oak Rd||Port Washington|NY|11050"),
        ("CA", "8 King St W, Toronto ON m5h 1a1", "8 King St W||Toronto|ON|M5H 1A1"),
        ("AU", "3/14 Pitt St, Sydney NSW 2000", "3/14 Pitt St||Sydney|NSW|2000"),
        ("GB", "Flat 2, 7 Mill Lane, Leeds LS1 4AP, UK", "Flat 2|7 Mill Lane|Leeds||LS1 4AP"),
        ("DE", "Hauptstraße 5 10115 Berlin, Deutschland", "Hauptstraße 5||Berlin||10115"),
        ("NL", "Kerkstraat 1200, 1017 GC Amsterdam", "Kerkstraat 1200||Amsterdam||1017 GC"),
        ("ES", "Calle Mayor, 5, 2º B, 28013 Madrid", "Calle Mayor, 5|2º B|Madrid|M|28013"),
        ("IT", "Via Po 3, 00198 Roma (RM)", "Via Po 3||Roma|RM|00198"),
        ("BR", "Rua A, 10, Centro, Santos - SP, 11010-000", "Rua A, 10|Centro|Santos|SP|11010-000"),
    ],
)
def test_an_address_is_split_as_its_country_writes_it(country, text, fields):
    assert "|".join(astuple(split_address(text, country))) == fields


@pytest.mark.parametrize(
    ("country", "text", "why"),
    [
        ("US", "12345 Elm St, Salem", "no postcode"),
        ("US", "", "no postcode"),
        ("US", "12 Elm St Salem OR 97301", "told apart"),
        ("US", "12 Elm St, OR 97301", "told apart"),
        ("US", "12 Elm St, Salem, TX 97301", "no state"),
        ("US", "Hauptstraße 5, 10115 Berlin", "told apart"),
        ("IE", "4 Main St, Kinsale, Co Cork", "no postcode"),
        ("DE", "3 rue Neuve, 75001 Paris, France", "another country"),
        ("DE", "Hauptstraße 5, 10115 Berlin, bei Müller klingeln", "told apart"),
    ],
)
def test_what_is_unclear_is_not_guessed(country, text, why):
    with pytest.raises(Unclear, match=why):
        split_address(text, country)
