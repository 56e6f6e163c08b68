// SPDX-License-Identifier: GPL-2.0-or-later
// Benchmarks for Google Benchmark. A step takes three instructions.

#include <benchmark/benchmark.h>

static const long steps = 2000;

#define SPIN(count) do { \
    long left = count; \
    asm volatile("1: nop; dec %0; jnz 1b" : "+r"(left)); \
} while (0)

static void first(benchmark::State &state)
{
    SPIN(50000);
    for (auto _ : state) {
        SPIN(1000);
    }
    SPIN(50000);
}
BENCHMARK(first);

static void second(benchmark::State &state)
{
    for (auto _ : state) {
        SPIN(steps); // the change
    }
}
BENCHMARK(second);

static void third(benchmark::State &state)
{
    for (auto _ : state) {
        state.PauseTiming();
        SPIN(5000);
        state.ResumeTiming();
        SPIN(3000);
    }
}
BENCHMARK(third);

#ifdef UNUSUAL
static void batches(benchmark::State &state)
{
    while (state.KeepRunningBatch(700)) {
        SPIN(700 * state.range(0));
    }
}
BENCHMARK(batches)->Arg(1000);
BENCHMARK(first)->Threads(2);
BENCHMARK(first)->Repetitions(2)->ReportAggregatesOnly();
#endif

BENCHMARK_MAIN();
