# SPDX-License-Identifier: GPL-2.0-or-later
"""Fixtures for all tests, and their order."""

import pytest

from harness import ARCHES, GuestPool


@pytest.fixture(scope='session')
def guests():
    """guests(arch, *options) boots a guest, or reuses an equal one."""
    pool = GuestPool()
    yield pool
    pool.close()


def group_of(item):
    """The architecture that a test has as a parameter, or else its file."""
    values = item.callspec.params.values() if hasattr(item, 'callspec') else ()
    arches = [value for value in values
              if isinstance(value, str) and value in ARCHES]
    return arches[0] if arches else item.path.stem


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep tests that can share a guest together, and on one worker."""
    items.sort(key=lambda item: (group_of(item) not in ARCHES, group_of(item)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
