/*
 * Parse and write JSON, working around the flaws of json-glib
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_JSON_H
#define PERFVM_JSON_H

#include <json-glib/json-glib.h>

/* Is called as a list gains an element, and may remove that to save memory. */
typedef void JsonElementFn(JsonArray *list, void *opaque);

/* @text need not be trusted. It is modified in place. */
JsonNode *json_parse_text(char *text, size_t length, JsonElementFn *on_element,
                          void *opaque, GError **error);

/* Frees @object. The text ends with a newline. */
char *json_format_object(JsonObject *object, gboolean is_pretty);

/* These add a new, empty value, and return it. */
JsonArray *json_add_list(JsonObject *parent, const char *key);
JsonObject *json_add_object(JsonObject *parent, const char *key);
JsonObject *json_append_object(JsonArray *list);

#endif
