/*
 * Estimate how much a count varies between runs with different schedules
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <math.h>

#include "results/spread.h"
#include "results/text.h"

/* Student's t for a one-sided p of 0.001, at 1 to 10 degrees of freedom */
static const double critical_t[] = {
    318.3, 22.33, 10.21, 7.173, 5.893, 5.208, 4.785, 4.501, 4.297, 4.144,
};

unsigned spread_scale(const Benchmark *benchmark)
{
    return benchmark_first_run(benchmark)->iterations ? ITERATION_SCALE : 1;
}

static uint64_t scaled_count(const Measurement *run, const char *event,
                             unsigned scale)
{
    const Count *count = measurement_find(run, event);
    Total scaled = (Total)count->value * scale;

    if (run->iterations && count->total != count->value) {
        scaled = ((Total)count->total * scale + run->iterations / 2) /
                 run->iterations;
    }
    return MIN(scaled, INT64_MAX);
}

Spread spread_of(const Benchmark *benchmark, const char *event, unsigned scale)
{
    Spread spread = { benchmark->runs->len, scale };
    Total sum = 0;

    for (size_t i = 0; i < spread.runs; i++) {
        sum += scaled_count(benchmark->runs->pdata[i], event, scale);
    }
    spread.mean = (sum + spread.runs / 2) / spread.runs;
    for (size_t i = 0; i < spread.runs; i++) {
        double distance = (long double)sum / spread.runs -
            scaled_count(benchmark->runs->pdata[i], event, scale);

        spread.squares += distance * distance;
    }
    return spread;
}

char *spread_as_text(Spread spread)
{
    return spread.runs < 2 ? g_strdup("") : g_strdup_printf(
        "%.3f%%", 100 * sqrt(spread.squares / (spread.runs - 1)) /
                  MAX(spread.mean, 1));
}

uint64_t spread_noise(Spread base, Spread new)
{
    size_t freedom = base.runs + new.runs - 2;
    double t;

    if (!freedom) {
        return 0;
    }
    /* Beyond the table, this is within 1% of t. */
    t = freedom <= G_N_ELEMENTS(critical_t) ? critical_t[freedom - 1]
                                            : 3.09 + 8.2 / (freedom - 2.2);
    return fmin(0x1p62, ceil(t * sqrt((base.squares + new.squares) / freedom *
                                      (1.0 / base.runs + 1.0 / new.runs))));
}
