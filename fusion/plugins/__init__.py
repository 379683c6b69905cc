"""Trusted Python that a user adds to a project. `fusion.sdk` is all that it sees of this package."""
