# SPDX-License-Identifier: GPL-2.0-or-later
"""Run tests/guest/event-script.c, whose first lines list its steps."""

SYSFS = '/sys/bus/event_source/devices'
HARDWARE, TASK = 0, -1
CYCLES, INSTRUCTIONS, BUS_CYCLES = 0, 1, 6


def run_steps(guest, *steps):
    """Each step is a tuple of words. Returns the lines that they print."""
    program = guest.compile('event-script.c')
    return guest.run([program, *(word for step in steps for word in step)]
                     ).stdout.splitlines()


def sysfs_event(guest, pmu, name):
    """The type and the config of a named event."""
    numbers = guest.run(f'cat {SYSFS}/{pmu}/type; '
                        f'cut -d= -f2 {SYSFS}/{pmu}/events/{name}').stdout
    return tuple(int(number, 0) for number in numbers.split())


def set_online(cpu, state):
    return 'run', f'echo {state} >/sys/devices/system/cpu/cpu{cpu}/online'
