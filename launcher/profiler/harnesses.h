/*
 * What perfvm knows of each benchmark harness
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_HARNESSES_H
#define PERFVM_HARNESSES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* What a function of a harness tells us when it is called */
typedef enum HarnessRole {
    HARNESS_RUNS,       /* that this harness is at work, and no more */
    HARNESS_ROUND,      /* all that was timed so far was only calibration */
    HARNESS_ROUND_OF_SECOND,    /* the same, with the iterations as argument */
    HARNESS_ROUND_OF_THIRD,
    HARNESS_START,      /* the timer runs from its return */
    HARNESS_STOP,       /* the timer stops at its entry */
    HARNESS_CLOCK,      /* either, for a compiler has inlined the two above */
    HARNESS_SCOPE,      /* it runs one iteration, between a pair of reads */
    HARNESS_EXTRA_ROUND,    /* a shorter round will follow each measurement */
    HARNESS_BYSTANDER,  /* its thread wakes by the clock, and is not counted */
    HARNESS_ROLES
} HarnessRole;

typedef enum TimerKind {
    TIMER_OF_THREAD,    /* each thread starts and stops its own */
    TIMER_SHARED,       /* any thread may start or stop the only one */
    /* A scope's last outermost pair of clock reads is around one iteration. */
    TIMER_LAST_PAIR,
    /* Of a scope's four clock reads, the inner two are around one iteration. */
    TIMER_INNER_PAIR,
} TimerKind;

/* What a line of a harness's output tells us */
typedef enum HarnessLine {
    LINE_RUNS,          /* as HARNESS_RUNS */
    LINE_BEGIN,         /* a benchmark begins. The line may be unfinished. */
    LINE_NAME,          /* the name for a report that has none; likewise */
    LINE_START,
    LINE_STOP,
    LINE_REPORT,        /* the last round was the benchmark's measurement */
    HARNESS_LINES
} HarnessLine;

#define MAX_ROLE_PATTERNS 4
#define MAX_DEFAULTS 3

/* In a variable's value, this stands for most of the guest's memory. */
#define MOST_MEMORY "{memory}"

/* How to recognise a harness's command, and have it run few iterations */
typedef struct HarnessRecipe {
    /* Regular expressions that must all match in the executable's symbols */
    const char *symbols[2];
    /* Regular expressions for the command's words, joined by spaces */
    const char *command;        /* it may use the harness */
    const char *other_use;      /* it asks for something but benchmarks */

    const char *dropped_option;
    /* Each of these is added unless it has been given, or added, before. */
    const char *options[MAX_DEFAULTS];
    struct {
        const char *setting;
        const char *symbol;     /* if set, the executable must match this */
    } variables[MAX_DEFAULTS];
    const char *script;         /* for sh, which is to run the command, "$@" */
    bool has_python_plugin;     /* data/pytest-plugin.py */
} HarnessRecipe;

typedef struct HarnessKind {
    const char *name;
    TimerKind timer;
    HarnessRecipe recipe;
    /* Patterns with * for the functions' names, as the profile has them */
    const char *functions[HARNESS_ROLES][MAX_ROLE_PATTERNS];
    /* Regular expressions, which may capture "name" and "iterations" */
    const char *lines[HARNESS_LINES];
    const char *interpreter;    /* how the name of its executable begins */
    const char *needs;          /* to tell a user who has got no benchmark */
} HarnessKind;

#define HARNESS_KINDS 5
extern const HarnessKind harness_kinds[HARNESS_KINDS];

/* For each of harness_kinds, a mask of a function's roles */
typedef struct HarnessRoles {
    uint16_t of[HARNESS_KINDS];
} HarnessRoles;

/* Returns whether the function has any role. */
bool harnesses_find_roles(const char *function, HarnessRoles *roles);

#endif
