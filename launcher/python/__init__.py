# SPDX-License-Identifier: GPL-2.0-or-later
"""A module for each command of scripts/tools, and what they share."""
