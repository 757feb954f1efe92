"""The `trigon` command of a wheel, which holds the executable."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).parent / "bin" / "trigon", ["trigon", *sys.argv[1:]])
