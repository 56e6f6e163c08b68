# SPDX-License-Identifier: GPL-2.0-or-later
"""Run 'perf test' and Linux's selftests of perf on each architecture."""

import argparse
import os
import re
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterable, Iterator

from .. import selftests, unmodified
from ..architectures import ARCHITECTURES
from ..process import SetupError, progress
from . import LAUNCHER, STATUS_USAGE, Parser, printable
from .verdicts import FAIL, FORMATS, PASS, SKIP, TIMEOUT, Verdict, Verdicts

KSELFTEST_SKIP = 4
KILLED = 137
LOG_LINES = 40
PERF_RESULT = re.compile(r'\s*\d+(?:\.\d+)?: .*: (Ok|Skip|FAILED)')
# One test looks for a program named sleep, and BusyBox's is only a link.
PACKAGES = ('coreutils',)
SCRIPT_PACKAGES = *PACKAGES, 'util-linux', 'grep', 'sed', 'gawk', 'python3'


def judge(name: str, status: int, log: list[str]) -> str:
    if status == KILLED:
        return TIMEOUT
    if name.startswith('kselftest'):
        # POWER's harness reports a skip only in its output, and exits with 0.
        skipped = status == KSELFTEST_SKIP or any(
            line.startswith('skip:') or '# Totals: pass:0 fail:0' in line
            for line in log)
        return SKIP if skipped else FAIL if status else PASS
    results = {match[1] for line in log if (match := PERF_RESULT.match(line))}
    if not results or 'FAILED' in results:
        return FAIL
    return PASS if 'Ok' in results else SKIP


def read_verdicts(lines: Iterable[str], mark: str) -> Iterator[Verdict]:
    name = ''
    log: list[str] = []
    for line in lines:
        line = line.rstrip('\n')
        if line.startswith(f'{mark} start '):
            name, log = line.split(' ', 2)[2], []
        elif line.startswith(f'{mark} end '):
            yield Verdict(name, judge(name, int(line.split()[2]), log),
                          log[-LOG_LINES:])
            name = ''
        elif line:
            log.append(line)
    if name:
        yield Verdict(name, FAIL, ['the guest ended in this test'])


def run_machine(arch: str, options: argparse.Namespace, run_options: list[str],
                scratch: Path) -> list[Verdict]:
    mark = secrets.token_hex(8)
    environment = dict(os.environ)
    if options.unmodified:
        environment['PERFVM_QEMU'] = str(
            unmodified.wrapper(ARCHITECTURES[arch], scratch))
    packages = [f'--package={name}' for name in
                (SCRIPT_PACKAGES if options.scripts else PACKAGES)]
    verdicts = []
    with subprocess.Popen(
            [LAUNCHER, 'run', '--arch', arch, *packages, *run_options, '--',
             'bash', '-c', Path(__file__).with_suffix('.sh').read_text(),
             'selftest', mark, str(options.test_timeout), options.only,
             'yes' if options.scripts else 'no'],
            cwd=selftests.programs(ARCHITECTURES[arch]), env=environment,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
            errors='replace') as guest:
        assert guest.stdout
        for verdict in read_verdicts(guest.stdout, mark):
            if verdict.failed or sys.stderr.isatty():
                progress(printable(f'{arch}: {verdict.name}: '
                                   f'{verdict.result}'))
            verdicts.append(verdict)
    if guest.returncode == STATUS_USAGE:
        raise SetupError(f'no test has run on {arch}')
    if guest.returncode:
        verdicts.append(Verdict('the guest lasts to the end', FAIL,
                                [f'status {guest.returncode}']))
    return verdicts


def main(arguments: list[str]) -> int:
    parser = Parser('selftest', __doc__)
    parser.epilog = "Other options are those of 'perfvm run'."
    parser.add_argument('--arch', action='append', choices=ARCHITECTURES,
                        help='may be repeated (default: all)')
    parser.add_argument('--only', default='', metavar='REGEX',
                        help='run the tests whose names match')
    parser.add_argument('--scripts', action='store_true',
                        help="add perf's shell scripts, which are slow")
    parser.add_argument('--unmodified', action='store_true',
                        help='use unmodified QEMU, to compare')
    parser.add_argument('--test-timeout', type=int, default=600,
                        metavar='SECONDS', help='default: 600')
    parser.add_argument('--format', choices=FORMATS, default='table')
    parser.add_argument('-o', '--output', metavar='FILE',
                        help='write that format here, and print the table')
    options, run_options = parser.parse_known_args(arguments)
    with tempfile.TemporaryDirectory(prefix='perfvm-') as scratch:
        machines: Verdicts = {
            arch: run_machine(arch, options, run_options, Path(scratch))
            for arch in options.arch or ARCHITECTURES}
    if not any(machines.values()):
        raise SetupError(f'no test matches {options.only!r}')
    if options.output not in (None, '-'):
        print(FORMATS['table'](machines), end='', flush=True)
    if subprocess.run([LAUNCHER, '--store-output', options.output or '-'],
                      input=FORMATS[options.format](machines).encode()
                      ).returncode:
        return STATUS_USAGE
    return any(verdict.failed for verdicts in machines.values()
               for verdict in verdicts)
