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
    char *failure;          /* if the run itself failed */
    char *fingerprint;      /* of a repeatable machine that got to the end */
    const char *why_unrepeatable;
    GPtrArray *notes;
    unsigned int cut_files; /* in the shares */
    int fatal_signal;       /* that killed the command */
    int outside_signal;     /* that we were sent */
    bool took_input;
    bool has_lost_bytes;
} Outcome;

void outcome_init(Outcome *outcome);
void outcome_free(Outcome *outcome);

/* The first cause stands: a timeout isn't renamed by the kill that follows. */
void outcome_set(Outcome *outcome, int status, const char *failure);

/* The guest chose these texts, so only what is printable is kept. */
char *outcome_printable(const char *text, size_t length);
void outcome_add_hint(Outcome *outcome, const char *text);
void outcome_add_cut_file(Outcome *outcome, const char *path,
                          const char *reason);

/* Says all that there is to say, and settles the status. */
void outcome_report(Outcome *outcome, const SessionConfig *config,
                    const Channel *channel, const Console *console);

/* Whether the command ran to an end of its own, whatever its status. */
bool outcome_is_whole(const Outcome *outcome);

#endif
