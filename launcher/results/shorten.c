/*
 * Shorten a name to fit its column
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/shorten.h"
#include "results/text.h"

#define DEEPEST_KEPT 3

char *name_cut(const char *name, size_t width)
{
    g_autofree char *shown = text_printable(name);
    size_t left = text_width(shown);
    const char *start = shown;

    if (left <= width) {
        return g_steal_pointer(&shown);
    }
    for (; *start && left >= width; start = g_utf8_next_char(start)) {
        left -= text_width_of(g_utf8_get_char(start));
    }
    return g_strconcat("…", start, NULL);
}

/* Replaces whatever is nested in more than @kept brackets with an ellipsis. */
static char *collapse(const char *name, int kept)
{
    GString *text = g_string_new(NULL);
    int depth = 0;

    for (const char *c = name; *c;) {
        size_t length = 1;
        int step = !!strchr("<([", *c) - !!strchr(">)]", *c);

        if (g_str_has_prefix(c, "operator")) {
            length = strlen("operator");
            length += g_str_has_prefix(c + length, "()") ||
                      g_str_has_prefix(c + length, "[]") ? 2 :
                      strspn(c + length, "<=>-");
        } else if (g_str_has_prefix(c, "->")) {
            length = 2;
        } else if (step > 0 && c[1] == ')') {
            length = 2;
            step = 0;
        }
        depth -= step < 0 && depth;
        if (depth <= kept) {
            g_string_append_len(text, c, length);
        }
        if (step > 0 && depth++ == kept) {
            g_string_append(text, "…");
        }
        c += length;
    }
    return g_string_free(text, false);
}

char *name_shorten(const char *name, size_t width)
{
    g_autofree char *shown = text_printable(name);

    for (int kept = DEEPEST_KEPT; kept >= 0 && text_width(shown) > width;
         kept--) {
        char *shorter = collapse(shown, kept);

        g_free(shown);
        shown = shorter;
    }
    return name_cut(shown, width);
}
