# SPDX-License-Identifier: GPL-2.0-or-later
"""The engine's totals on bare metal, on every architecture."""

import re
import time
from pathlib import Path

import pytest

from harness.bare_metal import BareMetal, plugin_path
from harness.pmus import PMUS
from harness.processes import wait_until

pytestmark = pytest.mark.parametrize('arch', PMUS)

ALWAYS = '-accel', 'tcg,pmu-totals=on'


def loop(laps):
    """6 instructions and 3 branches a lap, all taken but the very last."""
    return f'''
        set_laps {laps}
        jump_to 1f
    2:  filler
        return
    1:  filler
        call_to 2b
        lap 1b
    '''


def totals(machine):
    """Once the program is done, summed over the levels."""
    def sums():
        levels = machine.qmp('query-pmu')[0]['totals']
        return {event: sum(level[event] for level in levels) for event in
                ('instructions', 'branches', 'taken-branches')}

    thread = machine.qmp('query-cpus-fast')[0]['thread-id']

    def asleep_soon():
        time.sleep(0.01)
        return ') S ' in Path(f'/proc/{thread}/stat').read_text()

    # A few more instructions lead to the halt, when the host gets to them.
    def halted():
        first = sums()
        return all(asleep_soon() and sums() == first for _ in range(3))

    wait_until(halted)
    machine.qmp('stop')
    return sums()


def test_total_equals_that_of_qemus_own_plugin(arch):
    plugin = plugin_path(arch, 'insn')
    with BareMetal(arch, loop(1_000_000), *ALWAYS, '-d', 'plugin',
                   '-plugin', f'{plugin},inline=on') as machine:
        machine.results()
        ours = totals(machine)['instructions']
        theirs = int(re.search(r'total insns: (\d+)', machine.log())[1])
    assert ours == theirs > 6_000_000


@pytest.mark.parametrize('options', [
    ALWAYS,
    ('-accel', 'tcg,pmu-totals=on,one-insn-per-tb=on'),
    (*ALWAYS, '-icount', 'shift=0'),
], ids=['mttcg', 'one-insn-per-tb', 'icount'])
def test_totals_follow_from_the_source(arch, options):
    def run(laps):
        with BareMetal(arch, loop(laps), *options) as machine:
            machine.results()
            return totals(machine)

    # Enough laps to refill the engine's budgets.
    laps = 3_000_001
    few, many = run(10), run(10 + laps)
    assert {event: many[event] - few[event] for event in few} == {
        'instructions': 6 * laps, 'branches': 3 * laps,
        'taken-branches': 3 * laps}
    assert few['taken-branches'] < few['branches']


def test_nothing_is_counted_until_somebody_asks(arch):
    with BareMetal(arch, loop(1000)) as machine:
        machine.results()
        assert not machine.qmp('query-pmu')[0]['counting']
        assert set(totals(machine).values()) == {0}


def test_info_pmu_shows_the_totals(arch):
    with BareMetal(arch, loop(1000), *ALWAYS) as machine:
        machine.results()
        instructions = totals(machine)['instructions']
        text = machine.qmp('human-monitor-command',
                           **{'command-line': 'info pmu'})
    rows = re.findall(r'^  \S+ +\d+ +(\d+) +\d+ +\d+\s*$', text, re.M)
    assert 'CPU #0: counting' in text
    assert sum(map(int, rows)) == instructions
