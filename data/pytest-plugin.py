# SPDX-License-Identifier: GPL-2.0-or-later
"""A plugin for pytest that shows perfvm stat what pytest-benchmark times.

perfvm sees every write() of the command, so the marks go to /dev/null.
launcher/profiler/harnesses.c has their meanings.
"""

import gc
import itertools
import os
import time
from typing import Any, List, Tuple

SECONDS = 0.01
# The interpreter specialises a function during its first calls.
WARM_UP_CALLS = 16

marks = os.open(os.devnull, os.O_WRONLY)


def run_round(function: Any, args: Any, kwargs: Any, iterations: int,
              is_counted: bool) -> Tuple[float, Any]:
    """Return the seconds taken, and the function's last result."""
    start_mark = b'perfvm: start\n' if is_counted else b''
    loop, write = itertools.repeat(None, iterations), os.write
    # One collection more or less would outweigh a real change.
    was_collecting = gc.isenabled()
    gc.disable()
    start = time.perf_counter()
    try:
        write(marks, start_mark)
        for _ in loop:
            result = function(*args, **kwargs)
    finally:
        write(marks, b'perfvm: stop\n')
        if was_collecting:
            gc.enable()
    return time.perf_counter() - start, result


def measure(pedantic: Any, fixture: Any, target: Any, **options: Any) -> Any:
    """Have pytest-benchmark run its rounds, and mark all but the warm-up."""
    rounds: List[int] = []

    def make_runner(function: Any, args: Any, kwargs: Any) -> Any:
        def runner(loops: Any) -> Any:
            is_counted = len(rounds) >= options.get('warmup_rounds', 0)
            iterations = len(loops) if loops else 1
            rounds.append(iterations * is_counted)
            outcome = run_round(function, args, kwargs, iterations, is_counted)
            return outcome[0] if loops else outcome
        return runner

    fixture._make_runner = make_runner
    os.write(marks, b'perfvm: begin\n')
    result = pedantic(fixture, target, **options)
    report = f'perfvm: report {sum(rounds)} {fixture.fullname}\n'
    os.write(marks, report.encode(errors='replace'))
    return result


def calibrate(function: Any, args: Any, kwargs: Any) -> int:
    """Warm the function up, and return how many iterations to count."""
    deadline = time.perf_counter() + SECONDS
    for _ in range(WARM_UP_CALLS):
        seconds, _ = run_round(function, args, kwargs, 1, False)
        if time.perf_counter() > deadline:
            break
    return max(1, int(SECONDS / max(seconds, 1e-6)))


def pytest_configure(config: Any) -> None:
    if not config.pluginmanager.hasplugin('benchmark'):
        return
    from pytest_benchmark.fixture import BenchmarkFixture  # type: ignore
    raw, pedantic = BenchmarkFixture._raw, BenchmarkFixture._raw_pedantic

    # The benchmark's own keywords may have any name.
    def marked_raw(*arguments: Any, **kwargs: Any) -> Any:
        (fixture, function), args = arguments[:2], arguments[2:]
        if fixture.disabled:
            return raw(*arguments, **kwargs)
        return measure(pedantic, fixture, function, args=args, kwargs=kwargs,
                       iterations=calibrate(function, args, kwargs))

    def marked_pedantic(fixture: Any, target: Any, **options: Any) -> Any:
        if fixture.disabled:
            return pedantic(fixture, target, **options)
        return measure(pedantic, fixture, target, **options)

    BenchmarkFixture._raw = marked_raw
    BenchmarkFixture._raw_pedantic = marked_pedantic
