# SPDX-License-Identifier: GPL-2.0-or-later
"""Drive a Linux tree's own build system."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Mapping, NamedTuple

from .architectures import Architecture
from .cache import CHECKOUT
from .process import SetupError, run, run_aloud, run_with_progress


def read_config(path: Path) -> dict[str, str]:
    """Return the options that are set, by their names without CONFIG_."""
    return dict(re.findall(r'^CONFIG_(\w+)=(.*)$', path.read_text(), re.M))


def install_tools() -> None:
    run_aloud(CHECKOUT / 'provision/install-packages', 'kernel')


def llvm_setting() -> str:
    """Prefer LLVM 19, as Debian 12's default is too old for LoongArch."""
    return 'LLVM=-19' if shutil.which('clang-19') else 'LLVM=1'


def plain(path: Path) -> str:
    """Refuse a path that needs quoting, since kbuild doesn't quote paths."""
    if re.search(r'''[\s:#$%&;*?()<>|'"`\\]''', str(path)):
        raise SetupError(f"Linux's makefiles cannot work in {path}, because "
                         'of a character in that name')
    return str(path)


class Build(NamedTuple):
    arch: Architecture
    source: Path
    output: Path
    # Variables for make, such as the toolchain.
    settings: list[str]

    def command(self, *targets: str) -> list[str]:
        separate = [f'O={plain(self.output)}'] * (self.output != self.source)
        return ['make', '-C', plain(self.source), *separate,
                f'-j{len(os.sched_getaffinity(0))}',
                f'ARCH={self.arch.kbuild}', *self.settings, *targets]

    def make(self, *targets: str) -> str:
        return run(*self.command('-s', *targets))

    @property
    def config(self) -> dict[str, str]:
        return read_config(self.output / '.config')

    @property
    def release(self) -> str:
        return (self.output /
                'include/config/kernel.release').read_text().strip()

    def recorded_command(self, target: str) -> list[str]:
        """The command with which kbuild last compiled `target`."""
        path = self.output / target
        record = path.with_name(f'.{path.name}.cmd').read_text()
        return shlex.split(re.split(r' := |;|\n', record)[1])

    def compile(self, label: str, *targets: str,
                env: Mapping[str, str] | None = None) -> None:
        """Build, showing progress and the compiler's warnings."""
        compiled = 0

        def stage_of(line: str) -> str | None:
            nonlocal compiled
            if not re.match(r'  [A-Z][A-Z_0-9]+ |make(\[\d+\])?: [^*]', line):
                return None
            compiled += line.startswith('  CC ')
            return f'{compiled} files'

        for line in run_with_progress(label, stage_of,
                                      *self.command(*targets), env=env):
            print(line, file=sys.stderr)
