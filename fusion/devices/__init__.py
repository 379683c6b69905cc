"""The browsers that are signed in: pairing them, revoking them, and pushing to them."""
