"""The trajectory viewer: a bounded sample of cases or audits, each of which a reader can open."""
