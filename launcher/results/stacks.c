/*
 * The samples that "perf script" prints, folded into a tree for each event
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>

#include "results/stacks.h"
#include "util/error.h"

/*
 * A sample is "COMMAND THREAD PERIOD EVENT:", and then "ADDRESS SYMBOL (FILE)"
 * on the same line, or on a line for each caller. A command may hold any byte,
 * and so look like the fields that follow it. But it always fits into
 * COMMAND_WIDTH, and perf's padding pushes the other fields beyond that.
 */
#define COMMAND_WIDTH 16
#define PLACE "([0-9a-f]++) (.*)"
#define HEADING "(.{0," G_STRINGIFY(COMMAND_WIDTH) "}) ++-?[0-9]++ " \
                "++([0-9]++) ++(.+?):(?: *+\\z| ++" PLACE ")"
#define CALLER "\\t *+" PLACE

enum { HEADING_COMMAND = 1, HEADING_PERIOD, HEADING_EVENT, HEADING_PLACE };
enum { CALLER_PLACE = 1 };

typedef struct Reader {
    Stacks *stacks;
    GRegex *heading, *caller;
    GString *pending;   /* the start of a command that has a newline in it */
    /* The sample so far */
    Call *command;
    uint64_t period;
    GArray *frames;     /* of Call, the innermost first */
} Reader;

static int compare_calls(const void *a, const void *b)
{
    const Call *first = a, *second = b;

    return strcmp(first->name, second->name) ?: first->kind - second->kind;
}

static void free_call(void *opaque)
{
    Call *call = opaque;

    g_free(call->name);
    g_tree_unref(call->callees);
    g_free(call);
}

Stacks *stacks_new(void)
{
    Stacks stacks = {
        g_ptr_array_new(), g_tree_new(compare_calls),
        g_ptr_array_new_with_free_func(free_call)
    };

    return g_memdup2(&stacks, sizeof(stacks));
}

Call *stacks_add(Stacks *stacks, Call *caller, const char *name, CallKind kind)
{
    GTree *calls = caller ? caller->callees : stacks->roots;
    Call key = { (char *)name, kind, .caller = caller };
    Call *call = g_tree_lookup(calls, &key);

    if (!call) {
        call = g_memdup2(&key, sizeof(key));
        call->name = g_strdup(name);
        call->callees = g_tree_new(compare_calls);
        g_tree_insert(calls, call, call);
        g_ptr_array_add(stacks->calls, call);
        if (!caller) {
            g_ptr_array_add(stacks->events, call);
        }
    }
    return call;
}

/* Adds the sample's period to a callee of @caller. Frees frame.name. */
static Call *count_call(Reader *reader, Call *caller, Call frame)
{
    Call *call = stacks_add(reader->stacks, caller, frame.name, frame.kind);

    g_free(frame.name);
    call->weight += reader->period;
    return call;
}

/* Code with no symbol is named after its file. */
static char *name_of_place(const char *place)
{
    const char *file = place;

    if (!g_str_has_suffix(place, ")")) {
        return g_strdup(place);
    }
    if (g_str_has_prefix(place, "[unknown] (/")) {
        file = strrchr(place, '/') + 1;
        return g_strdup_printf("[%.*s]", (int)strlen(file) - 1, file);
    }
    while (*file && strncmp(file, " (/", 3) && strncmp(file, " ([", 3)) {
        file++;
    }
    return g_strndup(place, file - place);
}

static void add_frame(Reader *reader, const GMatchInfo *match, int group)
{
    g_autofree char *address = g_match_info_fetch(match, group);
    g_autofree char *place = g_match_info_fetch(match, group + 1);

    if (address && *address) {
        bool in_kernel = g_ascii_strtoull(address, NULL, 16) >> 63;
        Call frame = {
            name_of_place(place), in_kernel ? CALL_KERNEL : CALL_USER
        };

        g_array_append_val(reader->frames, frame);
    }
}

static void end_sample(Reader *reader)
{
    Call *call = reader->command;

    /* perf drops even the first frame where its unwinder has no tables. */
    if (call && !reader->frames->len) {
        count_call(reader, call,
                   (Call) { g_strdup("[no stack]"), CALL_USER });
    }
    for (size_t i = reader->frames->len; i--;) {
        call = count_call(reader, call,
                          g_array_index(reader->frames, Call, i));
    }
    g_array_set_size(reader->frames, 0);
    reader->command = NULL;
}

static void start_sample(Reader *reader, const GMatchInfo *match)
{
    g_autofree char *period = g_match_info_fetch(match, HEADING_PERIOD);
    Call event = { g_match_info_fetch(match, HEADING_EVENT), CALL_EVENT };
    Call command = {
        g_strstrip(g_match_info_fetch(match, HEADING_COMMAND)), CALL_COMMAND
    };

    reader->period = g_ascii_strtoull(period, NULL, 10);
    reader->command = count_call(reader, count_call(reader, NULL, event),
                                 command);
    /*
     * A sample with its frame on this line has no callers. End it now, so that
     * a next command that starts with a tab isn't taken for one.
     */
    add_frame(reader, match, HEADING_PLACE);
    if (reader->frames->len) {
        end_sample(reader);
    }
}

static void read_line(Reader *reader, const char *line, GError **error)
{
    g_autoptr(GMatchInfo) caller = NULL, heading = NULL;

    if (!*line && !reader->pending->len) {
        end_sample(reader);
        return;
    }
    if (reader->command && g_regex_match(reader->caller, line, 0, &caller)) {
        add_frame(reader, caller, CALLER_PLACE);
        return;
    }
    end_sample(reader);
    line = g_string_append(reader->pending, line)->str;
    if (g_utf8_strlen(line, -1) < COMMAND_WIDTH) {
        g_string_append_c(reader->pending, '\n');
        return;
    }
    if (g_regex_match_full(reader->heading, line, -1, 0, 0, &heading, error)) {
        start_sample(reader, heading);
    } else {
        reader->stacks->unread++;
    }
    g_string_truncate(reader->pending, 0);
}

Stacks *stacks_read(FILE *script, GError **error)
{
    GRegexCompileFlags flags = G_REGEX_ANCHORED | G_REGEX_DOTALL;
    g_autoptr(GRegex) heading = g_regex_new(HEADING, flags, 0, NULL);
    g_autoptr(GRegex) caller = g_regex_new(CALLER, flags, 0, NULL);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(Call));
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autoptr(Stacks) stacks = stacks_new();
    g_autoptr(GError) failure = NULL;
    g_autofree char *bytes = NULL;
    Reader reader = { stacks, heading, caller, pending, .frames = frames };
    size_t room = 0;
    ssize_t length;

    while (!failure && (length = getline(&bytes, &room, script)) > 0) {
        g_autofree char *line =
            g_utf8_make_valid(bytes, length - (bytes[length - 1] == '\n'));

        read_line(&reader, line, &failure);
    }
    end_sample(&reader);
    if (failure || !feof(script)) {
        error_set(error, "cannot read what perf script prints: %s",
                  failure ? failure->message : g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&stacks);
}

void stacks_free(Stacks *stacks)
{
    g_ptr_array_unref(stacks->events);
    g_tree_unref(stacks->roots);
    g_ptr_array_unref(stacks->calls);
    g_free(stacks);
}
