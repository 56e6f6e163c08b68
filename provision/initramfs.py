# SPDX-License-Identifier: GPL-2.0-or-later
"""The initramfs: our init, and the modules that it needs to mount a root."""

import gzip
import lzma
import stat
import subprocess
from pathlib import Path

from . import cache, toolchain
from .architectures import ARCHITECTURES, Architecture
from .cache import CHECKOUT
from .kernel import Kernel
from .process import Argument, progress, run
from .sources import versions

ARCH_ROWS = ','.join(
    f'{{"{arch.name}",{arch.elf_machine},{arch.elf_machine_32}}}'
    for arch in ARCHITECTURES.values())

# What init needs to reach the host, the root image and the share.
BOOT_MODULES = ('virtio_pci', 'virtio_console', 'virtio_blk', 'ext4',
                'virtiofs', 'configfs')


def cpio(members: list[tuple[str, int, bytes]]) -> bytes:
    """Pack names, modes and contents in the kernel's "newc" format."""
    archive = bytearray()
    for inode, (name, mode, content) in enumerate(
            [*members, ('TRAILER!!!', 0, b'')], start=1):
        fields = (inode, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0,
                  len(name) + 1, 0)
        header = '070701' + ''.join(f'{field:08x}' for field in fields)
        for part in f'{header}{name}\0'.encode(), content:
            archive += part
            archive += bytes(-len(archive) % 4)
    return bytes(archive)


def sources() -> list[Path]:
    return [CHECKOUT / 'include/qemu/qemu-pmu-journal.h', *sorted(
        path for name in ('guest', 'protocol')
        for path in (CHECKOUT / name).rglob('[!.]*.[ch]'))]


def init_flags(arch: Architecture) -> list[str]:
    return ['-static', '-O2', '-s', '-D_GNU_SOURCE',
            f'-DARCH_ROWS={ARCH_ROWS}', f'-DCPU_HINT="{arch.cpu_hint}"']


def compile_init(arch: Architecture, *flags: Argument) -> None:
    run(*toolchain.compiler(arch), *init_flags(arch), f'-I{CHECKOUT}', *flags,
        *(path for path in sources() if path.suffix == '.c'))


def decompress(module: Path) -> bytes:
    """Decompress a module, which an emulated kernel would do far slower."""
    if module.suffix == '.zst':
        return subprocess.run(['zstd', '--decompress', '--stdout', module],
                              stdout=subprocess.PIPE, check=True).stdout
    if module.suffix == '.xz':
        return lzma.decompress(module.read_bytes())
    if module.suffix == '.gz':
        return gzip.decompress(module.read_bytes())
    return module.read_bytes()


def init(arch: Architecture) -> Path:
    def make(directory: Path) -> None:
        progress(f"building the guest's init for {arch.name}")
        compile_init(arch, '-o', directory / 'init')

    library = versions(toolchain.sysroot(arch))
    return cache.entry(f'init-{arch.name}',
                       [library, *init_flags(arch), *sources()], make) / 'init'


def image(arch: Architecture, kernel: Kernel,
          perf: Path | None = None) -> Path:
    """Pack the files under the names that guest/machine/boot.c expects."""
    program = init(arch)

    def make(directory: Path) -> None:
        modules = f'boot-modules-{kernel.release}'
        members = [('init', stat.S_IFREG | 0o755, program.read_bytes()),
                   (modules, stat.S_IFDIR | 0o755, b'')]
        for index, path in enumerate(kernel.load_order(BOOT_MODULES)):
            members.append((f'{modules}/{index:02}-{path.name.split(".")[0]}',
                            stat.S_IFREG | 0o644, decompress(path)))
        if kernel.modules_image:
            members.append(('.own-modules', stat.S_IFREG | 0o644, b''))
        if perf:
            members.append(('.own-perf', stat.S_IFREG | 0o755,
                            perf.read_bytes()))
        (directory / 'initramfs').write_bytes(cpio(members))

    inputs = [program.parent.name, kernel.release, kernel.versions,
              str(kernel.modules_image), cache.stamp(perf) if perf else '']
    return cache.entry(f'initramfs-{arch.name}', [*inputs, Path(__file__)],
                       make) / 'initramfs'
