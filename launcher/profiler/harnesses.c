/*
 * What perfvm knows of each benchmark harness
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <string.h>

#include "profiler/harnesses.h"

#define RUST_START "std::time::Instant::now", "<std::time::Instant>::now"
#define RUST_STOP "std::time::Instant::elapsed", "<std::time::Instant>::elapsed"
#define RUST_CLOCK "std::sys::*Timespec*::now", "<std::sys::*Timespec>::now", \
                   "clock_gettime", "__clock_gettime"

const HarnessKind harness_kinds[HARNESS_KINDS] = {
    {
        "google-benchmark", TIMER_OF_THREAD,
        .recipe = {
            .symbols = { "_ZN9benchmark5State16StartKeepRunningEv" },
            /* Since 1.8, a time needs a unit, and names are C++ strings. */
            .variables = {
                { "BENCHMARK_MIN_TIME=0.01s",
                  "_ZN9benchmark(8internal)?9BenchmarkC[12]E(?!PKc|RKS)" },
                { "BENCHMARK_MIN_TIME=0.01" },
            },
        },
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
            [HARNESS_EXTRA_ROUND] = { "benchmark::RegisterMemoryManager(*",
                                      "benchmark::RegisterProfilerManager(*" },
        },
        /*
         * The console's format, JSON and CSV. A mean has the number of
         * repetitions in place of the iterations.
         */
        .lines = {
            [LINE_NAME] = "^ *\"name\": \"(?<name>.+)\",$",
            [LINE_REPORT] =
                "(?(DEFINE)(?<colour>(?:\\e\\[[\\d;]*m)*)"
                "(?<times>(?: (?&colour) *[\\d.e+]+ [num]?s){2} +(?&colour) *))"
                "^(?|(?&colour)(?<name>\\S.*?)"
                "(?:_mean *(?&times)| *(?&times)(?<iterations>\\d+))"
                "|\"(?<name>.+?)(?:_mean\",\\d|\",(?<iterations>\\d+),)"
                "| *\"name\": \"(?<name>.+)_mean\",$"
                "| *\"iterations\": (?<name>)(?<iterations>\\d+),$)",
        },
        .needs = "its symbols, and one of its own reporters",
    },
    {
        "go", TIMER_SHARED,
        .recipe = {
            .symbols = { "testing\\.\\(\\*M\\)\\.Run\\0",
                         "(?<!\\0testing)\\.Benchmark(?![a-z])\\w*\\0" },
            .other_use = "^(?!.*-test\\.bench[= ]).*-test\\.(run|list|fuzz)",
            .options = { "-test.bench=.", "-test.run=^$",
                         "-test.benchtime=10ms" },
            /* One collection more or less would outweigh a real change. */
            .variables = { { "GOGC=off" }, { "GOMEMLIMIT=" MOST_MEMORY } },
        },
        .functions = {
            [HARNESS_ROUND] = { "testing.(*B).ResetTimer" },
            [HARNESS_START] = { "testing.(*B).StartTimer" },
            [HARNESS_STOP] = { "testing.(*B).StopTimer" },
            [HARNESS_BYSTANDER] = { "runtime.sysmon" },
        },
        /* What a benchmark prints comes between its name and its figures. */
        .lines = {
            [LINE_NAME] = "^\\x16?(?<name>Benchmark\\S*) *\\t",
            [LINE_REPORT] = "(?<iterations>\\d+)\\t *[\\d.]+ \\S+/(op|s)\\b",
        },
        .needs = "a -test.bench that matches one",
    },
    {
        "criterion", TIMER_INNER_PAIR,
        .recipe = {
            .symbols = { "9criterion(7bencher|\\d+Bencher)" },
            /* Without this, it runs each benchmark once, as a test. */
            .dropped_option = "--bench",
        },
        .functions = {
            [HARNESS_RUNS] = { "criterion::report::*",
                               "<criterion::report::*" },
            [HARNESS_SCOPE] = { "criterion::*Bencher*::iter*",
                                "<criterion::*Bencher*>::iter*" },
            [HARNESS_START] = {
                RUST_START, "<criterion::measurement::WallTime as *>::start"
            },
            [HARNESS_STOP] = {
                RUST_STOP, "<criterion::measurement::WallTime as *>::end"
            },
            [HARNESS_CLOCK] = { RUST_CLOCK },
        },
        /* It warms up with a single iteration first. */
        .lines[LINE_BEGIN] =
            "^(?|Testing (?<name>.+)|Benchmarking (?<name>.+): "
            "(?:Warming up|Profiling) for .*)$",
        .needs = "its symbols, and its usual output",
    },
    {
        "libtest", TIMER_LAST_PAIR,
        .recipe = {
            /* The linker keeps this only if there is a benchmark. */
            .symbols = { "4test5stats9winsorize" },
            /* It then runs each once, as a test, so choose them by name. */
            .dropped_option = "--bench",
            .variables = { { "RUST_TEST_THREADS=1" } },
            .script =
                "set -f; names= exact=--exact\n"
                "for word in $(\"$@\" --list); do\n"
                "    case $word in\n"
                "    bench | benchmark) names=\"$names ${last%:}\" ;;\n"
                "    test) names=\"$names --skip ${last%:}\" ;;\n"
                "    esac\n"
                "    last=$word\n"
                "done\n"
                "for word; do [ \"$word\" != --exact ] || exact=; done\n"
                "exec \"$@\" $exact no:name $names",
        },
        .functions = {
            [HARNESS_RUNS] = { "test::stats::winsorize" },
            [HARNESS_SCOPE] = { "test::__rust_begin_short_backtrace*",
                                "test::types::__rust_begin_short_backtrace*" },
            [HARNESS_START] = { RUST_START },
            [HARNESS_STOP] = { RUST_STOP },
            [HARNESS_CLOCK] = { RUST_CLOCK },
        },
        .lines = {
            [LINE_RUNS] = "^running \\d+ tests?$",
            [LINE_BEGIN] = "^test (?<name>\\S+) +\\.\\.\\. $",
        },
        .needs = "its executable as the command, and its usual format",
    },
    {
        "pytest-benchmark", TIMER_SHARED,
        .recipe = {
            .command = "(^|[ /]|-m)py\\.?test(-3)?( |$)",
            /* From version 3.12, Python then names the script's functions. */
            .variables = { { "PYTHONPERFSUPPORT=1" } },
            .has_python_plugin = true,
        },
        /* Our plugin writes these. Without it, only the last table shows. */
        .lines = {
            [LINE_RUNS] = "^perfvm: begin$|^\\rComputing stats \\.\\.\\.|"
                          "^-+ benchmark.*: \\d+ tests -+$",
            [LINE_BEGIN] = "^perfvm: begin$",
            [LINE_START] = "^perfvm: start$",
            [LINE_STOP] = "^perfvm: stop$",
            [LINE_REPORT] = "^perfvm: report (?<iterations>\\d+) (?<name>.+)$",
        },
        .interpreter = "python",
        .needs = "its plugin (give --harness pytest-benchmark, and set "
                 "PYTHONPATH only with --env)",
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
