/*
 * The names that Python and Node give to a script's functions
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/script.h"

/*
 * Python writes py::NAME:FILE. Node writes a prefix that varies by version, a
 * mark for the compiler's tier, and NAME FILE:LINE:COLUMN.
 */
#define FORMS \
    "^(?|py::([^:]*):(.*)()|" \
    "(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):[~*^+]?'?" \
    "(.*?) (?:file://)?((?:/|node:).*?):([0-9]+)(?::[0-9]+)?)$"

const char *script_function(const char *name, Position *position)
{
    static GRegex *forms;
    const char *colon = strchr(name, ':');
    g_auto(GStrv) parts = NULL;

    /* Rule out C and C++ names cheaply, as the regex is slow. */
    if (!colon || (colon[1] == ':' && !g_str_has_prefix(name, "py::"))) {
        return NULL;
    }
    forms = forms ?: g_regex_new(FORMS, G_REGEX_RAW, 0, NULL);
    parts = g_regex_split(forms, name, 0);
    if (g_strv_length(parts) < 4) {
        return NULL;
    }
    *position = (Position) {
        result_text(parts[2]), NULL, g_ascii_strtoull(parts[3], NULL, 10)
    };
    return result_text(*parts[1] ? parts[1] : "(anonymous)");
}
