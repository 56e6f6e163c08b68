# SPDX-License-Identifier: GPL-2.0-or-later
"""Fetch and build what a guest needs, into a cache outside the checkout."""
