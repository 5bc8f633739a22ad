"""Who passed: the page that `gaitdyn serve` shows and `gaitdyn review` writes."""

from gaitdyn.review.export import write_review

__all__ = ["write_review"]
