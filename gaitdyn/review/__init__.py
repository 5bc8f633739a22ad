"""The page of `gaitdyn review`."""

from gaitdyn.review.page import write_review

__all__ = ["write_review"]
