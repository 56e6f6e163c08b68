/*
 * The user's checkout, and what is the user's own code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CHECKOUT_H
#define PERFVM_CHECKOUT_H

#include "results/result.h"

typedef struct Checkout {
    char *top;          /* of the git checkout, or else the current directory */
    char *here;
    bool is_git;
    GPtrArray *visible; /* the host's directories that the guest can read */
} Checkout;

Checkout checkout_find(void);

/* Or NULL. Call it before any guest can change the checkout. */
const char *checkout_commit(const Checkout *checkout);

/* Interns @path, as ./PATH from the top if it lies in the checkout. */
const char *checkout_name(const Checkout *checkout, const char *path);

/* These take such a name. The first is for a source, the other for code. */
bool checkout_owns_source(const char *name);
bool checkout_owns_file(const char *name);

/* Whether a path that the guest has chosen leads to a file that it can read */
bool checkout_shows(const Checkout *checkout, const char *path);

/* Notes what each source of the checkout holds now, as git would name it. */
void checkout_identify_sources(const Checkout *checkout, Result *result);

/* The lines that @name had when @benchmark was measured, or NULL. */
GStrv checkout_read_source(const Checkout *checkout, const Benchmark *benchmark,
                           const char *name);

#endif
