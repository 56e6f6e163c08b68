/*
 * Make a self-contained HTML page, by putting JSON into data/page.html
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/json.h"
#include "results/page.h"
#include "util/paths.h"

/* A frame with less than one in this many of the total is left out. */
#define SMALLEST_SHARE 100000
#define PLACEHOLDER "CONTENT"

typedef struct Pending {
    const Call *call;
    int parent;
} Pending;

/* A name is written once. Later frames give the index of its first frame. */
static void add_name(JsonArray *frame, GHashTable *places, char *name,
                     size_t place)
{
    g_autofree char *shown = NULL;
    void *first;

    if (g_hash_table_lookup_extended(places, name, NULL, &first)) {
        json_array_add_int_element(frame, GPOINTER_TO_SIZE(first));
    } else {
        shown = text_printable(name);
        json_array_add_string_element(frame, shown);
        g_hash_table_insert(places, name, GSIZE_TO_POINTER(place));
    }
}

/* Each frame is [parent, name, weight, base weight, is in the kernel]. */
void page_add_graph(JsonObject *object, const Call *root)
{
    JsonArray *frames = json_add_list(object, "graph");
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(Pending));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    Pending next = { root, -1 };

    g_array_append_val(queue, next);
    for (size_t i = 0; i < queue->len; i++) {
        Pending each = g_array_index(queue, Pending, i);
        JsonArray *frame = json_array_new();

        json_array_add_int_element(frame, each.parent);
        add_name(frame, places, each.call->name, i);
        json_array_add_double_element(frame, each.call->weight);
        json_array_add_double_element(frame, each.call->base_weight);
        json_array_add_int_element(frame, each.call->kind == CALL_KERNEL);
        json_array_add_array_element(frames, frame);
        for (GTreeNode *node = g_tree_node_first(each.call->callees); node;
             node = g_tree_node_next(node)) {
            next = (Pending) { g_tree_node_value(node), i };
            if (next.call->weight > root->weight / SMALLEST_SHARE) {
                g_array_append_val(queue, next);
            }
        }
    }
}

char *page_make(JsonObject *content, GError **error)
{
    g_autofree char *json = json_format_object(content, false);
    g_autofree char *path = data_path("data/page.html");
    g_autofree char *template = NULL;
    g_auto(GStrv) halves = NULL, pieces = g_strsplit(json, "<", 0);
    /* Escape '<', so that no name can close the script element. */
    g_autofree char *safe = g_strjoinv("\\u003c", pieces);

    if (!g_file_get_contents(path, &template, NULL, error)) {
        return NULL;
    }
    halves = g_strsplit(template, PLACEHOLDER, 2);
    return g_strjoinv(safe, halves);
}

char *page_of_graph(const Call *root, const char *title, GError **error)
{
    JsonObject *content = json_object_new();
    g_autofree char *shown = text_printable(title);

    json_object_set_string_member(content, "title", shown);
    page_add_graph(content, root);
    return page_make(content, error);
}
