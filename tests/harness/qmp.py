# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's own QMP client, from its source."""

import importlib
import socket
import sys

from provision import qemu_source

from .processes import wait_until


def connect_qmp(path, process):
    """Wait until QEMU listens; return a QEMUMonitorProtocol (cmd, close)."""
    library = str(qemu_source.pristine() / 'python')
    if library not in sys.path:
        sys.path.append(library)
    legacy = importlib.import_module('qemu.qmp.legacy')

    # The socket has its name a moment before it accepts a connection.
    def connection():
        assert process.poll() is None, 'QEMU has exited'
        client = socket.socket(socket.AF_UNIX)
        if client.connect_ex(str(path)):
            return client.close()
        return client

    monitor = legacy.QEMUMonitorProtocol(wait_until(connection))
    monitor.connect()
    return monitor


def await_migration(machine):
    def has_ended():
        status = machine.qmp('query-migrate').get('status')
        assert status != 'failed'
        return status == 'completed'

    wait_until(has_ended)
