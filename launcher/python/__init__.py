# SPDX-License-Identifier: GPL-2.0-or-later
"""A module for each command that is in Python, and what they share."""
