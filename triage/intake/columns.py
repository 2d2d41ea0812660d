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
    # For a field that goes by too many names to list: what the others look like.
    shapes: Mapping[str, str] = field(default_factory=dict)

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

_SHIPMENT = {
    "tracking": """tracking trackingnumber trackingno trackingcode trackingid trackingnumbers
        shipmenttrackingnumber sendungsnummer numerodesuivi""",
    "_carrier": """carrier shippingcarrier trackingcompany trackingprovider shippingprovider
        courier carriername versanddienstleister transporteur""",
    "_tracking_url": "trackingurl trackinglink",
    "_shipped_at": """shippedat fulfilledat shippedon shippeddate shipdate dateshipped dispatchedat
        dispatchdate fulfillmentdate versanddatum""",
    "_expected_at": "expectedat estimateddeliveryat estimateddelivery expecteddelivery eta",
    "_delivered_at": "deliveredat deliveredon datedelivered delivereddate",
}
_LINE = {
    "_quantity": """lineitemquantity itemquantity productquantity quantityordered quantity qty
        itemqty qtyordered menge anzahl quantite cantidad""",
    "_sku": "lineitemsku itemsku productsku variantsku sku artikelnummer",
    "_price": """lineitemprice unitprice itemprice itemcost productprice priceperunit price
        einzelpreis preis prixunitaire precio""",
    "_line_total": "lineitemtotal itemtotal linetotal orderlinetotal producttotal rowtotal",
    "_line_discount": "lineitemdiscount itemdiscount linediscount",
    "_line_status": "lineitemfulfillmentstatus itemstatus linestatus",
    "_shipped": "quantityshipped qtyshipped shippedquantity",
}


def _shipping(names: str) -> str:
    """`Shipping City`, `shipping_address.city`, `Ship to City` and `City (Shipping)`."""
    forms = ("shipping{}", "shippingaddress{}", "ship{}", "shipto{}", "delivery{}", "{}shipping")
    return " ".join(form.format(name) for name in names.split() for form in forms)


ORDERS = Schema(
    "orders",
    {
        # The number that the customer knows comes before the shop's internal id.
        "order_id": """ordernumber orderno ordernr ordernum ordernumberformatted ordername
            incrementid bestellnummer numerodecommande numerodepedido orderid order orderref
            orderreference number reference ref id""",
        **_PERSON,
        "total": """total ordertotal totalamount ordertotalamount grandtotal totalprice totalpaid
            orderamount amountpaid amount totalcents amountcents gesamt summe betrag montant""",
        "refunded": """refunded refundedamount amountrefunded totalrefunded refundedtotal
            refundamount orderrefundamount amountreturned returnedamount amountcredited erstattet
            erstattung ruckerstattung erstatteterbetrag rembourse montantrembourse reembolsado
            rimborsato terugbetaald""",
        "status": """status orderstatus fulfillmentstatus fulfilmentstatus shippingstatus
            poststatus orderstate currentstate bestellstatus statut""",
        "placed_at": """placedat placed placedon orderdate orderedat dateplaced createdat created
            createddate datecreated purchasedate saledate date bestelldatum datum""",
        "items": """items lineitemname itemname productname item product products lineitems
            producttitle itemtitle artikel produkt produit producto""",
        "payment_id": "paymentid paymentintentid paymentintent chargeid transactionid",
        "shipping": """shipping shippingtotal totalshipping shippingcost shippingamount
            ordershippingamount ordershipping shippingprice shippingfee shippingcents deliverycost
            deliveryfee postage versandkosten fraisdeport""",
        "address": "shippingaddress deliveryaddress shiptoaddress lieferadresse address",
        **_SHIPMENT,
        **_LINE,
        "_street": _shipping("address1 addressline1 line1 address12 street street1"),
        "_street2": _shipping("address2 addressline2 line2 street2"),
        "_city": _shipping("city town"),
        "_region": _shipping("province state statecode region"),
        "_postcode": _shipping("zip postcode postalcode zipcode"),
        "_country": _shipping("country countrycode"),
        "_lines": "lines lineitems orderlines items",
        "_shipments": "shipments fulfillments",
        "_discount": """discountamount discounttotal totaldiscount totaldiscounts cartdiscountamount
            orderdiscount cartdiscount discount rabatt""",
        "_tax": "taxes taxtotal totaltax ordertotaltaxamount ordertax taxamount tax vat",
        "_subtotal": "subtotal subtotalprice ordersubtotal ordersubtotalamount",
        "_source_id": "sourceid orderid id entityid",
        "_payment_status": "financialstatus paymentstatus",
        "_refunded_at": "refundedat refundeddate refunddate daterefunded",
        "_cancelled_at": "cancelledat canceledat",
        "_description": "description",
    },
    required=(("order_id",), ("email", "_contact"), ("total", "_line_total")),
    dialects={
        "lineitemname": {
            "order_id": "name ordernumber orderid order id",
            "name": _SHOPIFY_NAME,
            "items": "lineitemname",
            "payment_id": "paymentid paymentreference",
            "_shopify": "lineitemname",
        }
    },
    shapes={
        "refunded": "(order|total|amount|amt|sum|value|already|of)*refund(s|ed)?"
        "(total|amount|amt|sum|value|todate|sofar|issued|cents)*"
    },
)
# One item, or one shipment, inside an order's own record.
LINES = Schema(
    "lines",
    {
        **_LINE,
        "items": "name title productname itemname product item description",
        "_line_total": f"{_LINE['_line_total']} total amount",
        "_line_discount": f"{_LINE['_line_discount']} totaldiscount discount",
        "_line_status": f"{_LINE['_line_status']} fulfillmentstatus status",
        "_shipped": f"{_LINE['_shipped']} shipped",
        "_paid": "paid",
        "_refunded": "refunded quantityrefunded qtyrefunded",
        "_line_id": "id lineid",
    },
    required=(),
)
SHIPMENTS = Schema(
    "shipments",
    {
        **_SHIPMENT,
        "_tracking_url": f"{_SHIPMENT['_tracking_url']} url",
        "_shipped_at": f"{_SHIPMENT['_shipped_at']} createdat date",
    },
    required=(),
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
    name = re.sub(r"^order\W*#$", "ordernumber", name)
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
        usual = [by_key[key] for key in keys.split() if key in by_key]
        if shape := schema.shapes.get(name):
            usual += [column for key, column in by_key.items() if re.fullmatch(shape, key)]
        if column := next((column for column in usual if column not in taken), None):
            columns[name] = column
    return columns
