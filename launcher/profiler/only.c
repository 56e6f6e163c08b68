/*
 * Which functions --only names
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/only.h"
#include "results/script.h"

/* What a C++ name may leave out. Each is dropped in turn. */
static const char *const optional_parts[] = {
    "\\[abi:[^]]*\\]",
    "\\(anonymous namespace\\)::",
    "(?<!operator)(?<!operator<) ?(<(?:[^<>]++|(?1))*>)",
};

static char **patterns;
static bool *has_matched;

void only_init(char **given)
{
    patterns = given;
    has_matched = g_new0(bool, g_strv_length(patterns) + 1);
}

bool only_is_given(void)
{
    return *patterns;
}

static bool matches(const char *name)
{
    bool any = false;

    for (int i = 0; patterns[i]; i++) {
        if (g_pattern_match_simple(patterns[i], name)) {
            any = has_matched[i] = true;
        }
    }
    return any;
}

static bool matches_in_part(const char *whole)
{
    static GRegex *parts[G_N_ELEMENTS(optional_parts)];
    g_autofree char *name = g_strdup(whole);
    bool any = matches(name);

    for (size_t i = 0; i < G_N_ELEMENTS(parts) && strpbrk(name, "[(<"); i++) {
        char *shorter;

        parts[i] = parts[i] ?: g_regex_new(optional_parts[i], 0, 0, NULL);
        shorter = g_regex_replace_literal(parts[i], name, -1, 0, "", 0, NULL);
        if (shorter) {
            g_free(name);
            name = shorter;
            any |= matches(name);
        }
    }
    return any;
}

bool only_matches_symbol(const Binary *binary, const Symbol *symbol)
{
    bool any = false;

    for (; *patterns && symbol; symbol = symbol->alias) {
        if (symbol->name) {
            any |= matches(result_text(symbol->name)) |
                   matches_in_part(binary_demangle(binary, symbol, true)) |
                   matches_in_part(binary_demangle(binary, symbol, false));
        }
    }
    return any;
}

bool only_matches_jit_name(const char *name)
{
    const char *whole = result_text(name);
    const char *own = script_function(whole, &(Position) { 0 });

    return matches(whole) | (own && matches(own));
}

const char *only_unmatched(void)
{
    for (int i = 0; patterns[i]; i++) {
        if (!has_matched[i]) {
            return patterns[i];
        }
    }
    return NULL;
}

bool only_has_matched(void)
{
    return memchr(has_matched, true, g_strv_length(patterns));
}
