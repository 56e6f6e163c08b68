/*
 * The guest's console: keep its last lines, and watch for warnings and crashes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdio.h>
#include <unistd.h>

#include "protocol/frame.h"
#include "vm/console.h"

#define PANIC_MARK "Kernel panic - not syncing: "

void console_init(Console *console, const char *firmware_gave_up, bool echo)
{
    *console = (Console) { .firmware_gave_up = firmware_gave_up, .echo = echo };
}

static void look_for_death(Console *console, const char *line)
{
    const char *panic = strstr(line, PANIC_MARK);

    if (panic) {
        g_snprintf(console->death, sizeof(console->death),
                   "the guest's kernel panicked: %s",
                   panic + strlen(PANIC_MARK));
    } else if (g_str_has_prefix(line, INIT_FAILURE_PREFIX)) {
        g_strlcpy(console->death, line + strlen(INIT_FAILURE_PREFIX),
                  sizeof(console->death));
    } else if (console->firmware_gave_up &&
               strstr(line, console->firmware_gave_up)) {
        g_strlcpy(console->death, "the firmware could not start the kernel",
                  sizeof(console->death));
    }
}

static bool starts_a_warning(const char *line)
{
    static const char *const marks[] = {
        "WARNING: ", "BUG: ", "Oops", "Internal error: ", "kernel BUG at ",
        "Unable to handle kernel ", "general protection fault", "UBSAN: ",
        "------------[ cut here ]", "watchdog: BUG: ", "INFO: task ",
        "rcu: INFO: ", "INFO: trying to register non-static key",
    };

    /* Skip the bracketed timestamp and caller id. */
    while (*line == '[' && strchr(line, ']')) {
        line = strchr(line, ']') + 1;
    }
    line += *line == ' ';
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (g_str_has_prefix(line, marks[i])) {
            return true;
        }
    }
    return false;
}

static void look_for_warning(Console *console, const char *line)
{
    size_t used = strlen(console->warning);
    size_t room = sizeof(console->warning) - used;

    if ((used || starts_a_warning(line)) && strlen(line) + 3 < room) {
        g_snprintf(console->warning + used, room, "  %s\n", line);
    }
}

static void end_line(Console *console)
{
    const char *line = console->lines[console->current];

    if (!console->column) {
        return;
    }
    if (console->echo) {
        /* The terminal may be in raw mode, and then needs a carriage return. */
        fprintf(stderr, "%s%s\n", line, isatty(STDERR_FILENO) ? "\r" : "");
    }
    if (!*console->death) {
        look_for_death(console, line);
    }
    look_for_warning(console, line);
    console->lacked_memory |= strstr(line, "Out of memory") ||
                              strstr(line, "deadlocked on memory") ||
                              strstr(line, "Initramfs unpacking failed: write");
    console->current = (console->current + 1) % CONSOLE_TAIL_LINES;
    console->column = 0;
    console->lines[console->current][0] = '\0';
}

static void append_character(Console *console, char character)
{
    char *line = console->lines[console->current];

    line[console->column++] = character;
    line[console->column] = '\0';
    if (console->column == CONSOLE_LINE_LENGTH - 1) {
        end_line(console);
    }
}

void console_feed(Console *console, const char *data, size_t length)
{
    for (const char *c = data; c < data + length; c++) {
        if (*c == '\n') {
            console->escape = ESCAPE_NONE;
            end_line(console);
        } else if (*c == '\033') {
            console->escape = ESCAPE_STARTED;
        } else if (console->escape == ESCAPE_STARTED) {
            console->escape = *c == '[' ? ESCAPE_PARAMETERS : ESCAPE_NONE;
        } else if (console->escape == ESCAPE_PARAMETERS) {
            console->escape = *c >= '@' ? ESCAPE_NONE : ESCAPE_PARAMETERS;
        } else if (g_ascii_isprint(*c) || *c == '\t') {
            append_character(console, *c);
        }
    }
}

char *console_tail(const Console *console)
{
    GString *tail = g_string_new(NULL);

    for (unsigned int i = 1; i <= CONSOLE_TAIL_LINES; i++) {
        const char *line =
            console->lines[(console->current + i) % CONSOLE_TAIL_LINES];

        if (*line) {
            g_string_append_printf(tail, "  %s\n", line);
        }
    }
    return g_string_free(tail, false);
}
