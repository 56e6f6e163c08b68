/*
 * How a run has ended, and what the user is told of it
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_OUTCOME_H
#define PERFVM_OUTCOME_H

#include "protocol/channel.h"
#include "session/config.h"
#include "vm/console.h"

typedef struct Outcome {
    int status;             /* -1 until it is known */
    char *failure;          /* why the run itself failed, or NULL */
    char *fingerprint;      /* set if a repeatable machine ran to the end */
    const char *why_unrepeatable;
    GPtrArray *notes;
    unsigned int cut_files; /* shared files that lost data written to them */
    int fatal_signal;       /* the signal that killed the command, or 0 */
    int outside_signal;     /* the signal that the launcher received, or 0 */
    bool is_deadlock;
    bool took_input;
    bool has_lost_bytes;
} Outcome;

void outcome_init(Outcome *outcome);
void outcome_free(Outcome *outcome);

/*
 * Only the first call has an effect, so that a timeout is not reported as the
 * kill that follows it.
 */
void outcome_set(Outcome *outcome, int status, const char *failure);

/* Returns a copy of text from the guest, with ? for unprintable characters. */
char *outcome_printable(const char *text, size_t length);
void outcome_add_hint(Outcome *outcome, const char *text);
void outcome_add_cut_file(Outcome *outcome, const char *path,
                          const char *reason);

/* Prints the run's messages on standard error, and sets the final status. */
void outcome_report(Outcome *outcome, const SessionConfig *config,
                    const Channel *channel, const Console *console);

/* Whether the command exited by itself, with any status, and lost no data. */
bool outcome_is_whole(const Outcome *outcome);

#endif
