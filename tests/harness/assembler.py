# SPDX-License-Identifier: GPL-2.0-or-later
"""Assemble a bare-metal program, for less than half of what clang takes."""

import subprocess

from provision import cache, toolchain
from provision.architectures import ARCHITECTURES

from .launcher import GUEST_SOURCES, describe

# The assembler's target, and the macro by which isa.inc knows it.
TARGETS = {
    'x86_64': ('i386', '__i386__'),
    'aarch64': ('aarch64', '__aarch64__'),
    'ppc64le': ('powerpc64le', '__powerpc64__'),
    'loongarch64': ('loongarch64', '__loongarch64'),
}


def output_of(*command, source=None):
    result = subprocess.run(command, input=source, capture_output=True,
                            text=True)
    assert not result.returncode, describe(result)
    return result.stdout


def assemble(arch, source, link_flags):
    """Returns the program, which is in the cache."""
    target, macro = TARGETS[arch]
    headers = toolchain.sysroot(ARCHITECTURES[arch]) / 'usr/include'
    expanded = output_of(
        'cpp', '-x', 'assembler-with-cpp', '-undef', '-nostdinc', f'-D{macro}',
        '-I', GUEST_SOURCES, '-I', headers,
        '-I', headers / ARCHITECTURES[arch].triple, source=source)

    def make(directory):
        output_of(toolchain.llvm_tool('llvm-mc'), '--filetype=obj',
                  f'--triple={target}-linux-gnu', '-o', directory / 'object',
                  source=expanded)
        output_of(toolchain.llvm_tool('ld.lld'), '--threads=1', *link_flags,
                  '-o', directory / 'program', directory / 'object')
        (directory / 'object').unlink()

    return cache.entry(f'bare-metal-{arch}', [expanded, *link_flags],
                       make) / 'program'
