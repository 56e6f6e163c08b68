/*
 * Names and numbers, as they are shown
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdbool.h>

#include "results/text.h"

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

/* Linux cuts a thread's name at 15 bytes, even within a character. */
static size_t unfinished_length(const char *bytes, size_t available)
{
    size_t whole = g_utf8_skip[(guchar)*bytes];

    for (size_t length = MIN(whole - 1, available); length > 1; length--) {
        char finished[] = "\x80\x80\x80\x80\x80\x80";

        memcpy(finished, bytes, length);
        if (g_utf8_validate_len(finished, whole, NULL)) {
            return length;
        }
    }
    return 1;
}

char *text_decode(const char *bytes, size_t length)
{
    GString *text = g_string_sized_new(length);
    const char *end = bytes + length, *bad;

    while (!g_utf8_validate_len(bytes, end - bytes, &bad)) {
        g_string_append_len(text, bytes, bad - bytes);
        g_string_append(text, "\uFFFD");
        bytes = bad + unfinished_length(bad, end - bad);
    }
    g_string_append_len(text, bytes, end - bytes);
    return g_string_free(text, false);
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
