/*
 * Recordings, stacks, flame graphs and totals, sound and malformed
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include "results/stacks.h"
#include "util/output.h"
#include "results/recording.h"
#include "results/totals.h"

/* A perf.data with 8 bytes of samples, a host name, a release and a machine */
typedef struct File {
    char magic[8];
    uint64_t size, attributes[3], data_offset, data_size, event_types[2];
    uint64_t features[4], samples, table[3][2];
    struct {
        uint32_t length;
        char text[12];
    } release, machine;
} File;

static const File sound = {
    "PERFILE2", 104, .data_offset = 104, .data_size = 8,
    .features = { 1 << 3 | 1 << 4 | 1 << 6 },
    .table = { { 0 }, { offsetof(File, release) },
               { offsetof(File, machine) } },
    .release = { 12, "6.12-perfvm" }, .machine = { 12, "vax" },
};

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        g_error("'%s' is not in '%s'", part, text);
    }
}

/* @expected is "RELEASE MACHINE", or a part of the error. */
static void check_recording(File file, size_t size, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = NULL;
    g_autofree char *found = NULL;

    g_assert_true(g_file_set_contents_full("data", (char *)&file, size, 0,
                                           0600, NULL));
    recording = recording_read(".", &error);
    g_assert_true(!recording != !error);
    found = error ? g_strdup(error->message) :
            g_strjoin(" ", recording->release ?: "none",
                      recording->machine ?: "none", NULL);
    assert_has(found, expected);
    unlink("data");
}

#define CHECK_CHANGED(field, value, expected) do { \
    File changed = sound; \
    changed.field = value; \
    check_recording(changed, sizeof(changed), expected); \
} while (0)

static void test_recordings(void)
{
    check_recording(sound, sizeof(sound), "6.12-perfvm vax");
    CHECK_CHANGED(features[0], 1 << 3 | 1 << 4, "6.12-perfvm none");
    CHECK_CHANGED(size, 16, "none none");
    CHECK_CHANGED(data_size, 0, "none none");
}

static void test_piped_recordings(void)
{
    const struct {
        char magic[8];
        uint64_t size;
        uint32_t type, misc_and_size;
        uint64_t feature;
        uint32_t length;
        char text[12];
    } start = { "PERFILE2", 16, 80, 32 << 16, 6, 12, "vax" };
    File file = { 0 };

    memcpy(&file, &start, sizeof(start));
    check_recording(file, sizeof(file), "none vax");
    /* A record of no size */
    file.attributes[0] = 80;
    check_recording(file, sizeof(file), "damaged");
}

static void test_malformed_recordings(void)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(recording_read("absent", &error));
    assert_has(error->message, "cannot read absent: No such file");
    for (size_t size = 0; size < offsetof(File, release); size++) {
        check_recording(sound, size, size < 8 ? "not a file of" : "damaged");
    }
    CHECK_CHANGED(magic[7], '3', "not a file of");
    CHECK_CHANGED(data_offset, UINT64_MAX, "damaged");
    CHECK_CHANGED(data_size, INT64_MAX, "damaged");
    CHECK_CHANGED(table[2][0], UINT64_MAX - 1, "damaged");
    CHECK_CHANGED(machine.text[0], '\xff', "damaged");
    CHECK_CHANGED(release.length, UINT32_MAX, "6.12-perfvm vax");
}

/* As perf pads the thread's id and a short period */
#define TID "      99          "

static Stacks *read_script(const char *text)
{
    FILE *script = fmemopen((char *)text, strlen(text), "r");
    Stacks *stacks = stacks_read(script, NULL);

    fclose(script);
    g_assert_nonnull(stacks);
    return stacks;
}

static const Call *callee(const Call *caller, const char *name, CallKind kind,
                          uint64_t weight)
{
    const Call *call = g_tree_lookup(caller->callees,
                                     &(Call) { (char *)name, kind });

    g_assert_nonnull(call);
    g_assert_cmpuint(call->weight, ==, weight);
    return call;
}

static void test_stacks(void)
{
    g_autoptr(Stacks) stacks = read_script(
        "my 2 jobs" TID "30 cycles:u: " "\n"
        "\tffffffff81000000 entry ([kernel.kallsyms])\n"
        "\t          401000 f(int (*)()) (/a (deleted))\n"
        "\n"
        "   other" TID "5 branches:      7f00 [unknown] (/lib/libc.so.6)\n"
        "   my 2 jobs" TID "12 cycles:u:    401000 f(int (*)()) (/a)");
    const Call *call;

    g_assert_cmpuint(stacks->events->len, ==, 2);
    call = stacks->events->pdata[0];
    g_assert_cmpstr(call->name, ==, "cycles:u");
    call = callee(call, "my 2 jobs", CALL_COMMAND, 42);
    call = callee(call, "f(int (*)())", CALL_USER, 42);
    callee(call, "entry", CALL_KERNEL, 30);
    call = callee(stacks->events->pdata[1], "other", CALL_COMMAND, 5);
    callee(call, "[libc.so.6]", CALL_USER, 5);
}

static void test_malformed_stacks(void)
{
    g_autofree char *spaces = g_strnfill(1000000, ' ');
    g_autofree char *script = g_strconcat(
        "\t1 an orphan (/a)\nx" TID "-1 e:\n", spaces, "x", spaces, "\n"
        "cut\xe2\x82" TID "7 e:\n\t1 \xff\xfe (\n\tzz has no address\n", NULL);
    g_autoptr(Stacks) stacks = read_script(script);

    g_assert_cmpuint(stacks->calls->len, ==, 3);
    g_assert_cmpuint(stacks->unread, ==, 4);
    callee(callee(stacks->events->pdata[0], "cut\uFFFD\uFFFD", CALL_COMMAND, 7),
           "\uFFFD\uFFFD (", CALL_USER, 7);
}

