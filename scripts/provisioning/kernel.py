# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's unmodified kernel."""

from pathlib import Path
from typing import Iterable, List, NamedTuple, Set

from . import cache, debian
from .architectures import Architecture
from .process import progress, run


class Kernel(NamedTuple):
    release: str
    image: Path
    modules: Path

    def load_order(self, names: Iterable[str]) -> List[Path]:
        """The files of those that are modules, each after what it needs."""
        needs = {}
        for line in (self.modules / 'modules.dep').read_text().splitlines():
            files = line.replace(':', '').split()
            name = Path(files[0]).name.split('.')[0].replace('-', '_')
            needs[name] = files[::-1]
        return list(dict.fromkeys(self.modules / file for name in names
                                  for file in needs.get(name, [])))


def kernel_packages(suite: debian.Archive, package: str) -> Set[str]:
    """Follow a metapackage down to the image and the modules."""
    found = {package}
    for name in suite.depends(package):
        if name.startswith(('linux-image-', 'linux-binary-',
                            'linux-modules-')):
            found |= kernel_packages(suite, name)
    return found


def stock(arch: Architecture) -> Kernel:
    def make(directory: Path) -> None:
        progress(f"fetching Debian's kernel for {arch.name}")
        with debian.archive(debian.GUEST_SUITE, arch.debian) as suite:
            versions = suite.unpack(
                kernel_packages(suite, f'linux-image-{arch.kernel_flavour}'),
                directory)
        (directory / 'versions').write_text('\n'.join(versions) + '\n')
        (directory / 'lib').symlink_to('usr/lib')
        modules, = directory.glob('lib/modules/*')
        run('/sbin/depmod', '--basedir', directory, modules.name)
        # The guest has no use for a second copy in its root.
        image, = modules.glob('vmlinu[xz]')
        image.rename(directory / 'image')

    entry = cache.entry(f'kernel-{arch.name}',
                        [debian.GUEST_SUITE, arch.kernel_flavour], make)
    modules, = entry.glob('usr/lib/modules/*')
    return Kernel(modules.name, entry / 'image', modules)
