# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's own QMP client, from its source."""

import importlib
import sys

from provisioning import qemu_source

from .processes import wait_until


def connect_qmp(path):
    """Return a connected QEMUMonitorProtocol: see its cmd() and close()."""
    library = str(qemu_source.pristine() / 'python')
    if library not in sys.path:
        sys.path.append(library)
    legacy = importlib.import_module('qemu.qmp.legacy')
    monitor = legacy.QEMUMonitorProtocol(str(path))
    monitor.connect()
    return monitor


def await_migration(machine):
    def has_ended():
        status = machine.qmp('query-migrate').get('status')
        assert status != 'failed'
        return status == 'completed'

    wait_until(has_ended)
