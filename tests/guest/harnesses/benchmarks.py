# SPDX-License-Identifier: GPL-2.0-or-later
"""Benchmarks for pytest-benchmark."""

import ctypes

STEPS = 2000000
spin = ctypes.CDLL('./spin.so').spin


def test_other():
    spin(5000000)


def test_first(benchmark):
    spin(5000000)
    assert benchmark(lambda steps: spin(steps) * 0 + 7, steps=10 ** 6) == 7


def test_second(benchmark):
    benchmark(spin, STEPS)


def test_third(benchmark):
    def set_up():
        spin(5000000)

    benchmark.pedantic(spin, (3000000,), setup=set_up, rounds=3,
                       warmup_rounds=2)
