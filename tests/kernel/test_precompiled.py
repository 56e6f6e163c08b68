# SPDX-License-Identifier: GPL-2.0-or-later
"""The precompiled header that makes a bundled kernel cheap to build."""

import pytest

from provision import bundled, precompiled, toolchain
from provision.architectures import ARCHITECTURES
from provision.process import run

OBJECT = 'fs/open.o'


def compile_again(build, directory, env=None):
    """The object's code, and the files that went into it."""
    clang, _, *flags, _, source = build.recorded_command(OBJECT)
    run(clang, f'-Wp,-MMD,{directory}/inputs', *flags, directory / 'object',
        source, cwd=build.output, env=env)
    return (run(toolchain.llvm_tool('llvm-objdump'), '-dr', 'object',
                cwd=directory), (directory / 'inputs').read_text())


@pytest.mark.parametrize('target', ARCHITECTURES.values(), ids=ARCHITECTURES)
def test_it_is_used_and_changes_no_code(target, tmp_path):
    with bundled.work_tree(target) as build:
        build.make(OBJECT)
        plain_code, plain_inputs = compile_again(build, tmp_path)
        code, inputs = compile_again(build, tmp_path,
                                     precompiled.environment(build))
    assert 'precompiled/' in inputs and 'precompiled/' not in plain_inputs
    assert code == plain_code
