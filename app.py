"""`python app.py` is `fusion serve`, with the same options."""

import sys

from fusion.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
