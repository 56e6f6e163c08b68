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
    # Linux's ARCH, and the option that only its configurations have.
    kbuild: str
    kconfig: str
    # The options without which it has no console, or no PCI, on our machine.
    kernel_needs: Tuple[str, ...]
    elf_machine: int
    # What QEMU boots of a Linux build with no firmware to help it.
    direct_image: str = 'vmlinux'


ARCHITECTURES = {arch.name: arch for arch in [
    Architecture(
        name='loongarch64', qemu_target='loongarch64', debian='loong64',
        kernel_flavour='loong64', triple='loongarch64-linux-gnu',
        firmware_packages=('qemu-efi-loongarch64',),
        firmware_files=('qemu-efi-loongarch64/QEMU_EFI.fd',),
        kbuild='loongarch', kconfig='LOONGARCH',
        kernel_needs=('SERIAL_8250_CONSOLE',), elf_machine=258),
    Architecture(
        name='x86_64', qemu_target='x86_64', debian='amd64',
        kernel_flavour='amd64', triple='x86_64-linux-gnu',
        firmware_packages=('qemu-system-data', 'seabios'),
        firmware_files=('seabios/bios-256k.bin', 'qemu/kvmvapic.bin',
                        'qemu/linuxboot_dma.bin', 'qemu/multiboot_dma.bin',
                        'qemu/pvh.bin'),
        kbuild='x86_64', kconfig='X86_64',
        kernel_needs=('SERIAL_8250_CONSOLE',), elf_machine=62),
    Architecture(
        name='aarch64', qemu_target='aarch64', debian='arm64',
        kernel_flavour='arm64', triple='aarch64-linux-gnu',
        firmware_packages=(), firmware_files=(),
        kbuild='arm64', kconfig='ARM64',
        kernel_needs=('SERIAL_AMBA_PL011_CONSOLE', 'PCI_HOST_GENERIC'),
        elf_machine=183, direct_image='arch/arm64/boot/Image'),
    Architecture(
        name='ppc64le', qemu_target='ppc64', debian='ppc64el',
        kernel_flavour='powerpc64le', triple='powerpc64le-linux-gnu',
        firmware_packages=('qemu-system-data',),
        firmware_files=('qemu/skiboot.lid',),
        kbuild='powerpc', kconfig='PPC64',
        kernel_needs=('PPC_POWERNV', 'CPU_LITTLE_ENDIAN', 'HVC_OPAL'),
        elf_machine=21),
]}
