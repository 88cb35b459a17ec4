"""When a model should say that it is unsure, and how sure it may say it is."""

from edgeleaf_export.trust.fitting import Fit, fit_trust, junk_caught

__all__ = ["Fit", "fit_trust", "junk_caught"]
