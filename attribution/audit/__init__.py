"""Says of a user's own trace what left, where it came from, and which steps to erase."""

from attribution.audit.baseline import Baseline
from attribution.audit.budget import TraceBudget
from attribution.audit.examination import examine
from attribution.audit.findings import Audit, AuditVerdict, Finding, Outbound
from attribution.audit.running import audit_trace, audit_traces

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
