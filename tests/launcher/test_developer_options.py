# SPDX-License-Identifier: GPL-2.0-or-later
"""--kernel DIR on mock trees, --perf and --fail-on-warning."""

import os

import pytest

from harness import compile_program, perfvm
from provision import user_kernel

OPTIONS = ('X86_64', 'SERIAL_8250_CONSOLE', *user_kernel.BUILT_IN,
           *user_kernel.BUILT_IN_OR_MODULE)

MAKEFILE = '''bzImage:
\tmkdir -p arch/x86/boot include/config
\techo 1.0 >include/config/kernel.release
\techo "$(ARCH) $(CC) $(O)" >arch/x86/boot/bzImage
'''


@pytest.fixture
def tree(tmp_path):
    (tmp_path / 'Kbuild').touch()
    (tmp_path / 'Makefile').write_text(MAKEFILE)
    configure(tmp_path)
    return tmp_path


def configure(tree, without=()):
    (tree / '.config').write_text(''.join(
        f'CONFIG_{name}=y\n' for name in OPTIONS if name not in without))


def dry_run(*options):
    environment = {name: value for name, value in os.environ.items()
                   if name not in ('LLVM', 'CROSS_COMPILE', 'KBUILD_OUTPUT')}
    return perfvm('shell', '--dry-run', *options, env=environment)


def test_an_in_tree_build_keeps_its_compiler(tree):
    (tree / 'init').mkdir()
    (tree / 'init/.main.o.cmd').write_text('cmd := env gcc -Wp,-MMD -c\n')
    image = tree / 'arch/x86/boot/bzImage'
    assert str(image) in dry_run('--kernel', tree).stdout.split()
    assert image.read_text() == 'x86_64 env gcc \n'


def test_each_missing_option_is_named(tree):
    configure(tree, without=('PERF_EVENTS', 'VIRTIO_FS'))
    result = dry_run('--kernel', tree)
    assert result.returncode == 125
    assert ('  CONFIG_PERF_EVENTS=y\n  CONFIG_VIRTIO_FS=y (or m)\n'
            in result.stderr)


def test_a_tree_for_another_architecture_names_it(tree):
    assert 'use --arch x86_64' in dry_run('--arch', 'arm64', '--kernel',
                                          tree).stderr


def test_a_tree_that_is_not_configured_says_so(tree):
    (tree / '.config').unlink()
    assert 'has no .config' in dry_run('--kernel', tree).stderr


def test_a_build_that_fails_shows_why(tree):
    (tree / 'Makefile').write_text('bzImage:\n\t@echo a.c:1: error; false\n')
    result = dry_run('--kernel', tree)
    assert result.returncode == 125 and 'a.c:1: error' in result.stderr


def test_a_name_that_make_would_expand_is_refused(tree, tmp_path_factory):
    odd = tree.rename(tmp_path_factory.mktemp('odd') / '$(shell false)')
    assert 'cannot work in' in dry_run('--kernel', odd).stderr


@pytest.fixture
def own_perf(tmp_path):
    (tmp_path / 'perf.c').write_text('int main(void) { return 42; }\n')
    return compile_program('aarch64', tmp_path / 'perf.c', tmp_path / 'a b')


def test_own_perf_runs_and_its_lack_of_a_decoder_is_named(own_perf):
    result = perfvm('run', '--arch', 'arm64', '--perf', own_perf, 'perf')
    assert result.returncode == 42
    assert 'has no CoreSight decoder' in result.stderr


def test_a_perf_for_another_architecture_names_it(own_perf):
    assert 'use --arch aarch64' in dry_run('--perf', own_perf).stderr


@pytest.mark.parametrize('counters, status', [(4, 3), (5, 121)])
def test_fail_on_warning(counters, status):
    """The stock driver warns about a fifth counter."""
    result = perfvm('run', '--arch', 'loongarch64', '--fail-on-warning',
                    '--cpu-option', f'pmu-counters={counters}', 'sh', '-c',
                    'echo ran; exit 3')
    assert (result.returncode, result.stdout) == (status, 'ran\n')
    assert ('Invalid performance counter' in result.stderr) == (status == 121)
