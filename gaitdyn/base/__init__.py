"""Plumbing that knows nothing of gait."""
