/*
 * The samples that "perf script" prints, folded into a tree for each event
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_STACKS_H
#define PERFVM_STACKS_H

#include <stdio.h>

#include "results/text.h"

/* What perf script must be given as --fields. */
#define STACKS_FIELDS "comm,tid,period,event,ip,sym,dso"

typedef enum CallKind {
    CALL_EVENT,     /* a root; its callees are commands */
    CALL_COMMAND,
    CALL_KERNEL,
    CALL_USER,
} CallKind;

/* A function, as reached through one chain of callers. */
typedef struct Call {
    char *name;     /* UTF-8, but not always printable */
    CallKind kind;
    Total weight;   /* the periods of its samples, and of its callees' */
    Total base_weight;  /* in a comparison, the weight on the base side */
    struct Call *caller;
    GTree *callees; /* keys and values are Calls, by name and then kind */
} Call;

typedef struct Stacks {
    GPtrArray *events;  /* the roots, in the order of their first samples */
    GTree *roots;
    GPtrArray *calls;   /* owns every Call, so that freeing never recurses */
    size_t unread;      /* lines that were no part of a sample */
} Stacks;

Stacks *stacks_new(void);

/* Finds a callee of @caller, or a root if that is NULL, or else adds it. */
Call *stacks_add(Stacks *stacks, Call *caller, const char *name, CallKind kind);

/* Reads the output of perf script up to the end of the file. */
Stacks *stacks_read(FILE *script, GError **error);

void stacks_free(Stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stacks, stacks_free)

/* flames.c */

/* Returns an SVG with no script. @event is a root whose weight is not 0. */
char *flames_draw(const Call *event, const char *title);

#endif
