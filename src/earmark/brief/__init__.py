"""Fold, rank, fit and render. Pure."""
