/*
 * The engine's totals, from the reply to query-pmu
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/* json-glib holds integers as signed, but all in this reply are unsigned. */

#include <inttypes.h>

#include "results/table.h"
#include "results/text.h"
#include "results/totals.h"

static void add_row(Table *table, JsonObject *cpu, JsonObject *level)
{
    static const char *const keys[] = {
        "cycles", "instructions", "branches", "taken-branches",
    };

    table_add_row(table, NULL);
    table_add_cell(table, g_strdup_printf(
        "%" PRId64, json_object_get_int_member(cpu, "cpu-index")));
    table_add_cell(table, text_printable(
        json_object_get_string_member(level, "level")));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        uint64_t total = json_object_get_int_member(level, keys[i]);

        table_add_cell(table, text_of_total(total));
    }
}

char *totals_as_text(JsonNode *cpus)
{
    g_autoptr(GPtrArray) table = table_new();
    JsonArray *list = json_node_get_array(cpus);
    GString *text = g_string_new(NULL);

    table_add_row(table, "CPU", "Level", "Cycles", "Instructions", "Branches",
                  "Taken-branches", NULL);
    for (int i = 0; i < json_array_get_length(list); i++) {
        JsonObject *cpu = json_array_get_object_element(list, i);
        JsonArray *levels = json_object_get_array_member(cpu, "totals");

        for (int j = 0; j < json_array_get_length(levels); j++) {
            add_row(table, cpu, json_array_get_object_element(levels, j));
        }
    }
    table_write_text(text, table, "llrrrr");
    return g_string_free(text, false);
}

/* Writes JSON with QEMU's spacing. The reply's keys need no escapes. */
static void add_json(GString *text, JsonNode *node)
{
    if (JSON_NODE_HOLDS_OBJECT(node)) {
        JsonObject *object = json_node_get_object(node);
        g_autoptr(GList) keys = json_object_get_members(object);

        g_string_append_c(text, '{');
        for (GList *key = keys; key; key = key->next) {
            g_string_append_printf(text, "%s\"%s\": ", key->prev ? ", " : "",
                                   (char *)key->data);
            add_json(text, json_object_get_member(object, key->data));
        }
        g_string_append_c(text, '}');
    } else if (JSON_NODE_HOLDS_ARRAY(node)) {
        JsonArray *array = json_node_get_array(node);

        g_string_append_c(text, '[');
        for (int i = 0; i < json_array_get_length(array); i++) {
            g_string_append(text, i ? ", " : "");
            add_json(text, json_array_get_element(array, i));
        }
        g_string_append_c(text, ']');
    } else if (json_node_get_value_type(node) == G_TYPE_INT64) {
        g_string_append_printf(text, "%" PRIu64, json_node_get_int(node));
    } else {
        g_autofree char *value = json_to_string(node, false);

        g_string_append(text, value);
    }
}

char *totals_as_json(JsonNode *cpus, gint64 time)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "{\"version\": 1, \"time\": %.3f", time / 1e6);
    for (int i = 0; i < 2 && g_str_has_suffix(text->str, "0"); i++) {
        g_string_truncate(text, text->len - 1);
    }
    g_string_append(text, ", \"cpus\": ");
    add_json(text, cpus);
    return g_string_free(g_string_append(text, "}\n"), false);
}
