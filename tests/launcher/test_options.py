# SPDX-License-Identifier: GPL-2.0-or-later
"""What needs no boot: usage errors and QEMU's command line."""

import shlex

import pytest

from harness import CHECKOUT, perfvm, provision


def dry_run(*options, **keywords):
    result = perfvm('run', '--dry-run', *options, '--', 'true', check=True,
                    **keywords)
    return shlex.split(result.stdout)


def value_of(option, words):
    return words[words.index(option) + 1]


@pytest.mark.parametrize('arguments, cause', [
    ('', 'Usage'),
    ('walk', "unknown command 'walk'"),
    ('run', 'no command'),
    ('run --', 'no command'),
    ('shell ls', 'takes no command'),
    ('run --bogus ls', '--bogus'),
    ('run --arch', '--arch'),
    ('run --arch vax ls', "'vax'; choose from x86_64, aarch64"),
    ('run --smp 0 ls', '--smp takes'),
    ('run --smp many ls', '--smp takes'),
    ('run --memory 1G,slots=2 ls', '--memory takes'),
    ('run --memory 0.0G ls', '--memory takes'),
    ('run --memory 2iB ls', '--memory takes'),
    ('run --qmp /tmp ls', '/tmp exists, and is not a socket'),
    ('run --timeout -1 ls', '--timeout takes'),
    ('run --timeout nan ls', '--timeout takes'),
    ('run --env =x ls', '--env takes'),
    ('run --cpu-option pmu ls', '--cpu-option takes'),
    ('run --package=-y ls', '--package takes'),
    ('run --kernel absent ls', 'absent: No such file'),
    ('run --kernel /dev/null ls', 'not a file'),
    ('run --kernel . ls', 'neither a Linux source tree'),
    ('run --perf absent ls', 'absent: No such file'),
    ('run --model fast ls', 'on, timing or off'),
    ('run --model-option lru ls', 'KEY=VALUE'),
    ('run --model off --model-option line=64 ls', 'no effect'),
    ('run --control 3 ls', '--control takes fd:'),
    ('run --control fd:x ls', "'x' is not the number"),
    ('run --control fd:9 ls', '9 is not open for reading'),
    ('run --control fifo:/dev/null ls', 'not a FIFO'),
    ('run --name a/b ls', '--name takes'),
    ('run --fault slip=1 ls', 'seed, skid'),
    ('run --fault irq-loss=101 ls', 'from 0 to 100'),
    ('run --fault skid=1,id=x ls', 'skid takes a number'),
    ('run --fault width=32 ls', 'needs --arch loongarch64'),
    ('run --root absent ls', 'absent: No such file'),
    ('run --root host --package gzip ls', "can't go with --root"),
    ('run --share absent ls', 'absent: No such file'),
    ('run --share .:data ls', 'starts with a slash'),
    ('run --share .:/usr/../proc/x ls', 'needs /proc/x for itself'),
    ('run --share /tmp:/a --share /var:/a/ ls', '/tmp is at /a already'),
    ('run --user no-such-user ls', '--user takes'),
    ('stat', 'no command'),
    ('stat -o absent/x ls', 'cannot write absent/x'),
    ('compare one', 'NEW'),
    ('ctl absent ping', "no run named 'absent'"),
    ('ctl a totals --interval 0', '--interval'),
])
def test_usage_error(arguments, cause):
    result = perfvm(*arguments.split())
    assert (result.returncode, result.stdout) == (125, '')
    assert cause in result.stderr


def test_every_option_is_documented():
    usage = perfvm('run', '--help', check=True).stdout
    manual = (CHECKOUT / 'docs/launcher.md').read_text()
    options = [word.split('=')[0] for word in usage.split()
               if word.startswith('--') and word not in ('--', '--help')]
    assert '--arch' in options
    assert [option for option in options if f'`{option}' not in manual] == []


@pytest.mark.parametrize('name, aliases', [
    ('x86_64', 'amd64 x86-64 X64'), ('aarch64', 'arm64'),
    ('ppc64le', 'ppc64el powerpc64le'), ('loongarch64', 'loong64 loongarch')])
def test_aliases(name, aliases):
    provision(name)
    expected = dry_run('--arch', name)
    assert f'root-{name}' in value_of('-blockdev', expected)
    for alias in aliases.split():
        assert dry_run('--arch', alias) == expected


@pytest.mark.parametrize('size, mebibytes', [
    ('0.5G', 512), ('2GB', 2048), ('2GiB', 2048), ('1.5 gb', 1536),
    ('700', 700), ('524288k', 512)])
def test_sizes_as_people_type_them(size, mebibytes):
    assert value_of('-m', dry_run('--memory', size)) == f'{mebibytes}M'


def test_default_architecture():
    assert dry_run() == dry_run('--arch', 'x86_64')


def test_text_stays_text(tmp_path):
    directory = tmp_path / "a,readonly=on 'b'"
    directory.mkdir()
    (directory / 'k,1').touch()
    words = dry_run('--kernel', 'k,1', '--append', 'a="b, c"', '--append', 'd',
                    '--qemu-arg', '-name', '--qemu-arg', "it's $x\n",
                    cwd=directory)
    assert words[-2:] == ['-name', "it's $x\n"]
    assert value_of('-kernel', words) == 'k,1'
    assert value_of('-append', words).endswith(' a="b, c" d')
    assert any(f"path={tmp_path}/a,,readonly=on 'b'," in word
               for word in words)


def test_model_keeps_our_options_and_the_users_win():
    words = dry_run('--cpu', 'max', '--cpu-option', 'la57=on',
                    '--cpu-option', 'model-id=a,b', '--machine', 'pc-q35-9.2',
                    '--machine-option', 'hpet=off')
    cpu, machine = value_of('-cpu', words), value_of('-machine', words)
    assert cpu.startswith('max,amd-pmu=v2,') and 'la57=off' not in cpu
    assert cpu.endswith(',la57=on,model-id=a,,b')
    assert machine.startswith('pc-q35-9.2,') and machine.endswith(',hpet=off')
