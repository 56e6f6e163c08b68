/*
 * What a session is to run, and in which machine
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_SESSION_CONFIG_H
#define PERFVM_SESSION_CONFIG_H

#include "vm/config.h"

/* Lists end with NULL, and are never NULL themselves. */
typedef struct SessionConfig {
    VmConfig vm;
    GStrv command;
    GStrv variables;
    char *name;             /* for perfvm ctl, or NULL */
    int control_fd;         /* each of these three is -1 if there is none */
    int ack_fd;
    int findings_fd;        /* the file that the guest fills for perfvm stat */
    double timeout;         /* seconds; 0 for none */
    double boot_limit;      /* seconds of CPU time; 0 for none */
    uint32_t seed;
    char *schedule_log;     /* or NULL */
    const char *why_unrepeatable;   /* NULL unless it was meant to repeat */
    bool is_shell;
    bool is_stat;
    gboolean fail_on_warning;
} SessionConfig;

#endif
