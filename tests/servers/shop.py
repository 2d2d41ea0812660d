"""What the doubles of shops share: their stock, and faults that befall a change."""

import threading
from collections import deque
from dataclasses import replace

from tests.servers.endpoint import Endpoint, Reply

# Name, SKU, quantity, price before the discount, discount and tax. With 10.00 to ship: 100.00.
ITEMS = (
    ("Porcelain Cup - Celadon", "CUP-CEL", 2, "30.00", "5.00", "2.50"),
    ("Linen Apron - M", "APR-M", 1, "60.00", "0.00", "2.50"),
)


class FakeShop(Endpoint):
    """`changes` lists each change made. `on_change(when)` is called "before" and "after" each."""

    def __init__(self):
        super().__init__(self._locked)
        self.orders, self.changes = {}, []
        self.faults = deque()  # for the next changes: "drop" and a Reply come after the work
        self.on_change = lambda when: None  # true: the client is gone, and nothing more is done
        self._lock = threading.RLock()

    def _locked(self, request):
        with self._lock:
            if not self.is_change(request):
                return self.route(request)
            if self.on_change("before"):
                return Reply(drop=True)
            reply, fault = self.route(request), self.faults.popleft() if self.faults else None
            is_gone = self.on_change("after")
            return replace(reply, drop=True) if is_gone or fault == "drop" else fault or reply
