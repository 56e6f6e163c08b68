/*
 * One HTML page that needs nothing else. data/page.html draws it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PAGE_H
#define PERFVM_PAGE_H

#include <json-glib/json-glib.h>

#include "results/stacks.h"

/* Sets the key "graph". */
void page_add_graph(JsonObject *object, const Call *root);

/* Takes @content. */
char *page_make(JsonObject *content, GError **error);

char *page_of_graph(const Call *root, const char *title, GError **error);

#endif
