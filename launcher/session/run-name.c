/*
 * Map the name of a run (--name) to its socket, and list the names in use
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdbool.h>
#include <stddef.h>
#include <unistd.h>

#include "session/run-name.h"

/* The sockets are in the abstract namespace, under the user's id. */
#define PREFIX "perfvm/%u/"

socklen_t name_to_address(const char *name, struct sockaddr_un *address)
{
    size_t room = sizeof(address->sun_path) - 1, length;

    *address = (struct sockaddr_un) { .sun_family = AF_UNIX };
    length = g_snprintf(address->sun_path + 1, room, PREFIX "%s", geteuid(),
                        name);
    return length < room ? offsetof(struct sockaddr_un, sun_path) + 1 + length
                         : 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv names_in_use(GError **error)
{
    g_autofree char *pattern =
        g_strdup_printf("(*LF) @" PREFIX "([A-Za-z0-9_.-]+)$", geteuid());
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *sockets = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *names;

    if (!g_file_get_contents("/proc/net/unix", &sockets, NULL, error)) {
        return NULL;
    }
    names = g_ptr_array_new();
    for (g_regex_match(regex, sockets, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);

        /* A name appears once more for each client that is connected to it. */
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL)) {
            g_ptr_array_add(names, g_steal_pointer(&name));
        }
    }
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}
