"""Helpers for tests that use the fixture `shop`."""

from dataclasses import replace

import pytest

from tests.contract.connectors.test_contract import KIM, refund, settle
from tests.servers.shopify import FakeShopify
from tests.servers.woocommerce import FakeWooCommerce

CUP = {"sku": "CUP-CEL", "name": "Porcelain Cup - Celadon", "quantity": 1}
APRON = {"sku": "APR-M", "name": "Linen Apron - M", "quantity": 1}
NEW = "12 High St, Apt 4, Springfield, IL 62704"


def on(*doubles):
    return pytest.mark.parametrize("shop", doubles, indirect=True, ids=lambda kind: kind.__name__)


both, shopify, woo = on(FakeShopify, FakeWooCommerce), on(FakeShopify), on(FakeWooCommerce)


def step(shop, name="refund", cents=None, key="a" * 32, **details):
    action = refund(shop.rig, cents, key)
    return replace(action, action=name, currency=action.order_details.currency, **details)


def do(shop, *given, **details):
    return settle(shop.rig, step(shop, *given, **details))


def order_of(shop):
    return shop.connector.orders(KIM)[0]
