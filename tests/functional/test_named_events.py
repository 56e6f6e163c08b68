# SPDX-License-Identifier: GPL-2.0-or-later
"""Each event that perf lists counts what its name says, or 0 and a warning."""

import json
import re
from pathlib import Path

import pytest

from harness import Guest
from harness import event_meanings as meanings
from harness.model_plugins import build_model
from harness.perf import FREESTANDING

CPUS = {
    'v2': ('x86_64', meanings.ZEN, []),
    'core': ('x86_64', meanings.ZEN,
             ['--cpu', 'EPYC', '--cpu-option', 'amd-pmu=core']),
    'legacy': ('x86_64', meanings.BEFORE_ZEN,
               ['--cpu', 'phenom', '--cpu-option', 'amd-pmu=legacy']),
    'neoverse-n1': ('aarch64', meanings.ARM, ['--coresight', 'off']),
    'max': ('aarch64', meanings.ARM, ['--coresight', 'off', '--cpu', 'max',
                                      '--cpu-option', 'pauth=off']),
    'neoverse-n2': ('aarch64', meanings.ARM, [
        '--coresight', 'off', '--cpu', 'neoverse-n2', '--cpu-option',
        'pauth=off']),
    'power9': ('ppc64le', meanings.POWER9, []),
    'power10': ('ppc64le', meanings.POWER10, ['--machine', 'powernv10']),
    'la464': ('loongarch64', meanings.LOONGARCH, []),
}
# These have all their inputs.
WHOLE_GROUPS = {
    'PipelineL1', 'PipelineL2', 'l1_dcache', 'l2_cache', 'tlb',
    'branch_prediction', 'TopdownL1', 'Cycle_Accounting', 'MPKI', 'Miss_Ratio',
    'cpi_breakdown', 'dl1_reloads_percent_per_inst',
    'dl1_reloads_percent_per_ref', 'instruction_misses_percent_per_inst',
    'CPI', 'dL1_Reloads', 'Instruction_Misses', 'Translation'}
HARDWARE, CACHE, RAW = 0, 3, 4
# Fields of POWER's codes: the counter, and what is no part of the selection.
PMC, PMC4, QUALIFIERS = 0xf0000, 0x40000, 0x300300 | 0xffff << 24
# But for the events of reloads, these are.
PREFETCHES_TOO = 0x300000


@pytest.fixture(scope='module')
def model(tmp_path_factory):
    return build_model(Path(__file__).with_name('weighted-model.c'),
                       tmp_path_factory.mktemp('model'),
                       f'-DWEIGHTS={",".join(map(str, meanings.WEIGHTS))}')


def type_and_config(terms):
    values = {key: int(value, 0) for key, value in
              (term.split('=') for term in terms.split(','))}
    for key, kind in ('hardware', HARDWARE), ('cache', CACHE):
        if f'legacy-{key}-config' in values:
            return kind, values[f'legacy-{key}-config']
    event = values.pop('event')
    if 'umask' in values:
        event |= values.pop('umask') << 8
    assert not values
    return RAW, event


def amd_type_and_config(terms):
    """The bits of an event above the eighth come after the unit mask's."""
    return type_and_config(re.sub(
        r'event=0x(\w)(\w\w)\b', r'event=0x\g<1>000000\2', terms))


def listed_events(arch, listing):
    """Those of the CPU's own PMU, as (name, type, config)."""
    parse = amd_type_and_config if arch == 'x86_64' else type_and_config
    return sorted({
        (event['EventName'].lower(), *parse(event['Encoding'].split('/')[1]))
        for event in listing if 'EventName' in event and
        re.fullmatch(r'cpu|armv8_\w+', event['Unit'])})


def check_metrics(listing, events, counted, told):
    """Each input counts, or QEMU warns of it, or perf finds no PMU for it."""
    known = {name for name, _, _ in events}
    for metric in listing:
        inputs = known & set(re.findall(r'[\w.-]+', metric.get(
            'MetricExpr', '').replace('\\', '').lower()))
        assert inputs <= counted | told, metric
        if set(metric.get('MetricGroup', '').split(';')) & WHOLE_GROUPS:
            assert not inputs - counted, metric


def leader_for(cpu, kind, config):
    """POWER9 counts in its L2 and L3 only while PMC4 does."""
    needs_one = (cpu == 'power9' and kind == RAW and
                 6 <= config >> 12 & 15 <= 9 and config & PMC != PMC4)
    return config & ~PMC | PMC4 if needs_one else 0


def warned_configs(arch, log, ignored):
    numbers = {int(number, 16) for number in
               re.findall(r'PMU event (\w+) is not modelled', log)}
    if arch != 'ppc64le':
        return numbers
    # A code that names no counter lets the driver choose.
    return {number & ~ignored & ~pmc
            for number in numbers for pmc in (0, PMC)}


def meaning_of(name, table):
    for pattern, count in (*table.items(), *meanings.GENERIC.items()):
        if re.fullmatch(pattern, name):
            return count if isinstance(count, range) else [count]
    return None


@pytest.mark.parametrize('cpu', CPUS)
def test_every_listed_event(cpu, model, tmp_path):
    arch, table, options = CPUS[cpu]
    log = tmp_path / 'log'
    with Guest(arch, *options, '--model', 'off', *(
            f'--qemu-arg={word}' for word in
            ('-plugin', model, '-d', 'unimp', '-D', log))) as guest:
        listing = json.loads(guest.run(
            'perf list --json hw cache pmu metric').stdout)
        events = listed_events(arch, listing)
        (guest.dir / 'events').write_text(''.join(
            f'{kind} {config} {leader_for(cpu, kind, config)}\n'
            for _, kind, config in events))
        guest.compile('one-lap.S', *FREESTANDING)
        program = guest.compile('each-event.c', '-static')
        result = guest.run(f'{program} <events')
    if arch == 'loongarch64' and guest.kernel == 'stock':
        table = {**table, **meanings.LOONGARCH_DRIVERS_DEFECT}

    ignored = QUALIFIERS if arch == 'ppc64le' else 0
    warned = {mask: warned_configs(arch, log.read_text(), mask)
              for mask in (ignored, ignored & ~PREFETCHES_TOO)}
    counted, told, wrong = set(), set(), []
    for (name, kind, config), count in zip(events, result.stdout.split(),
                                           strict=True):
        expected = meaning_of(name, table)
        mask = ignored & ~PREFETCHES_TOO if expected else ignored
        is_warned_of = config & ~mask in warned[mask]
        if count == 'refused' or (
                count == '0' and is_warned_of and expected in (None, [0])):
            told.add(name)
        elif expected and int(count) in expected:
            counted.add(name)
        else:
            wrong.append(f'{name} ({kind}, {config:#x}) counts {count}, not '
                         f'{expected or "0 with a warning"}')
    assert not wrong, '\n'.join(wrong)
    assert counted > {'instructions', 'branch-misses', 'l1-dcache-loads'}
    if cpu != 'core':
        check_metrics(listing, events, counted, told)
