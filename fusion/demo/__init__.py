"""`fusion demo`: a sample repository, and a scripted model that is reached like any other, over HTTP."""
