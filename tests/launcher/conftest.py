# SPDX-License-Identifier: GPL-2.0-or-later
"""These tests start the launcher themselves."""

from harness.launcher_fixtures import in_empty_directory, spawn  # noqa: F401
