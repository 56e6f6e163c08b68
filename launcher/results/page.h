/*
 * Make a self-contained HTML page, by putting JSON into data/page.html
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_PAGE_H
#define PERFVM_PAGE_H

#include <json-glib/json-glib.h>

#include "results/stacks.h"

/* Adds the tree under @root to @object, as its member "graph". */
void page_add_graph(JsonObject *object, const Call *root);

/* Frees @content. */
char *page_make(JsonObject *content, GError **error);

char *page_of_graph(const Call *root, const char *title, GError **error);

#endif
