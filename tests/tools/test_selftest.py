# SPDX-License-Identifier: GPL-2.0-or-later
"""perfvm selftest, on a few of its tests."""

from xml.etree import ElementTree

from harness import perfvm

SELFTEST = 'selftest', '--arch', 'x86_64', '--only'


def test_table_and_junit():
    result = perfvm(*SELFTEST, 'Event times|watermark|IBS via', '--format',
                    'junit', '-o', 'out.xml', '--cpu-option', 'pmu-ibs=off',
                    check=True)
    rows = [line.rsplit(None, 1) for line in result.stdout.splitlines()]
    assert rows == [
        ['Test', 'x86_64'], ['perf test: Event times', 'ok'],
        ['perf test: AMD IBS via core pmu', 'skip'],
        ['kselftest: perf_events/watermark_signal', 'ok'],
        ['passed', '2'], ['skipped', '1'], ['failed', '0']]
    cases = ElementTree.parse('out.xml').iter('testcase')
    assert [[child.tag for child in case] for case in cases] == [
        [], ['skipped'], []]


def test_a_failure_in_tap():
    result = perfvm(*SELFTEST, 'remove_on_exec', '--format', 'tap',
                    '--cpu-option', 'amd-pmu=off')
    assert result.returncode == 1
    assert result.stdout.splitlines()[:3] == [
        'TAP version 13', '1..1',
        'not ok 1 - x86_64: kselftest: perf_events/remove_on_exec']


def test_a_pattern_that_matches_nothing():
    result = perfvm(*SELFTEST, 'no such test')
    assert result.returncode == 125 and 'no test matches' in result.stderr
