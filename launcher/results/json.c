/*
 * Parse and write JSON, working around the flaws of json-glib
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/json.h"
#include "util/error.h"

/* json-glib recurses without a limit, so the depth is checked beforehand. */
#define MAX_DEPTH 200
#define ESCAPE_LENGTH 6

static bool is_surrogate(const char *escape, const char *digits)
{
    return !g_ascii_strncasecmp(escape, "\\ud", 3) && escape[3] &&
           strchr(digits, g_ascii_tolower(escape[3])) &&
           g_ascii_isxdigit(escape[4]) && g_ascii_isxdigit(escape[5]);
}

/*
 * The first release stored a byte that is not UTF-8 as half of a surrogate
 * pair, which the parser refuses. Returns the escape's length.
 */
static size_t replace_lone_surrogate(char *escape)
{
    if (is_surrogate(escape, "89ab") &&
        is_surrogate(escape + ESCAPE_LENGTH, "cdef")) {
        return 2 * ESCAPE_LENGTH;
    }
    if (is_surrogate(escape, "89abcdef")) {
        memcpy(escape, "\\ufffd", ESCAPE_LENGTH);
    }
    return escape[1] ? 2 : 1;
}

typedef struct Listener {
    JsonElementFn *on_element;
    void *opaque;
} Listener;

static void pass_element(JsonParser *parser, JsonArray *list, int index,
                         Listener *listener)
{
    listener->on_element(list, listener->opaque);
}

JsonNode *json_parse_text(char *text, size_t length, JsonElementFn *on_element,
                          void *opaque, GError **error)
{
    Listener listener = { on_element, opaque };
    g_autoptr(JsonParser) parser = json_parser_new();
    bool in_string = false;
    int depth = 0;

    for (char *c = text; (c = strpbrk(c, in_string ? "\"\\" : "\"'/[]{}"));) {
        in_string ^= *c == '"';
        depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
        /*
         * json-glib also accepts single quotes and comments, which could hide
         * brackets from this count.
         */
        if (depth > MAX_DEPTH || *c == '\'' || *c == '/') {
            error_set(error, "%s at byte %td", depth > MAX_DEPTH ?
                      "it nests too deeply" : "it is not JSON", c - text);
            return NULL;
        }
        c += *c == '\\' ? replace_lone_surrogate(c) : 1;
    }
    g_signal_connect(parser, "array-element", G_CALLBACK(pass_element),
                     &listener);
    if (!json_parser_load_from_data(parser, text, length, error)) {
        return NULL;
    }
    return json_parser_steal_root(parser) ?: json_node_new(JSON_NODE_NULL);
}

char *json_format_object(JsonObject *object, gboolean is_pretty)
{
    g_autoptr(JsonGenerator) generator = json_generator_new();
    g_autoptr(JsonNode) root = json_node_new(JSON_NODE_OBJECT);
    GString *text = g_string_new(NULL);

    json_node_take_object(root, object);
    json_generator_set_root(generator, root);
    json_generator_set_pretty(generator, is_pretty);
    json_generator_set_indent(generator, 1);
    json_generator_to_gstring(generator, text);
    /* json-glib fails to escape this one control character. */
    g_string_replace(text, "\x1f", "\\u001f", 0);
    return g_string_free(g_string_append_c(text, '\n'), false);
}

JsonArray *json_add_list(JsonObject *parent, const char *key)
{
    JsonArray *list = json_array_new();

    json_object_set_array_member(parent, key, list);
    return list;
}

JsonObject *json_add_object(JsonObject *parent, const char *key)
{
    JsonObject *object = json_object_new();

    json_object_set_object_member(parent, key, object);
    return object;
}

JsonObject *json_append_object(JsonArray *list)
{
    JsonObject *object = json_object_new();

    json_array_add_object_element(list, object);
    return object;
}
