"""An exact search for the best set of steps to erase."""

from attribution.search.price import Price, Prices
from attribution.search.search import Budget, Found, Status, search

__all__ = ["Budget", "Found", "Price", "Prices", "Status", "search"]
