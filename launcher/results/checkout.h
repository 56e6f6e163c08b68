/*
 * Find the user's checkout, and tell the user's code from installed code
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CHECKOUT_H
#define PERFVM_CHECKOUT_H

#include "results/result.h"

typedef struct Checkout {
    char *top;          /* the git checkout's root, or else @here */
    char *here;         /* the current directory */
    bool is_git;
    GPtrArray *visible; /* the host's directories that the guest can read */
} Checkout;

Checkout checkout_find(void);

/* The commit of HEAD, or NULL. Call this before a guest can change it. */
const char *checkout_commit(const Checkout *checkout);

/* Interns @path, as ./PATH from the top if it lies in the checkout. */
const char *checkout_name(const Checkout *checkout, const char *path);

/*
 * Whether a source file, or a binary, is the user's and not an installed one.
 * @name comes from checkout_name().
 */
bool checkout_owns_source(const char *name);
bool checkout_owns_file(const char *name);

/* Whether a path that the guest has chosen leads to a file that it can read */
bool checkout_guest_can_read(const Checkout *checkout, const char *path);

/*
 * Records git's blob ID of each source in the checkout that the result names.
 */
void checkout_identify_sources(const Checkout *checkout, Result *result);

/* The lines that @name had when @benchmark was measured, or NULL. */
GStrv checkout_read_source(const Checkout *checkout, const Benchmark *benchmark,
                           const char *name);

#endif
