"""Scores on unseen rows: metrics, folds, cross-validation and search."""
