/*
 * The table of commands: function, name, arguments and summary
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

COMMAND(run, "run", "[OPTION...] -- COMMAND...", "Run a command in a guest")
COMMAND(run, "shell", "[OPTION...]", "Open a shell in a guest")
COMMAND(stat, "stat", "[OPTION...] -- COMMAND...",
        "Count a command, repeatably")
COMMAND(compare, "compare", "BASE NEW", "Compare two results of stat")
COMMAND(compare_change, "compare-change", "TARGET SUITE DIR",
        "Measure and compare a git checkout")
COMMAND(export, "export", "RESULT", "Convert a result for other viewers")
COMMAND(report, "report", "", "Show perf.data as text")
COMMAND(flamegraph, "flamegraph", "", "Draw perf.data or a result")
COMMAND(ctl, "ctl", "[NAME ACTION...]", "Control a run by its --name")
COMMAND(tools, "selftest", "", "Run perf's and Linux's tests")
COMMAND(tools, "doctor", "", "Check the set-up")
COMMAND(tools, "clean", "", "Empty the cache")

#undef COMMAND
