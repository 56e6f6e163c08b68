/*
 * Match functions against the patterns of --only
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/only.h"
#include "results/script.h"

/*
 * A pattern may omit these parts of a C++ name: ABI tags, anonymous namespaces
 * and template arguments. They are removed in this order.
 */
static const char *const optional_parts[] = {
    "\\[abi:[^]]*\\]",
    "\\(anonymous namespace\\)::",
    "(?<!operator)(?<!operator<) ?(<(?:[^<>]++|(?1))*>)",
};

struct OnlyFilter {
    char **patterns;
    bool *has_matched;      /* for each pattern */
    GRegex *optional[G_N_ELEMENTS(optional_parts)];     /* compiled on demand */
};

OnlyFilter *only_new(char **patterns)
{
    OnlyFilter *only = g_new0(OnlyFilter, 1);

    only->patterns = patterns;
    only->has_matched = g_new0(bool, g_strv_length(patterns) + 1);
    return only;
}

bool only_is_given(const OnlyFilter *only)
{
    return *only->patterns;
}

static bool matches(OnlyFilter *only, const char *name)
{
    bool any = false;

    for (int i = 0; only->patterns[i]; i++) {
        if (g_pattern_match_simple(only->patterns[i], name)) {
            any = only->has_matched[i] = true;
        }
    }
    return any;
}

static bool matches_abbreviated(OnlyFilter *only, const char *whole)
{
    GRegex **parts = only->optional;
    g_autofree char *name = g_strdup(whole);
    bool any = matches(only, name);

    for (size_t i = 0;
         i < G_N_ELEMENTS(optional_parts) && strpbrk(name, "[(<"); i++) {
        char *shorter;

        parts[i] = parts[i] ?: g_regex_new(optional_parts[i], 0, 0, NULL);
        shorter = g_regex_replace_literal(parts[i], name, -1, 0, "", 0, NULL);
        if (shorter) {
            g_free(name);
            name = shorter;
            any |= matches(only, name);
        }
    }
    return any;
}

bool only_matches_symbol(OnlyFilter *only, const Binary *binary,
                         const Symbol *symbol)
{
    bool any = false;

    for (; only_is_given(only) && symbol; symbol = symbol->alias) {
        if (symbol->name) {
            any |= matches(only, result_text(symbol->name));
            any |= matches_abbreviated(only,
                                       binary_demangle(binary, symbol, true));
            any |= matches_abbreviated(only,
                                       binary_demangle(binary, symbol, false));
        }
    }
    return any;
}

bool only_matches_jit_name(OnlyFilter *only, const char *name)
{
    const char *whole = result_text(name);
    const char *function = script_function(whole, &(Position) { 0 });

    return matches(only, whole) | (function && matches(only, function));
}

const char *only_unmatched(const OnlyFilter *only)
{
    for (int i = 0; only->patterns[i]; i++) {
        if (!only->has_matched[i]) {
            return only->patterns[i];
        }
    }
    return NULL;
}

bool only_has_matched(const OnlyFilter *only)
{
    return memchr(only->has_matched, true, g_strv_length(only->patterns));
}
