# SPDX-License-Identifier: GPL-2.0-or-later
"""What each guest is built from. launcher/arch.c says how it is run."""

from typing import NamedTuple, Tuple


class Architecture(NamedTuple):
    name: str
    qemu_target: str
    debian: str
    kernel_flavour: str
    triple: str
    firmware_packages: Tuple[str, ...]
    firmware_files: Tuple[str, ...]


ARCHITECTURES = {arch.name: arch for arch in [
    Architecture(
        name='loongarch64', qemu_target='loongarch64', debian='loong64',
        kernel_flavour='loong64', triple='loongarch64-linux-gnu',
        firmware_packages=('qemu-efi-loongarch64',),
        firmware_files=('qemu-efi-loongarch64/QEMU_EFI.fd',)),
    Architecture(
        name='x86_64', qemu_target='x86_64', debian='amd64',
        kernel_flavour='amd64', triple='x86_64-linux-gnu',
        firmware_packages=('qemu-system-data', 'seabios'),
        firmware_files=('seabios/bios-256k.bin', 'qemu/kvmvapic.bin',
                        'qemu/linuxboot_dma.bin', 'qemu/multiboot_dma.bin',
                        'qemu/pvh.bin')),
    Architecture(
        name='aarch64', qemu_target='aarch64', debian='arm64',
        kernel_flavour='arm64', triple='aarch64-linux-gnu',
        firmware_packages=(), firmware_files=()),
    Architecture(
        name='ppc64le', qemu_target='ppc64', debian='ppc64el',
        kernel_flavour='powerpc64le', triple='powerpc64le-linux-gnu',
        firmware_packages=('qemu-system-data',),
        firmware_files=('qemu/skiboot.lid',)),
]}
