"""Driving the system's Chromium over its DevTools pipe, in one sandbox with the app that it shows."""
