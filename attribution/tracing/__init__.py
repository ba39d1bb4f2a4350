"""Finds what leaked by where text went, for values that no detector knows."""

from attribution.tracing.flows import TRACED_KIND, reported_facts, suspected_facts

__all__ = ["TRACED_KIND", "reported_facts", "suspected_facts"]
