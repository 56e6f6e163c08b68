/*
 * JSON as text, where json-glib needs care
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_JSON_H
#define PERFVM_JSON_H

#include <json-glib/json-glib.h>

/* Sees each list's newest element, and may remove it to save memory. */
typedef void JsonElementFn(JsonArray *list, void *opaque);

/* Changes @text. It may be hostile. */
JsonNode *json_parse_text(char *text, size_t length, JsonElementFn *on_element,
                          void *opaque, GError **error);

/* Takes @object, and ends the text with a newline. */
char *json_format_object(JsonObject *object, gboolean is_pretty);

/* These add a new, empty value, and return it. */
JsonArray *json_add_list(JsonObject *parent, const char *key);
JsonObject *json_add_object(JsonObject *parent, const char *key);
JsonObject *json_append_object(JsonArray *list);

#endif
