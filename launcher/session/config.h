/*
 * What a session is to run, and in which machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SESSION_CONFIG_H
#define PERFVM_SESSION_CONFIG_H

#include "protocol/queue.h"
#include "vm/config.h"

#define GUEST_PATH \
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* What the guest gets to suit a benchmark harness. Each may be NULL. */
typedef struct Adaptation {
    GStrv command;          /* in place of the user's */
    GStrv variables;        /* after the user's */
    GStrv files;            /* for each file, its path and then its text */
} Adaptation;

/* Each GStrv here may be empty, but is never NULL unless it says so. */
typedef struct SessionConfig {
    VmConfig vm;
    GStrv command;
    char *program;          /* the path to execute for command[0], or NULL */
    GStrv variables;
    GStrv setup;            /* a command to run first, uncounted, or NULL */
    Adaptation adapted;
    char *name;             /* for perfvm ctl, or NULL */
    int control_fd;         /* --control's descriptors, each -1 if not given */
    int ack_fd;
    double timeout;         /* seconds; 0 for none */
    double boot_limit;      /* seconds of CPU time; 0 for none */
    uint32_t seed;
    uint32_t date;          /* a repeatable run's Unix start time, or 0 */
    bool has_own_date;      /* the date was given with --date */
    uint8_t gigahertz;      /* a repeatable CPU's rate; 0 for the usual one */
    Queue *input_copy;      /* gets the first bytes of input, if not NULL */
    bool discards_writes;   /* what is written to a share stays in the guest */
    char *schedule_log;     /* or NULL */
    /* Why a run that was meant to repeat can't, or NULL. */
    const char *why_unrepeatable;
    bool is_shell;
    bool is_stat;
    /* --only needs a JIT's symbol names while the command still runs. */
    bool needs_names_early;
    /* The current directory keeps its host path, even under stat. */
    bool stays_in_place;
    gboolean fail_on_warning;
} SessionConfig;

#endif
