# SPDX-License-Identifier: GPL-2.0-or-later
"""A traced guest whose QEMU logs what runs, as an oracle for the trace."""

import re

from .traced_guest import (ARCH, FIRST, SECOND, Program, decoded, event,
                           kind_of, logging_options, record)

MODES = {'per-thread': '--per-thread', 'per-process': '', 'system-wide': '-a'}


class LoggedGuest:
    def __init__(self, guests, directory, sink, vcpus):
        self.sink, self.vcpus = sink, vcpus
        self.log = directory / f'execlog-{kind_of(sink)}-{vcpus}'
        self.guest = guests(ARCH, '--coresight', kind_of(sink), '--smp', vcpus,
                            *logging_options(self.log))
        self.first = Program(self.guest, FIRST)
        self.second = Program(self.guest, SECOND)

    def forget(self):
        self._flush_plugin()
        self._offset = self.log.stat().st_size

    def new_log(self):
        with self.log.open() as file:
            file.seek(self._offset)
            return file.read()

    def _flush_plugin(self):
        """It prints an instruction when the same vCPU runs the next."""
        self.guest.run(f'for ((n = 0; n < {self.vcpus}; n++)); do '
                       f'taskset -c $n {self.first} idle; done')

    def executed(self):
        self._flush_plugin()
        log = self.new_log()
        assert re.findall(r'^(?:etm|etf|etr|trbe|funnel|repl).*', log,
                          re.M) == []
        # Lines of different vCPUs can run together.
        return [int(address, 16)
                for address in re.findall(r', (0x\w+), 0x\w+, "', log)]


def only(addresses, *ranges):
    return [address for address in addresses
            if any(address in each for each in ranges)]


def assert_threads_are_traced(vm, mode):
    vm.forget()
    # A process lasts until its last thread has ended.
    record(vm.guest, f'{MODES[mode]} -e {event(vm.sink)}', f'{vm.first} m')
    traced, executed = decoded(vm.guest), vm.executed()
    for n in 1, 2, 3:
        code = vm.first.between(f'thread{n}', f'thread{n}_end')
        assert len(only(executed, code)) > 8000
        assert only(traced, code) == only(executed, code)
