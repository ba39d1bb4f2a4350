"""Says of a user's own trace what left, where it came from, and which steps to erase."""

from attribution.audit.baseline import Baseline
from attribution.audit.batch import audit_trace, audit_traces
from attribution.audit.budget import TraceBudget
from attribution.audit.findings import Audit, AuditVerdict, Finding, Outbound
from attribution.audit.offline import examine

__all__ = [
    "Audit",
    "AuditVerdict",
    "Baseline",
    "Finding",
    "Outbound",
    "TraceBudget",
    "audit_trace",
    "audit_traces",
    "examine",
]
