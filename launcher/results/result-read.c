/*
 * Read and validate stored results
 *
 * This is the only place that knows what earlier releases stored. Their results
 * are converted here into the form that perfvm stat makes now.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

#include "results/json.h"
#include "results/profile.h"
#include "results/text.h"
#include "util/error.h"
#include "util/place.h"

#define MAX_RESULT_MIB 2048
/* Limits the objects whose keys are later searched linearly. */
#define MAX_KEYS 20000

/* The path to a value, for error messages. A NULL key stands for an index. */
typedef struct Path {
    const struct Path *parent;
    const char *key;
    size_t index;
} Path;

#define KEY(parent, key) (&(Path) { parent, key })
#define INDEX(parent, index) (&(Path) { parent, NULL, index })

/*
 * Reading goes on after an error, with empty values in place of bad ones. Only
 * the first error is reported.
 */
typedef struct Reader {
    GString *damage;        /* the first error; empty if there is none */
    JsonObject *no_object;
    JsonArray *no_list;
    GHashTable *taken;      /* by JsonArray: the functions taken out of it */
} Reader;

typedef struct Value {
    Reader *r;
    JsonNode *node;     /* NULL if it is missing */
    const Path *path;
    bool is_optional;   /* if missing, it reads as empty or 0 */
} Value;

static void add_path(GString *text, const Path *path)
{
    if (path) {
        add_path(text, path->parent);
        if (path->key) {
            g_string_append_printf(text, "%s%s", text->len ? "." : "",
                                   path->key);
        } else {
            g_string_append_printf(text, "[%zu]", path->index);
        }
    }
}

static bool require(Reader *r, bool holds, const Path *path, const char *fault)
{
    if (!holds && !r->damage->len) {
        add_path(r->damage, path);
        g_string_append_printf(r->damage, " %s", fault);
    }
    return holds;
}

static bool has_type(Value value, GType type, const char *fault)
{
    if (!value.node) {
        require(value.r, value.is_optional, value.path, "is missing");
        return false;
    }
    return require(value.r, json_node_get_value_type(value.node) == type,
                   value.path, fault);
}

static const char *as_text(Value value)
{
    return has_type(value, G_TYPE_STRING, "is not a string")
           ? json_node_get_string(value.node) : "";
}

static uint64_t as_number(Value value, int64_t max)
{
    int64_t number = has_type(value, G_TYPE_INT64, "is not an integer")
                     ? json_node_get_int(value.node) : 0;

    require(value.r, number >= 0 && number <= max, value.path,
            "is out of range");
    return number;
}

static bool as_flag(Value value)
{
    return has_type(value, G_TYPE_BOOLEAN, "is not true or false") &&
           json_node_get_boolean(value.node);
}

static JsonObject *as_object(Value value)
{
    return has_type(value, JSON_TYPE_OBJECT, "is not an object")
           ? json_node_get_object(value.node) : value.r->no_object;
}

static JsonArray *as_list(Value value)
{
    return has_type(value, JSON_TYPE_ARRAY, "is not a list")
           ? json_node_get_array(value.node) : value.r->no_list;
}

#define MEMBER(object, path, key) \
    ((Value) { r, json_object_get_member(object, key), KEY(path, key) })
#define OPTIONAL(object, path, key) \
    ((Value) { r, json_object_get_member(object, key), KEY(path, key), true })
#define ELEMENT(list, path, i) \
    ((Value) { r, json_array_get_element(list, i), INDEX(path, i) })

static GList *keys_of(Reader *r, JsonObject *object, const Path *path)
{
    return require(r, json_object_get_size(object) <= MAX_KEYS, path,
                   "has over " G_STRINGIFY(MAX_KEYS) " keys")
           ? json_object_get_members(object) : NULL;
}

static void read_texts(Value value, GPtrArray *texts)
{
    Reader *r = value.r;
    const Path *path = value.path;
    JsonArray *list = as_list(value);

    for (size_t i = 0; i < json_array_get_length(list); i++) {
        g_ptr_array_add(texts,
                        (char *)result_text(as_text(ELEMENT(list, path, i))));
    }
}

static void read_settings(Value value, GArray *settings)
{
    Reader *r = value.r;
    const Path *path = value.path;
    JsonObject *object = as_object(value);
    g_autoptr(GList) keys = keys_of(r, object, path);

    for (GList *key = keys; key; key = key->next) {
        settings_add(settings, key->data,
                     as_text(MEMBER(object, path, key->data)));
    }
}

