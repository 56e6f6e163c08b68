# SPDX-License-Identifier: GPL-2.0-or-later
"""What the programs of tests/guest/known-counts.S must count."""

from typing import NamedTuple

from .perf import known_program, stat_runs
from .pmus import PMUS

EVENTS = 'instructions:u,branches:u'


class Lap(NamedTuple):
    """The macros of one lap in known-counts.S, added up by isa.inc's table."""
    instructions: int
    branches: int
    system_calls: int = 0
    signals: int = 0
    # Enough laps for timer interrupts, where laps are cheap.
    few: int = 20
    many: int = 300

    def counts(self, pmu, laps):
        trampoline = pmu.signal_trampoline
        return (laps * (self.instructions +
                        self.signals * trampoline.instructions),
                laps * (self.branches + self.signals * trampoline.branches +
                        self.system_calls * pmu.system_call_branches))


PROTECT = 1 + 2 + 2 + 2
LAPS = {
    'straight': Lap(11 + 2, 1, few=300_000, many=30_000_001),
    'calls': Lap(1 + 2 + 2 * 2 + 1 + 2, 6, few=50_000, many=2_000_003),
    'page_faults': Lap(5 + 2, 1, many=1000),
    'system_calls': Lap(2 + 2, 1, system_calls=1, few=1000, many=20_001),
    'segv_signals': Lap(PROTECT + 2 + 2 + PROTECT + 1, 2, system_calls=2,
                        signals=1),
    'illegal_signals': Lap(1 + 2 + 3 + 1, 2, signals=1),
    'self_modifying': Lap(4 + 2, 1, many=1000),
    'atomics': Lap(1 + 1 + 2 + 2, 1, few=200, many=3000),
    # The parent, then the child.
    'forks': Lap((6 + 2 + 10 + 2) + (2 + 4), 3, system_calls=3, few=2,
                 many=30),
    'threads': Lap(4 * (2 + 2), 4, few=30_000, many=1_000_003),
    'migrations': Lap(7 + 1 + 2, 1, system_calls=1, many=200),
}


def check_laps(guest, name, *flags, runs=5):
    """All runs give one number, and more laps add what the source says."""
    lap = LAPS[name]
    short, long = (known_program(guest, name, laps, *flags)
                   for laps in (lap.few, lap.many))
    # perf is slow to start, so one runs both, by a link that it then turns.
    guest.run(f'ln -sf $PWD/{long} /tmp/laps')
    many, *few = stat_runs(guest, EVENTS, '/tmp/laps', 1 + runs,
                           f'--post "ln -sf $PWD/{short} /tmp/laps"')

    assert len(set(few)) == 1, few
    added = tuple(after - before for before, after in zip(few[0], many))
    expected = lap.counts(PMUS[guest.arch], lap.many - lap.few)
    assert added == expected, f'{added} were added, not {expected}'
