# SPDX-License-Identifier: GPL-2.0-or-later
"""What each guest is built from. data/arches.ini explains the fields."""

import configparser

from .cache import CHECKOUT

DEFAULT_CPU_HINT = ('it may be built for a newer CPU than the emulated one, '
                    'which --cpu chooses')


class Architecture:
    def __init__(self, section: configparser.SectionProxy):
        self.name = section.name
        self.qemu_target = section['qemu_target']
        self.debian = section['debian']
        self.kernel_flavour = section['kernel_flavour']
        self.triple = section['triple']
        self.elf_machine = int(section['elf_machine'])
        self.elf_machine_32 = int(section['elf_machine_32'])
        self.firmware_packages = section.get('firmware_packages', '').split()
        self.firmware_files = section.get('firmware_files', '').split()
        self.kbuild = section['kbuild']
        self.kconfig = section['kconfig']
        self.kernel_needs = section['kernel_needs'].split()
        self.kernel_paths = tuple(section['kernel_paths'].split())
        self.direct_image = section['direct_image']
        self.direct_needs = section.get('direct_needs', '').split()
        self.fallback_image = section.get('fallback_image', '')
        self.fallback_needs = section.get('fallback_needs', '').split()
        self.cpu_hint = section.get('cpu_hint', DEFAULT_CPU_HINT)
        self.our_properties = section['our_properties'].split()
        self.selftests = section.get('selftests', '').split()
        self.selftests_linker = section.get('selftests_linker')
        self.needs_lockdep = section.getboolean('needs_lockdep')
        self.has_coresight = 'coresight' in section


def read_table() -> dict[str, Architecture]:
    table = configparser.ConfigParser(interpolation=None)
    table.read_string((CHECKOUT / 'data/arches.ini').read_text())
    return {name: Architecture(table[name]) for name in table.sections()
            if ' ' not in name}


ARCHITECTURES = read_table()
DEFAULT_ARCHITECTURE = next(iter(ARCHITECTURES.values()))
