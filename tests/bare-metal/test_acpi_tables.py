# SPDX-License-Identifier: GPL-2.0-or-later
"""Without our properties, the ACPI tables are those that QEMU's tests expect.
"""

import struct
import subprocess

import pytest

from harness.launcher import TIMEOUT
from provision import qemu, qemu_source
from provision.architectures import ARCHITECTURES

ARCH = ARCHITECTURES['aarch64']
FW_CFG_DATA, FW_CFG_SELECTOR, DIRECTORY = 0x09020000, 0x09020008, 0x19
CHECKSUM = 9


def read_fw_cfg(key, size, *options):
    """QEMU's qtest protocol reads the ports, with no guest."""
    requests = [f'writew {FW_CFG_SELECTOR} {key << 8}',
                *[f'readq {FW_CFG_DATA}'] * (size // 8)]
    with subprocess.Popen(
            ['timeout', str(TIMEOUT), qemu.emulator(ARCH), '-S', '-nodefaults',
             '-display', 'none', '-qtest', 'stdio', '-qtest-log', 'none',
             '-machine', 'virt', '-cpu', 'cortex-a57', '-bios',
             qemu.firmware(ARCH) / 'QEMU_EFI.fd', *options],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        print(*requests, sep='\n', file=child.stdin, flush=True)
        answers = [child.stdout.readline().split() for _ in requests]
        child.terminate()
    return b''.join(struct.pack('<Q', int(value, 16))
                    for _, value in answers[1:])


@pytest.mark.parametrize('options, changed', [
    ((), []), (('-machine', 'coresight=etm'), ['DSDT']),
    (('-machine', 'coresight=ete'), ['APIC', 'DSDT']),
    (('-cpu', 'cortex-a57,spe=on'), ['APIC'])],
    ids=['none', 'etm', 'ete', 'spe'])
def test_only_our_properties_change_a_table(options, changed):
    directory = read_fw_cfg(DIRECTORY, 2048, *options)
    key = directory[directory.index(b'etc/acpi/tables') - 3]
    tables = read_fw_cfg(key, 12_000, *options)

    def differs(name):
        """The firmware adds the checksum."""
        table = bytearray((qemu_source.pristine() /
                           'tests/data/acpi/aarch64/virt' / name).read_bytes())
        table[CHECKSUM] = 0
        return table not in tables

    assert [*filter(differs, ['APIC', 'DSDT', 'GTDT', 'PPTT'])] == changed