/* perf pads a command unless it prints callers. */
static void test_any_command(void)
{
    static const char *const pieces[] = { " ", "1", " 2 ", "e:", "\t", "\n" };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 400; i++) {
        g_autoptr(GString) name = g_string_new(NULL);
        g_autoptr(Stacks) stacks = NULL;
        g_autofree char *sample = NULL, *script = NULL;

        while (name->len < i % 14) {
            g_string_append(name, pieces[g_rand_int(random) %
                                         G_N_ELEMENTS(pieces)]);
        }
        sample = g_rand_boolean(random) ?
            g_strdup_printf("%s" TID "5 my e:%c\n\t%16x f\n\n", name->str, ' ',
                            1) :
            g_strdup_printf("%16s" TID "5 my e: %16x f\n", name->str, 1);
        script = g_strconcat(sample, sample, NULL);
        stacks = read_script(script);
        g_assert_cmpuint(stacks->unread, ==, 0);
        callee(callee(stacks->events->pdata[0], g_strstrip(name->str),
                      CALL_COMMAND, 10), "f", CALL_USER, 10);
    }
}

static char *draw(const char *script, const char *title)
{
    g_autoptr(Stacks) stacks = read_script(script);

    return flames_draw(stacks->events->pdata[0], title);
}

static void test_graph(void)
{
    g_autofree char *svg = draw("a" TID "97000 e: 1 wide\n"
                                "a" TID "2999 e: ffffffff81000000 narrow\n"
                                "a" TID "1 e: 1 unseen\n", "Title");

    assert_has(svg, "height=\"98\"");
    assert_has(svg, ">100,000 e. Callers");
    assert_has(svg, "<g><title>narrow (2,999, 3.00%)</title><rect x=\"10.0\" "
               "y=\"52\" fill=\"hsl(207,80%,78%)\" width=\"34.9\" "
               "height=\"17\" /><text x=\"13.0\" y=\"65.0\">nar…</text></g>");
    assert_has(svg, "wide (97,000, 97.00%)</title><rect x=\"45.4\"");
    g_assert_null(strstr(svg, "unseen"));
}

static void test_names_stay_text(void)
{
    g_autofree char *svg = draw("<a>" TID "1 <e>: 1 </title>&\033\u202e\n",
                                "<\xff");

    assert_has(svg, "<title>&lt;a&gt; (");
    assert_has(svg, "<title>&lt;/title&gt;&amp;?? (");
    assert_has(svg, ">1 &lt;e&gt;. ");
    assert_has(svg, ">&lt;?</text>");
}

static void test_deep_and_heavy_graph(void)
{
    g_autoptr(GString) script = g_string_new(
        "a" TID "18446744073709551615 e:\n"
        "a" TID "18446744073709551615 e:\n");
    g_autofree char *svg = NULL;

    for (int i = 0; i < 50000; i++) {
        g_string_append(script, "\t1 f\n");
    }
    svg = draw(script->str, "Title");
    assert_has(svg, "height=\"900080\"");
    assert_has(svg, "a (36,893,488,147,419,103,230, 100.00%)");
}

static void test_totals(void)
{
    const char *reply = "[{\"cpu-index\": 0, \"counting\": true, \"totals\": "
        "[{\"level\": \"kernel\", \"cycles\": 18446744073709551615, "
        "\"instructions\": 1000, \"branches\": 2, \"taken-branches\": 0}]}]";
    g_autoptr(JsonNode) cpus = json_from_string(reply, NULL);
    g_autofree char *text = totals_as_text(cpus);
    g_autofree char *json = totals_as_json(cpus, 2500100);

    g_assert_cmpstr(text, ==,
        "CPU  Level                       Cycles  Instructions  Branches  "
        "Taken-branches\n"
        "0    kernel  18,446,744,073,709,551,615         1,000         2  "
        "             0\n");
    assert_has(json, "{\"version\": 1, \"time\": 2.5, \"cpus\": [");
    assert_has(json, reply);
}

static void test_failed_output_keeps_the_earlier(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *kept = NULL;
    struct rlimit limit;

    g_assert_no_errno(symlink("file", "link"));
    g_assert_true(output_write("link", "old", NULL));
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit) { 4, limit.rlim_max });
    output_write("link", "too long", &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    g_assert_nonnull(error);
    g_assert_cmpstr(error->message, ==, "cannot write link: File too large");
    g_file_get_contents("file", &kept, NULL, NULL);
    g_assert_cmpstr(kept, ==, "old");
    unlink("file");
    unlink("link");
}

int main(int argc, char **argv)
{
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
    int status;

    g_test_init(&argc, &argv, NULL);
    g_assert_no_errno(chdir(directory));
    g_test_add_func("/recording/sound", test_recordings);
    g_test_add_func("/recording/piped", test_piped_recordings);
    g_test_add_func("/recording/malformed", test_malformed_recordings);
    g_test_add_func("/stacks/sound", test_stacks);
    g_test_add_func("/stacks/commands", test_any_command);
    g_test_add_func("/stacks/malformed", test_malformed_stacks);
    g_test_add_func("/flames/graph", test_graph);
    g_test_add_func("/flames/names", test_names_stay_text);
    g_test_add_func("/flames/deep-and-heavy", test_deep_and_heavy_graph);
    g_test_add_func("/totals", test_totals);
    g_test_add_func("/output/failed", test_failed_output_keeps_the_earlier);
    status = g_test_run();
    g_assert_no_errno(rmdir(directory));
    return status;
}
