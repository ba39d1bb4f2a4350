"""The trajectory viewer: a bounded sample of cases, each of which a reader can open.

gallery = Gallery()
gallery.offer(Source(record), evaluation.cases, evaluation.scores, experiment.erase, experiment.agent)
viewer_html(gallery.exhibits(Origin.generated(seed), protection))

An `AuditGallery` does the same for audits, and `counterexample_exhibits` for a stress test.
"""

from attribution.report.viewer.audits import AuditGallery
from attribution.report.viewer.catalogue import Exhibits
from attribution.report.viewer.commands import Origin, policy_flags
from attribution.report.viewer.gallery import Gallery, counterexample_exhibits
from attribution.report.viewer.section import viewer_html

__all__ = [
    "AuditGallery",
    "Exhibits",
    "Gallery",
    "Origin",
    "counterexample_exhibits",
    "policy_flags",
    "viewer_html",
]