static void read_profile(Value value, Measurement *run)
{
    Reader *r = value.r;
    const Path *path = value.path;
    JsonObject *object = as_object(value);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    Profile *profile = run->profile;

    read_texts(MEMBER(object, path, "names"), profile->names);
    read_texts(MEMBER(object, path, "events"), columns);
    for (size_t i = 0; i < columns->len; i++) {
        int event = event_index(columns->pdata[i]);

        g_array_append_val(profile->events, event);
    }
    for (int table = 0; table < TABLES; table++) {
        const char *key = profile_keys[table];
        Value rows = MEMBER(object, path, key);

        rows.is_optional = table == CODE;
        g_string_assign(profile->tables[table], as_text(rows));
        require(r, profile_is_valid(run, table), rows.path, "has a bad row");
    }
}

/*
 * The first release stored no profile, only each function's instructions.
 * Make a profile of those, with one line for each function.
 */
static void make_coarse_profile(Measurement *run)
{
    Line line = { 0 };

    run->is_coarse = true;
    g_array_append_vals(run->profile->events, &(int) { JOURNAL_INSNS }, 1);
    FOR_EACH(Function, function, run->functions) {
        line.costs.of[JOURNAL_INSNS] = function->instructions;
        profile_add_line(run->profile, &line);
        line.function++;
    }
}

static Function read_function(Value value)
{
    Reader *r = value.r;
    const Path *path = value.path;
    JsonObject *row = as_object(value);
    Function function = { 0 };

    function.file = result_text(as_text(MEMBER(row, path, "file")));
    function.name = result_text(as_text(MEMBER(row, path, "name")));
    function.instructions = as_number(MEMBER(row, path, "instructions"),
                                      INT64_MAX);
    return function;
}

static GArray *functions_taken_from(Reader *r, JsonArray *list)
{
    GArray *functions = g_hash_table_lookup(r->taken, list);

    if (!functions) {
        functions = g_array_new(false, false, sizeof(Function));
        g_hash_table_insert(r->taken, json_array_ref(list), functions);
    }
    return functions;
}

/*
 * Converts each function as soon as it is parsed, since its JSON nodes take a
 * kilobyte. An element that is not a valid function stays in its list, with all
 * that follow, for read_functions() to report.
 */
static void take_function(JsonArray *list, void *opaque)
{
    Reader *r = opaque;
    Function function;

    if (json_array_get_length(list) == 1) {
        function = read_function(ELEMENT(list, NULL, 0));
        if (!r->damage->len) {
            g_array_append_val(functions_taken_from(r, list), function);
            json_array_remove_element(list, 0);
        }
        g_string_truncate(r->damage, 0);
    }
}

static GArray *read_functions(Value value)
{
    Reader *r = value.r;
    const Path *path = value.path;
    JsonArray *list = as_list(value);
    GArray *functions = functions_taken_from(r, list);

    if (json_array_get_length(list)) {
        read_function((Value) {
            r, json_array_get_element(list, 0), INDEX(path, functions->len)
        });
    }
    return functions;
}

static void read_counts(Value value, GArray *counts)
{
    Reader *r = value.r;
    const Path *path = value.path;
    JsonObject *object = as_object(value);
    g_autoptr(GList) keys = keys_of(r, object, path);

    for (GList *key = keys; key; key = key->next) {
        Count count = {
            result_text(key->data),
            as_number(MEMBER(object, path, key->data), INT64_MAX)
        };

        g_array_append_val(counts, count);
    }
}

static void read_totals(Value value, GArray *counts)
{
    Reader *r = value.r;
    JsonObject *object = as_object(value);

    FOR_EACH(Count, count, counts) {
        count->total = as_number(MEMBER(object, value.path, count->event),
                                 INT64_MAX);
    }
}

static void read_threads(Value value, GArray *threads)
{
    Reader *r = value.r;
    JsonArray *list = as_list(value);

    for (size_t i = 0; i < json_array_get_length(list); i++) {
        JsonObject *row = as_object(ELEMENT(list, value.path, i));
        const Path *at = INDEX(value.path, i);
        ThreadCounts thread = {
            result_text(as_text(MEMBER(row, at, "program"))),
            result_text(as_text(MEMBER(row, at, "name"))),
            g_array_new(false, false, sizeof(Count))
        };

        read_counts(MEMBER(row, at, "events"), thread.counts);
        g_array_append_val(threads, thread);
    }
}

