/*
 * Read text files, and format names and numbers for display
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "results/text.h"
#include "util/error.h"
#include "util/place.h"

#define MARK "\1"
#define UTF8_BOM "\xef\xbb\xbf"

char *text_of_total(Total total)
{
    GString *text = g_string_new(NULL);

    do {
        if (text->len % 4 == 3) {
            g_string_prepend_c(text, ',');
        }
        g_string_prepend_c(text, '0' + total % 10);
        total /= 10;
    } while (total);
    return g_string_free(text, false);
}

char *text_of_scaled(uint64_t scaled, unsigned scale)
{
    if (scaled % scale && scaled / scale < 1000) {
        return g_strdup_printf("%.2f", (double)scaled / scale);
    }
    return text_of_total(((Total)scaled + scale / 2) / scale);
}

char *text_of_change(int64_t change)
{
    g_autofree char *size = text_of_total(change < 0 ? -(uint64_t)change
                                                     : change);

    return g_strconcat(change < 0 ? "-" : change ? "+" : "", size, NULL);
}

char *text_of_share(int64_t change, uint64_t whole)
{
    return change && whole ? g_strdup_printf("%+.3f%%", 100.0 * change / whole)
                           : g_strdup(change ? "new" : "0%");
}

/* Returns 0 or a negative errno: -EFBIG if the file has over @limit bytes. */
static int read_up_to(FILE *file, size_t limit, GString *text)
{
    char piece[1 << 16];
    struct stat status;
    size_t length;

    if (fstat(fileno(file), &status)) {
        return -errno;
    }
    while ((length = fread(piece, 1, sizeof(piece), file))) {
        g_string_append_len(text, piece, length);
        if (MAX(text->len, status.st_size) > limit) {
            return -EFBIG;
        }
    }
    return ferror(file) ? -errno : 0;
}

GString *text_read_file(const char *path, size_t max_mib, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FILE *file;
    int failure;

    if (!place_check(path, error)) {
        return NULL;
    }
    file = fopen(path, "re");
    if (file) {
        failure = read_up_to(file, max_mib << 20, text);
        fclose(file);
    } else {
        failure = -errno;
    }
    if (failure == -EFBIG) {
        error_set(error, "cannot read %s: it has over %zu MiB", path, max_mib);
    } else if (failure) {
        error_set(error, "cannot read %s: %s", path, g_strerror(-failure));
    } else if (!g_utf8_validate(text->str, -1, NULL)) {
        error_set(error, "%s is not text in UTF-8", path);
    } else {
        if (g_str_has_prefix(text->str, UTF8_BOM)) {
            g_string_erase(text, 0, strlen(UTF8_BOM));
        }
        return g_steal_pointer(&text);
    }
    return NULL;
}

static bool is_printable(gunichar c)
{
    return c == ' ' || (g_unichar_isgraph(c) && !g_unichar_isspace(c) &&
                        g_unichar_type(c) != G_UNICODE_PRIVATE_USE);
}

char *text_printable(const char *text)
{
    GString *shown = g_string_new(NULL);

    while (*text) {
        gunichar c = g_utf8_get_char_validated(text, -1);
        bool is_valid = g_unichar_validate(c);

        g_string_append_unichar(shown, is_valid && is_printable(c) ? c : '?');
        text = is_valid ? g_utf8_next_char(text) : text + 1;
    }
    return g_string_free(shown, false);
}

char *text_quoted(const char *text)
{
    static const char specials[] = "\t\n\r\\", letters[] = "tnr\\";
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
    GString *shown = g_string_append_c(g_string_new(NULL), quote);

    while (*text) {
        gunichar c = g_utf8_get_char_validated(text, -1);
        bool is_valid = g_unichar_validate(c);
        const char *special = strchr(specials, *text);

        if (special || *text == quote) {
            g_string_append_printf(shown, "\\%c", special ?
                                   letters[special - specials] : quote);
        } else if (is_valid && is_printable(c)) {
            g_string_append_unichar(shown, c);
        } else {
            c = is_valid ? c : (guchar)*text;
            g_string_append_printf(shown, c <= 0xff ? "\\x%02x" :
                                   c <= 0xffff ? "\\u%04x" : "\\U%08x", c);
        }
        text = is_valid ? g_utf8_next_char(text) : text + 1;
    }
    return g_string_free(g_string_append_c(shown, quote), false);
}

char *text_marked(const char *words)
{
    g_autofree char *shown = text_printable(words);

    return *shown ? g_strconcat(MARK, shown, MARK, NULL) : g_strdup("");
}

void text_add_plain(GString *out, const char *marked)
{
    for (; *marked; marked++) {
        g_string_append_len(out, marked, *marked != *MARK);
    }
}

/*
 * Adds @words as a Markdown code span, within which nothing is markup, a link
 * or a mention. In a table's cell, a | must still be escaped.
 */
static void add_code(GString *out, const char *words, bool in_cell)
{
    g_autofree char *fence = NULL;
    size_t longest = 0, backslashes = 0;

    for (const char *c = words; (c = strchr(c, '`')); c += strspn(c, "`")) {
        longest = MAX(longest, strspn(c, "`"));
    }
    fence = g_strnfill(longest + 1, '`');
    g_string_append_printf(out, "%s%s", fence, longest ? " " : "");
    for (const char *c = words; *c; c++) {
        for (size_t i = 0; in_cell && *c == '|' && i <= backslashes; i++) {
            g_string_append_c(out, '\\');
        }
        backslashes = *c == '\\' ? backslashes + 1 : 0;
        g_string_append_c(out, *c);
    }
    g_string_append_printf(out, "%s%s", longest ? " " : "", fence);
}

void text_add_markdown(GString *out, const char *marked, bool in_cell)
{
    g_auto(GStrv) pieces = g_strsplit(marked, MARK, 0);

    for (int i = 0; pieces[i]; i++) {
        if (i % 2) {
            add_code(out, pieces[i], in_cell);
        } else {
            g_string_append(out, pieces[i]);
        }
    }
}

size_t text_width_of(gunichar c)
{
    return c == *MARK || g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

size_t text_width(const char *text)
{
    size_t width = 0;

    for (; *text; text = g_utf8_next_char(text)) {
        width += text_width_of(g_utf8_get_char(text));
    }
    return width;
}
