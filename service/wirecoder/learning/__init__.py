"""Turns corrections, kills, new versions and releases into facts for the training topic."""
