/*
 * What a session is to run, and in which machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SESSION_CONFIG_H
#define PERFVM_SESSION_CONFIG_H

#include "vm/config.h"

#define GUEST_PATH \
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Lists end with NULL, and are never NULL themselves. */
typedef struct SessionConfig {
    VmConfig vm;
    GStrv command;
    char *program;          /* runs in place of its first word, or NULL */
    GStrv variables;
    char *name;             /* for perfvm ctl, or NULL */
    int control_fd;         /* each of these two is -1 if there is none */
    int ack_fd;
    double timeout;         /* seconds; 0 for none */
    double boot_limit;      /* seconds of CPU time; 0 for none */
    uint32_t seed;
    uint32_t date;          /* a repeatable run's first second, or 0 */
    bool has_own_date;      /* the user has chosen that */
    char *schedule_log;     /* or NULL */
    const char *why_unrepeatable;   /* NULL unless it was meant to repeat */
    bool is_shell;
    bool is_stat;
    bool needs_names_early; /* a JIT's, as the command runs */
    bool stays_in_place;    /* the directory keeps its path, even for stat */
    gboolean fail_on_warning;
} SessionConfig;

#endif
