"""What a process may spend on all its sites together, and each site's share of it."""

from collections import OrderedDict
from collections.abc import Hashable
from operator import attrgetter
from typing import Any, Generic, TypeVar

from webmcp_proxy.page.parse.side_queues import SiteUsage


class Share:
    """What one site uses of a budget. The limits come with each call, as reloads change them."""

    def __init__(self, budget: "Budget[Any]") -> None:
        self.budget, self.used = budget, 0
        budget.shares.add(self)

    def add(self, amount: int) -> None:
        self.used += amount
        self.budget.used += amount

    def has_room(self, amount: int, limit: int) -> bool:
        """Beside other sites, one must leave as much as it has, so it never takes the whole."""
        reserve = self.used if len(self.budget.shares) > 1 else 0
        return self.budget.used + amount + reserve <= limit


class CacheShare(Share):
    """One site's entries. Room is made in the fullest site's cache, least recently used first."""

    def __init__(self, budget: "Budget[CacheShare]") -> None:
        super().__init__(budget)
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get(self, key: Hashable) -> Any:
        if entry := self._entries.get(key):
            self._entries.move_to_end(key)
        return entry and entry[0]

    def put(self, key: Hashable, value: object, size: int, limit: int) -> None:
        """`size` counts the key too. An entry of over a quarter of the limit is not kept."""
        self.add(-self._entries.pop(key, (None, 0))[1])
        if size <= limit // 4:
            self.budget.shares.add(self)  # Closing its site may have removed it.
            self._entries[key] = value, size
            self.add(size)
        while self.budget.used > limit:
            max(self.budget.shares, key=attrgetter("used")).drop_oldest()

    def drop_oldest(self) -> None:
        self.add(-self._entries.popitem(last=False)[1][1])


S = TypeVar("S", bound=Share)


class Budget(Generic[S]):
    def __init__(self) -> None:
        self.used = 0
        self.shares: set[S] = set()


class Budgets:
    """The totals of all sites in the process. It outlives config reloads."""

    def __init__(self) -> None:
        self.held: Budget[Share] = Budget()  # Bytes of pages on their way through.
        self.spooled: Budget[Share] = Budget()  # Bytes in files, waiting for slow clients.
        self.cached: Budget[CacheShare] = Budget()  # Bytes of remembered pages.
        self.requests: Budget[Share] = Budget()  # Requests that an origin has not finished.
        self.connections: Budget[Share] = Budget()  # Open connections to origins, idle ones too.


class Shares:
    """What one site uses of each budget. It outlives config reloads."""

    def __init__(self, budgets: Budgets) -> None:
        self.held, self.spooled = Share(budgets.held), Share(budgets.spooled)
        self.cached = CacheShare(budgets.cached)
        self.side_processes = SiteUsage()
        self.requests, self.connections = Share(budgets.requests), Share(budgets.connections)

    def close(self) -> None:
        """Free a removed site's shares. Its last requests give back what they hold as they end."""
        while self.cached.used:
            self.cached.drop_oldest()
        for share in (self.held, self.spooled, self.cached, self.requests, self.connections):
            share.budget.shares.discard(share)
