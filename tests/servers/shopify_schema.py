"""Runs a query against Shopify's own schema, and adds the rules that only its server enforces.

Objects are dicts. A value may be a function of the field's arguments, and a connection is a list.
"""

import gc
import gzip
import json
import re
from functools import cache
from pathlib import Path

import graphql as gql

from tests.servers.programs import missing
from triage.connectors.shopify.client import VERSION

FILE = Path(__file__).parents[2] / ".ci" / f"admin_{VERSION}.json.gz"
_RULES = (*gql.specified_rules, gql.NoDeprecatedCustomRule)


def fault(message, code):
    return gql.GraphQLError(message, extensions={"code": code})


@cache
def load():
    """The schema, the scopes that open each type or field, and the type of each id."""
    if not FILE.exists():
        missing("Shopify's schema is missing: run .ci/shopify-schema")
    gc.disable()  # which halves the time
    try:
        data = json.loads(gzip.decompress(FILE.read_bytes()))["data"]
        schema = gql.build_client_schema(data, assume_valid=True)
    finally:
        gc.enable()
    scopes, ids = {}, {}
    for kind in data["__schema"]["types"]:
        fields = kind.get("fields") or kind.get("inputFields") or []
        for name, one in [(kind["name"], kind), *(((kind["name"], f["name"]), f) for f in fields)]:
            if access := one.get("requiredAccess"):
                scopes[name] = access.partition("Also:")[0]
            if one.get("gidTypes"):
                ids[name] = one["gidTypes"]
    return schema, scopes, ids


@cache
def _parsed(query):
    document = gql.parse(query)
    return document, gql.validate(load()[0], document, _RULES)


def cost(query, variables):
    """An object costs 1, a connection 2 and its size times a node's cost, and a mutation 10."""
    schema, (document, errors) = load()[0], _parsed(query)
    assert not errors, errors

    def of(selections, parent):
        total = 0
        for node in selections.selections:
            if isinstance(node, gql.InlineFragmentNode):
                total += of(node.selection_set, schema.get_type(node.type_condition.name.value))
            elif node.selection_set and node.name.value != "pageInfo":
                kind = gql.get_named_type(parent.fields[node.name.value].type)
                inner = of(node.selection_set, kind)
                if kind.name.endswith("Connection"):
                    [first] = [one.value for one in node.arguments if one.name.value == "first"]
                    inner = 1 + gql.value_from_ast_untyped(first, variables) * inner
                total += inner + (10 if parent is schema.mutation_type else 1)
        return total

    [operation] = document.definitions
    return of(operation.selection_set, schema.get_root_type(operation.operation))


def run(query, variables, root, granted, page_size):
    schema, scopes, _ = load()
    granted = {*granted, *(name.replace("write_", "read_") for name in granted)}
    granted |= {"orders"} if "write_orders" in granted else set()

    def resolve(source, info, **args):
        kind, field = gql.get_named_type(info.return_type).name, info.field_name
        for needed in filter(None, map(scopes.get, (kind, (info.parent_type.name, field)))):
            if not granted & set(re.findall(r"`(\w+)`", needed)):
                said = f"Access denied for {field} field. Required access: {needed}"
                raise fault(said, "ACCESS_DENIED")
        for name, value in args.items():
            _check(value, info.parent_type.fields[field].args[name].type)
        if field == "refundCreate":
            directive = schema.get_directive("idempotent")
            given = gql.get_directive_values(directive, info.field_nodes[0], info.variable_values)
            args["key"] = given["key"]
        paging = {n: args.pop(n, None) for n in ("first", "after", "reverse", "sortKey")}
        value = source[field](**args) if callable(source[field]) else source[field]
        return _page(value, page_size, **paging) if kind.endswith("Connection") else value

    result = gql.execute_sync(
        schema, _parsed(query)[0], root, variable_values=variables, field_resolver=resolve
    )
    return result.formatted


def _check(value, kind, place=None):
    """The schema takes any text as an id or an amount."""
    named = gql.get_named_type(kind)
    if isinstance(value, list):
        for one in value:
            _check(one, named, place)
    elif isinstance(value, dict):
        for name, one in value.items():
            _check(one, named.fields[name].type, (named.name, name))
    elif named.name == "ID":
        types = "|".join(load()[2].get(place, [r"\w+"]))
        assert re.fullmatch(rf"gid://shopify/({types})/\d+", value), f"Invalid global id {value}"
    elif named.name == "Money":
        assert re.fullmatch(r"\d+(\.\d+)?", value), f"invalid money {value}"


def _page(items, page_size, first, after, reverse, sortKey):
    assert 0 < first <= 250
    items, start = items[::-1] if reverse else items, int(after or 0)
    end = start + min(first, page_size or first)
    info = {"hasNextPage": end < len(items), "endCursor": str(end)}
    return {"nodes": items[start:end], "pageInfo": info}