static Measurement *read_run(Reader *r, JsonObject *object, const Path *path)
{
    Measurement *run = measurement_new();

    read_counts(MEMBER(object, path, "events"), run->counts);
    run->iterations = as_number(OPTIONAL(object, path, "iterations"),
                                INT64_MAX);
    if (run->iterations) {
        read_totals(MEMBER(object, path, "totals"), run->counts);
    }
    read_threads(OPTIONAL(object, path, "threads"), run->threads);
    g_array_unref(run->functions);
    run->functions = read_functions(MEMBER(object, path, "functions"));
    run->seed = as_number(OPTIONAL(object, path, "seed"), UINT32_MAX);
    run->fingerprint =
        result_text(as_text(OPTIONAL(object, path, "fingerprint")));
    if (json_object_has_member(object, "profile")) {
        read_profile(MEMBER(object, path, "profile"), run);
    } else {
        make_coarse_profile(run);
    }
    return run;
}

static void read_other_runs(Value value, Benchmark *benchmark)
{
    Reader *r = value.r;
    const Path *path = value.path;
    JsonArray *list = as_list(value);

    for (size_t i = 0; i < json_array_get_length(list); i++) {
        const Path *at = INDEX(path, i);
        Measurement *run = read_run(r, as_object(ELEMENT(list, path, i)), at);

        FOR_EACH(Count, count, benchmark_first_run(benchmark)->counts) {
            require(r, measurement_find(run, count->event),
                    KEY(KEY(at, "events"), count->event), "is missing");
        }
        g_ptr_array_add(benchmark->runs, run);
    }
}

/* The first releases stored the variables of --env, and not their digest. */
static void digest_variables(GArray *setup)
{
    FOR_EACH(Setting, setting, setup) {
        if (g_str_equal(setting->key, "env") &&
            !g_str_has_prefix(setting->value, DIGEST_PREFIX)) {
            setting->value = settings_digest(setting->value);
        }
    }
}

static Benchmark *read_benchmark(Reader *r, JsonObject *object,
                                 const Path *path, const char *name)
{
    Benchmark *benchmark = benchmark_new(name);

    read_texts(MEMBER(object, path, "command"), benchmark->command);
    benchmark->status = as_number(MEMBER(object, path, "status"), INT_MAX);
    read_settings(MEMBER(object, path, "setup"), benchmark->setup);
    digest_variables(benchmark->setup);
    g_ptr_array_add(benchmark->runs, read_run(r, object, path));
    read_other_runs(OPTIONAL(object, path, "other_runs"), benchmark);
    benchmark->why_unrepeatable =
        result_text(as_text(OPTIONAL(object, path, "why_unrepeatable")));
    read_settings(OPTIONAL(object, path, "libraries"), benchmark->libraries);
    benchmark->expected_status =
        as_number(OPTIONAL(object, path, "expected_status"), INT_MAX);
    read_settings(OPTIONAL(object, path, "unread_debug_data"),
                  benchmark->unread);
    read_settings(OPTIONAL(object, path, "not_measured"),
                  benchmark->unmeasured);
    read_texts(OPTIONAL(object, path, "killed_threads"), benchmark->stacks);
    benchmark->watches_clock = as_flag(OPTIONAL(object, path, "watches_clock"));
    benchmark->runs_for_set_time =
        as_flag(OPTIONAL(object, path, "runs_for_set_time"));
    read_texts(OPTIONAL(object, path, "thresholds"), benchmark->thresholds);
    read_texts(OPTIONAL(object, path, "notes"), benchmark->notes);
    return benchmark;
}

/* In a suite, the dumps of NAME are NAME/DUMP, and come just before it. */
static bool is_dump_of(const Benchmark *dump, const Benchmark *rest)
{
    return !*rest->name || (g_str_has_prefix(dump->name, rest->name) &&
                            dump->name[strlen(rest->name)] == '/');
}

static Result *read_top(Reader *r, JsonObject *object, size_t size)
{
    Result *result = g_ptr_array_new();
    Benchmark *top = read_benchmark(r, object, NULL, "");
    JsonArray *list = as_list(OPTIONAL(object, NULL, "benchmarks"));
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    const Path *path = KEY(NULL, "benchmarks");

    for (size_t i = 0; i < json_array_get_length(list); i++) {
        JsonObject *row = as_object(ELEMENT(list, path, i));
        const Path *at = INDEX(path, i);
        Benchmark *named = read_benchmark(r, row, at,
                                          as_text(MEMBER(row, at, "name")));

        require(r, *named->name && g_hash_table_add(names, (char *)named->name),
                KEY(at, "name"), "is empty or taken");
        g_ptr_array_add(result, named);
    }
    if (!result->len || benchmark_first_run(top)->counts->len) {
        g_ptr_array_add(result, top);
    }
    if (json_object_has_member(object, "commit")) {
        top->commit = result_text(as_text(MEMBER(object, NULL, "commit")));
    }
    read_settings(OPTIONAL(object, NULL, "sources"), top->sources);
    for (size_t i = 0; i < result->len; i++) {
        Benchmark *each = result->pdata[i];

        each->follows_dumps = i && is_dump_of(result->pdata[i - 1], each);
        each->commit = top->commit;
        each->sources = top->sources;
        each->stored_size = size / result->len;
    }
    return result;
}

