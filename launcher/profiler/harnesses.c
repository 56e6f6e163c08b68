/*
 * What perfvm knows of each benchmark harness
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>

#include "profiler/harnesses.h"

#define RUST_CLOCK_FUNCTIONS \
    [HARNESS_START] = { "std::time::Instant::now", \
                        "<std::time::Instant>::now" }, \
    [HARNESS_STOP] = { "std::time::Instant::elapsed", \
                       "<std::time::Instant>::elapsed" }, \
    [HARNESS_CLOCK] = { "std::sys::*Timespec*::now", \
                        "<std::sys::*Timespec>::now", "clock_gettime", \
                        "__clock_gettime" }

const HarnessKind harness_kinds[HARNESS_KINDS] = {
    {
        "google-benchmark", TIMER_OF_THREAD,
        .functions = {
            /* Since version 1.8, the benchmark's name comes first. */
            [HARNESS_ROUND_OF_SECOND] = {
                "benchmark::State::State(long*",
                "benchmark::State::State(unsigned long*",
            },
            [HARNESS_ROUND_OF_THIRD] = { "benchmark::State::State(std::*" },
            [HARNESS_START] = { "benchmark::State::StartKeepRunning()",
                                "benchmark::State::ResumeTiming()" },
            [HARNESS_STOP] = { "benchmark::State::FinishKeepRunning()",
                               "benchmark::State::PauseTiming()" },
        },
        /* The console's format, JSON and CSV */
        .lines[LINE_REPORT] =
            "(?|^(?:\\e\\[[\\d;]*m)*(?<name>\\S.*?)(?:_mean)? +"
            "(?:\\e\\[[\\d;]*m)* *[\\d.e+]+ [num]?s +[\\d.e+]+ [num]?s "
            "|^ *\"run_name\": \"(?<name>.+)\",$"
            "|^\"(?<name>.+?)(?:_mean)?\",\\d+,)",
    },
    {
        "go", TIMER_SHARED,
        .functions = {
            [HARNESS_ROUND] = { "testing.(*B).ResetTimer" },
            [HARNESS_START] = { "testing.(*B).StartTimer" },
            [HARNESS_STOP] = { "testing.(*B).StopTimer" },
        },
        .lines[LINE_REPORT] =
            "^\\x16?(?<name>Benchmark\\S*) *\\t *(?<iterations>\\d+)\\t",
    },
    {
        "criterion", TIMER_INNER_PAIR,
        .functions = {
            [HARNESS_RUNS] = { "criterion::report::*", "<criterion::report::*" },
            [HARNESS_SCOPE] = { "criterion::*Bencher*::iter*",
                                "<criterion::*Bencher*>::iter*" },
            RUST_CLOCK_FUNCTIONS,
        },
        /* It warms up with a single iteration first. */
        .lines[LINE_BEGIN] =
            "^(?|Testing (?<name>.+)|Benchmarking (?<name>.+): "
            "(?:Warming up|Profiling) for .*)$",
    },
    {
        "libtest", TIMER_LAST_PAIR,
        .functions = { RUST_CLOCK_FUNCTIONS },
        .lines = {
            [LINE_RUNS] = "^\\S+: bench(?:mark)?$",
            [LINE_BEGIN] = "^test .+ \\.\\.\\. $",
            [LINE_REPORT] = "^test (?<name>.+) \\.\\.\\. ok$",
        },
    },
    {
        /* Our plugin for pytest writes these lines. */
        "pytest-benchmark", TIMER_SHARED,
        .lines = {
            [LINE_RUNS] = "^perfvm: begin$",
            [LINE_BEGIN] = "^perfvm: begin$",
            [LINE_START] = "^perfvm: start$",
            [LINE_STOP] = "^perfvm: stop$",
            [LINE_REPORT] = "^perfvm: report (?<iterations>\\d+) (?<name>.+)$",
        },
    },
};

/* The test of the first letters spares nearly all names the slow match. */
static bool matches(const char *pattern, const char *name)
{
    return !strncmp(pattern, name, strcspn(pattern, "*")) &&
           g_pattern_match_simple(pattern, name);
}

bool harnesses_find_roles(const char *function, HarnessRoles *roles)
{
    bool has_any = false;

    for (int kind = 0; kind < HARNESS_KINDS; kind++) {
        for (int role = 0; role < HARNESS_ROLES; role++) {
            const char *const *patterns = harness_kinds[kind].functions[role];

            for (int i = 0; i < MAX_ROLE_PATTERNS && patterns[i]; i++) {
                if (matches(patterns[i], function)) {
                    roles->of[kind] |= 1 << role;
                    has_any = true;
                }
            }
        }
    }
    return has_any;
}
