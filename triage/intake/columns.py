"""The fields of each kind of table, and the column names that they usually go by."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache


@dataclass(frozen=True, eq=False)
class Schema:
    noun: str  # also the name of the sheet or the JSON list that holds such records
    # Each field's column names as `column_key` writes them, the best first. A field that starts
    # with _ is read where it is found, and is not offered to --map.
    names: Mapping[str, str]
    required: tuple[tuple[str, ...], ...]  # one field of each group
    # Names that replace the usual ones in exports that have the marking column.
    dialects: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def missing(self, columns: Mapping[str, str]) -> tuple[str, ...]:
        """The first required group of which no field was found."""
        return next((group for group in self.required if columns.keys().isdisjoint(group)), ())


_TEXT = """text body message messagetext messagebody bodytext textbody plainbody descriptiontext
    description ticketdescription tickettext ticketbody customermessage emailbody content question
    enquiry inquiry query request utterance sentence comment comments details issue msg
    nachricht mensaje mensagem messaggio bericht texte texto beschreibung"""
_EMAIL = """email emailaddress customeremail customeremailaddress requesteremail contactemail
    useremail buyeremail clientemail billingemail mail emailadresse courriel correo"""
_SENDER = f"fromemail fromaddress senderemail {_EMAIL} from sender viasourcefromaddress"
_NAME = "name customername fullname billingname buyername clientname contactname"
_PERSON = {
    "email": _EMAIL,
    "name": _NAME,
    "_first_name": "firstname customerfirstname billingfirstname givenname",
    "_last_name": "lastname customerlastname billinglastname surname familyname",
    "_contact": "customer buyer client contact",
    "currency": "currency currencycode ordercurrency wahrung devise moneda",
}
_SHOPIFY_NAME = "billingname shippingname"  # Shopify's "Name" is the order's

TICKETS = Schema(
    "tickets",
    {
        "id": "ticketid id ticketnumber ticketno ticketnr ticket caseid casenumber conversationid",
        "from": _SENDER,
        "subject": "subject ticketsubject emailsubject title summary betreff objet sujet asunto",
        "text": _TEXT,
        "created_at": """createdat created createdtime createddate createdon datecreated sentat
            sent receivedat received submittedat submitted date datetime timestamp datum fecha""",
        "status": "status ticketstatus",
        "_contact": "requester customer contactid contact user author",
    },
    required=(("text", "_subject_only"),),
    # Freshdesk exports the description only on request.
    dialects=dict.fromkeys(("duebytime", "agentinteractions"), {"_subject_only": "subject"}),  # noqa: RUF024
)
ORDERS = Schema(
    "orders",
    {
        "order_id": """orderid ordernumber orderno ordernr ordernum order orderref orderreference
            bestellnummer id number""",
        **_PERSON,
        "total": """total ordertotal totalamount ordertotalamount grandtotal totalprice totalpaid
            orderamount amountpaid amount totalcents amountcents gesamt summe betrag montant""",
        "refunded": """refunded refundedamount amountrefunded totalrefunded refundamount
            orderrefundamount refundtotal refund refunds refundedcents erstattet""",
        "status": "status orderstatus fulfillmentstatus fulfilmentstatus shippingstatus",
        "placed_at": """placedat placed placedon orderdate orderedat dateplaced createdat created
            createddate datecreated purchasedate date bestelldatum datum""",
        "tracking": "tracking trackingnumber trackingno trackingcode trackingid trackingnumbers",
        "items": "items item itemname products product productname lineitems",
        "payment_id": "paymentid paymentintentid paymentintent chargeid transactionid",
        "_payment_status": "financialstatus paymentstatus",
    },
    required=(("order_id",), ("email", "_contact"), ("total",)),
    dialects={
        "lineitemname": {
            "order_id": "name orderid ordernumber order id",
            "name": _SHOPIFY_NAME,
            "payment_id": "paymentid paymentreference",
            "_line_item": "lineitemname",
            "_cancelled_at": "cancelledat canceledat",
        }
    },
)
CUSTOMERS = Schema(
    "customers",
    {**_PERSON, "balance": "balance accountbalance storecredit creditbalance credit balancecents"},
    required=(("email",),),
    dialects={"lineitemname": {"name": _SHOPIFY_NAME}},
)
EXAMPLES = Schema(
    "examples",
    {
        "text": _TEXT,
        "label": "label intent category expect expected labeltext class topic tag",
        "article": "article articles",
        "from": _SENDER,
    },
    required=(("text",), ("label", "article")),
)

FIELDS = tuple(
    dict.fromkeys(
        name
        for schema in (TICKETS, ORDERS, CUSTOMERS, EXAMPLES)
        for name in schema.names
        if not name.startswith("_")
    )
)
_SAME_FIELD = {"from": "email", "email": "from", "order_id": "id"}
_UNIT = re.compile(r"[(\[][^()\[\]]{0,40}[)\]]|(?<=[ _])(?:in[ _])?(?:usd|eur|gbp|cad|aud|chf)$")


def column_key(name: str, *, unit: bool = False) -> str:
    """`Order ID`, `order_id` and `orderId` are one name, and so are `Total (EUR)` and `total`."""
    name = unicodedata.normalize("NFKD", name[:200]).casefold().strip()
    return "".join(filter(str.isalnum, name if unit else _UNIT.sub("", name)))


def mapped(schema: Schema, mapping: Mapping[str, str]) -> dict[str, str]:
    """The part of --map that is about this kind of table."""
    found = {
        name: mapping.get(name) or mapping.get(_SAME_FIELD.get(name, "")) for name in schema.names
    }
    return {name: column for name, column in found.items() if column}


def match(schema: Schema, header: Iterable[str], mapping: Mapping[str, str]) -> dict[str, str]:
    """Each field's column, for the fields that the header has."""
    return _match(schema, tuple(header), tuple(mapping.items()))


def rivals(header: Iterable[str], column: str) -> list[str]:
    """The columns that could be meant as well as this one, itself among them."""
    exact = column_key(column, unit=True) == column_key(column)
    return [name for name in header if column_key(name, unit=exact) == column_key(column)]


@lru_cache(maxsize=64)  # JSON asks for every record
def _match(
    schema: Schema, header: tuple[str, ...], mapping: tuple[tuple[str, str], ...]
) -> dict[str, str]:
    by_full_key = {column_key(name, unit=True): name for name in reversed(header)}
    by_key = {column_key(name): name for name in reversed(header)} | by_full_key
    names = dict(schema.names)
    for marker, replacements in schema.dialects.items():
        if marker in by_key:
            names.update(replacements)
    columns = {}
    for name, wanted in mapped(schema, dict(mapping)).items():
        del names[name]
        if column := wanted if wanted in header else by_full_key.get(column_key(wanted, unit=True)):
            columns[name] = column
    taken = set(columns.values())
    for name, keys in names.items():
        usual = (by_key[key] for key in keys.split() if key in by_key)
        if column := next((column for column in usual if column not in taken), None):
            columns[name] = column
    return columns