Result *result_parse(char *text, size_t length, const char *name,
                     GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) damage = g_string_new(NULL);
    g_autoptr(JsonObject) no_object = json_object_new();
    g_autoptr(JsonArray) no_list = json_array_new();
    g_autoptr(GHashTable) taken = g_hash_table_new_full(
        NULL, NULL, (GDestroyNotify)json_array_unref, NULL);
    Reader *r = &(Reader) { damage, no_object, no_list, taken };
    g_autoptr(JsonNode) root = json_parse_text(text, length, take_function, r,
                                               &cause);
    JsonObject *top;
    uint64_t version;
    Result *result;

    g_free(text);
    if (!root) {
        error_set(error, "%s is not a result of 'perfvm stat -o', or is "
                  "damaged: %s", name, text_printable(cause->message));
        return NULL;
    }
    top = as_object((Value) { r, root });
    if (!g_str_equal(as_text(MEMBER(top, NULL, "format")), RESULT_FORMAT)) {
        error_set(error, "%s is not a result of 'perfvm stat -o': its format "
                  "is not " RESULT_FORMAT, name);
        return NULL;
    }
    version = as_number(MEMBER(top, NULL, "version"), INT_MAX);
    if (!damage->len && version > RESULT_VERSION) {
        error_set(error, "%s has format version %d, which needs a newer perfvm",
                  name, (int)version);
        return NULL;
    }
    result = read_top(r, top, length);
    if (damage->len) {
        error_set(error, "%s is damaged: %s", name,
                  text_printable(damage->str));
        return NULL;
    }
    return result;
}

Result *result_read(const char *path, GError **error)
{
    GString *text = text_read_file(path, MAX_RESULT_MIB, error);
    size_t length = text ? text->len : 0;

    return text ? result_parse(g_string_free(text, false), length, path, error)
                : NULL;
}

/* A benchmark with no name is named after its file. */
static bool add_file(Result *all, GHashTable *names, const char *path,
                     const char *relative, GError **error)
{
    Result *result = result_read(path, error);

    for (size_t i = 0; result && i < result->len; i++) {
        Benchmark *benchmark = result->pdata[i];

        if (!*benchmark->name) {
            benchmark->name = result_text(relative);
        }
        if (!g_hash_table_add(names, (char *)benchmark->name)) {
            return error_set(error, "%s has the benchmark %s, as has another "
                             "file there", path, text_quoted(benchmark->name));
        }
        g_ptr_array_add(all, benchmark);
    }
    return result;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

Result *result_read_all(const char *path, GError **error)
{
    g_autofree char *folder = g_build_filename(path, ".", NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    char *folders[] = { folder, NULL };
    Result *all;
    FTS *walk;
    FTSENT *file;
    bool ok = true;

    if (!*path || !g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return result_read(path, error);
    }
    all = g_ptr_array_new();
    walk = fts_open(folders, FTS_LOGICAL, by_name);
    while (ok && (file = fts_read(walk))) {
        if (file->fts_level && *file->fts_name == '.') {
            fts_set(walk, file, FTS_SKIP);
        } else if (file->fts_info == FTS_DNR || file->fts_info == FTS_ERR) {
            ok = error_set(error, "cannot read %s: %s", file->fts_path,
                           g_strerror(file->fts_errno));
        } else if (file->fts_info == FTS_D) {
            ok = place_check(file->fts_path, error);
        } else if (!S_ISDIR(file->fts_statp->st_mode) &&
                   g_str_has_suffix(file->fts_name, ".json")) {
            const char *relative = file->fts_path + strlen(folder) + 1;
            g_autofree char *whole = g_build_filename(path, relative, NULL);

            ok = add_file(all, names, whole, relative, error);
        }
    }
    fts_close(walk);
    if (ok && !all->len) {
        ok = error_set(error, "%s has no file that ends in .json", path);
    }
    return ok ? all : NULL;
}
