# SPDX-License-Identifier: GPL-2.0-or-later
"""Import this first, and the package `provision` can be found."""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.append(str(CHECKOUT))
