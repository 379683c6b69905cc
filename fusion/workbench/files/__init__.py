"""Browsing and changing the files of a spot, and nothing outside it."""
