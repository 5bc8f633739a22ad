"""The scene model: whatever differs from the empty scene, less its shadow."""
