/*
 * By how much each event of each benchmark may grow
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/text.h"
#include "results/thresholds.h"
#include "util/error.h"

#define DECIMALS 9
#define ONE_PERCENT 1000000000ull
#define FORM "^(?:(.+)/)?\\s*(?:([^/=\\s]+)\\s*=)?\\s*\\+?(?=\\.?[0-9])" \
             "([0-9]{0,9})(?:\\.([0-9]{0,18}))? ?%?\\s*$"

const char *threshold_event(const char *name)
{
    g_autofree char *user = g_strconcat(name, ":u", NULL);

    return result_text(event_index(user) >= 0 ? user : name);
}

bool threshold_parse(const char *text, Threshold *threshold, GError **error)
{
    g_autoptr(GRegex) form = g_regex_new(FORM, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(form, text, 0);
    const char *decimals;

    if (g_strv_length(parts) < 5) {
        return error_set(error, "takes a percentage such as 0.05, after any "
                         "BENCHMARK/ and EVENT=, not %s", text_quoted(text));
    }
    *threshold = (Threshold) {
        *parts[1] ? result_text(parts[1]) : NULL,
        *parts[2] ? threshold_event(parts[2]) : NULL,
        g_ascii_strtoull(parts[3], NULL, 10),
    };
    decimals = parts[4];
    for (int i = 0; i < DECIMALS; i++) {
        threshold->limit = 10 * threshold->limit +
                           (*decimals ? *decimals++ - '0' : 0);
    }
    return true;
}

bool threshold_is_exceeded(const Threshold *threshold, uint64_t base,
                           uint64_t new)
{
    return new > base && (Total)(new - base) * 100 * ONE_PERCENT >
                         (Total)threshold->limit * base;
}

double threshold_percent(const Threshold *threshold)
{
    return (double)threshold->limit / ONE_PERCENT;
}

const Threshold *threshold_choose(const GArray *given, const GArray *stored,
                                  const char *benchmark, const char *event,
                                  bool is_default)
{
    const GArray *lists[] = { stored, given };
    const Threshold *best = NULL;
    int best_rank = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        FOR_EACH(Threshold, each, lists[i]) {
            int rank = (each->benchmarks ? 4 : lists[i] == stored ? 2 : 0) +
                       !!each->event;

            if (rank >= best_rank &&
                (each->event ? each->event == event : is_default) &&
                g_pattern_match_simple(each->benchmarks ?: "*", benchmark)) {
                best = each;
                best_rank = rank;
            }
        }
    }
    return best;
}
