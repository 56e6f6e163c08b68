/*
 * What perfvm stat measures and stores
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "results/profile.h"
#include "results/text.h"

static const char *const event_names[EVENTS] = {
    JOURNAL_EVENT_NAMES,
    "allocations", "allocated-bytes", "peak-heap-bytes", "page-faults",
    JOURNAL_EVENT_NAMES,
};

const char *result_text(const char *bytes)
{
    g_autofree char *mended = g_utf8_validate(bytes, -1, NULL) ? NULL :
                              g_utf8_make_valid(bytes, strlen(bytes));

    return g_intern_string(mended ?: bytes);
}

const char *event_name(int event)
{
    static const char *names[EVENTS];
    const char **known = &names[event];

    if (g_once_init_enter(known)) {
        g_autofree char *name = g_strconcat(
            event_names[event], event < JOURNAL_EVENTS ? ":u" :
                                event >= EVENT_KERNEL ? ":k" : "", NULL);

        g_once_init_leave(known, g_intern_string(name));
    }
    return *known;
}

int event_index(const char *name)
{
    for (int event = 0; event < EVENTS; event++) {
        if (g_str_equal(event_name(event), name)) {
            return event;
        }
    }
    return -1;
}

Measurement *measurement_new(void)
{
    Measurement run = {
        .fingerprint = g_intern_string(""),
        .counts = g_array_new(false, false, sizeof(Count)),
        .functions = g_array_new(false, false, sizeof(Function)),
        .profile = profile_new(),
        .threads = g_array_new(false, false, sizeof(ThreadCounts)),
    };

    return g_memdup2(&run, sizeof(run));
}

const Count *counts_find(const GArray *counts, const char *event)
{
    FOR_EACH(Count, count, counts) {
        if (g_str_equal(count->event, event)) {
            return count;
        }
    }
    return NULL;
}

Benchmark *benchmark_new(const char *name)
{
    Benchmark benchmark = {
        .name = result_text(name),
        .why_unrepeatable = g_intern_string(""),
        .command = g_ptr_array_new(),
        .thresholds = g_ptr_array_new(),
        .notes = g_ptr_array_new(),
        .setup = g_array_new(false, false, sizeof(Setting)),
        .libraries = g_array_new(false, false, sizeof(Setting)),
        .unread = g_array_new(false, false, sizeof(Setting)),
        .sources = g_array_new(false, false, sizeof(Setting)),
        .unmeasured = g_array_new(false, false, sizeof(Setting)),
        .stacks = g_ptr_array_new(),
        .runs = g_ptr_array_new(),
    };

    return g_memdup2(&benchmark, sizeof(benchmark));
}

const char *benchmark_title(const Benchmark *benchmark)
{
    return *benchmark->name || !benchmark->command->len
           ? benchmark->name : benchmark->command->pdata[0];
}

bool benchmark_counts_nothing(const Benchmark *benchmark)
{
    const Count *count = measurement_find(benchmark_first_run(benchmark),
                                          DEFAULT_EVENT);

    return count && !count->value;
}

char *benchmark_command_line(const Benchmark *benchmark)
{
    GString *line = g_string_new(NULL);

    for (size_t i = 0; i < benchmark->command->len; i++) {
        const char *word = benchmark->command->pdata[i];
        g_autofree char *quoted = g_shell_quote(word);

        g_string_append_printf(line, "%s%s", i ? " " : "",
                               *word && !strpbrk(word, " \t\n'\"\\") ? word
                                                                     : quoted);
    }
    return g_string_free(line, false);
}

void settings_add(GArray *settings, const char *key, const char *value)
{
    Setting setting = { result_text(key), result_text(value) };

    g_array_append_val(settings, setting);
}

const char *settings_find(const GArray *settings, const char *key)
{
    FOR_EACH(Setting, setting, settings) {
        if (g_str_equal(setting->key, key)) {
            return setting->value;
        }
    }
    return NULL;
}

/* The digest is so short that it can't confirm a guess at the value. */
const char *settings_digest(const char *value)
{
    g_autofree char *hash = g_compute_checksum_for_string(
        G_CHECKSUM_SHA256, result_text(value), -1);
    g_autofree char *digest = g_strdup_printf(DIGEST_PREFIX "%.6s", hash);

    return result_text(*value ? digest : "");
}

GHashTable *result_index(const Result *result)
{
    GHashTable *index = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; i < result->len; i++) {
        Benchmark *benchmark = result->pdata[i];

        g_hash_table_insert(index, (char *)benchmark->name, benchmark);
    }
    return index;
}

Benchmark *result_unnamed(const Result *result)
{
    Benchmark *last = result->pdata[result->len - 1];

    return *last->name ? NULL : last;
}
