"""Talking with a standing agent while you watch."""
