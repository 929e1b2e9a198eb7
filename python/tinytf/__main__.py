"""`python -m tinytf`, the same as the `tinytf` command."""

import sys

from tinytf._cli import main

if __name__ == "__main__":
    sys.exit(main())
