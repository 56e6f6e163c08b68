/*
 * Draw a flame graph as an SVG with no script
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <zlib.h>

#include "results/stacks.h"

/* In pixels */
#define WIDTH 1200
#define MARGIN 10
#define HEADING 52
#define ROW 18
#define FONT_SIZE 12
#define PADDING 3
#define CHARACTER_WIDTH 7.3
#define NARROWEST 0.2

typedef struct Box {
    const Call *call;
    size_t row;     /* commands are in row 1 */
    Total start;
} Box;

/*
 * Returns a Box for each call that is wide enough to see. It iterates, as a
 * stack can be too deep for recursion.
 */
static GArray *lay_out(const Call *event, double scale, size_t *rows)
{
    GArray *boxes = g_array_new(false, false, sizeof(Box));
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Box));
    Box box = { event };

    *rows = 1;
    g_array_append_val(pending, box);
    while (pending->len) {
        box = g_array_index(pending, Box, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        box.row++;
        for (GTreeNode *node = g_tree_node_first(box.call->callees); node;
             node = g_tree_node_next(node)) {
            box.call = g_tree_node_value(node);
            if (box.call->weight * scale >= NARROWEST) {
                g_array_append_val(boxes, box);
                g_array_append_val(pending, box);
                *rows = MAX(*rows, box.row);
            }
            box.start += box.call->weight;
        }
    }
    return boxes;
}

/* Appends the first @limit characters, escaped so they can't be markup. */
static void add_text(GString *svg, const char *text, size_t limit)
{
    g_autofree char *shown = text_printable(text);

    for (char *c = shown; *c && limit--; c = g_utf8_next_char(c)) {
        const char *entity = *c == '&' ? "&amp;" : *c == '<' ? "&lt;" :
                             *c == '>' ? "&gt;" : NULL;

        if (entity) {
            g_string_append(svg, entity);
        } else {
            g_string_append_unichar(svg, g_utf8_get_char(c));
        }
    }
}

/* A function keeps its shade from one graph to the next. */
static void add_colour(GString *svg, const Call *call)
{
    static const struct {
        int hue, saturation;
    } colours[] = {
        [CALL_COMMAND] = { 120, 45 },
        [CALL_KERNEL] = { 205, 80 },
        [CALL_USER] = { 28, 80 },
    };
    unsigned shade = crc32_z(0, (Bytef *)call->name, strlen(call->name));

    g_string_append_printf(svg, "hsl(%u,%d%%,%u%%)",
                           colours[call->kind].hue + shade % 21 - 10,
                           colours[call->kind].saturation, 68 + shade % 13);
}

static void add_label(GString *svg, const char *name, double x, size_t y,
                      double width)
{
    long room = (width - 2 * PADDING) / CHARACTER_WIDTH;
    bool fits = g_utf8_strlen(name, -1) <= room;

    if (*name && (fits || room > 2)) {
        g_string_append_printf(svg, "<text x=\"%.1f\" y=\"%zu.0\">",
                               x + PADDING, y + FONT_SIZE + 1);
        add_text(svg, name, fits ? room : room - 1);
        g_string_append(svg, fits ? "</text>" : "…</text>");
    }
}

static void add_box(GString *svg, const Box *box, size_t rows, Total whole,
                    double scale)
{
    const Call *call = box->call;
    g_autofree char *weight = text_of_total(call->weight);
    double x = MARGIN + box->start * scale, width = call->weight * scale;
    size_t y = HEADING + (rows - box->row) * ROW;

    g_string_append(svg, "<g><title>");
    add_text(svg, call->name, G_MAXSIZE);
    g_string_append_printf(svg, " (%s, %.2f%%)</title>"
                           "<rect x=\"%.1f\" y=\"%zu\" fill=\"",
                           weight, 100.0 * call->weight / whole, x, y);
    add_colour(svg, call);
    g_string_append_printf(svg, "\" width=\"%.1f\" height=\"%d\" />",
                           MAX(width - 0.5, NARROWEST), ROW - 1);
    add_label(svg, call->name, x, y, width);
    g_string_append(svg, "</g>");
}

char *flames_draw(const Call *event, const char *title)
{
    GString *svg = g_string_new(NULL);
    double scale = (double)(WIDTH - 2 * MARGIN) / event->weight;
    size_t rows;
    g_autoptr(GArray) boxes = lay_out(event, scale, &rows);
    g_autofree char *weight = text_of_total(event->weight);
    size_t height = HEADING + rows * ROW + MARGIN;

    g_string_append_printf(svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
        "viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"%d\">"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"white\" />"
        "<text style=\"font-size:17px\" x=\"%d.0\" y=\"22.0\">",
        WIDTH, height, WIDTH, height, FONT_SIZE, MARGIN);
    add_text(svg, title, G_MAXSIZE);
    g_string_append_printf(svg,
        "</text><text fill=\"#555\" x=\"%d.0\" y=\"40.0\">%s ", MARGIN, weight);
    add_text(svg, event->name, G_MAXSIZE);
    g_string_append(svg, ". Callers are below; the kernel is blue.</text>");
    for (size_t i = 0; i < boxes->len; i++) {
        add_box(svg, &g_array_index(boxes, Box, i), rows, event->weight, scale);
    }
    g_string_append(svg, "</svg>\n");
    return g_string_free(svg, false);
}
