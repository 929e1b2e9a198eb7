# At run time this is tinytf itself.
from tinytf import *  # noqa: F403
