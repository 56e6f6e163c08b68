/*
 * The guest's console: keep its last lines, and watch for warnings and crashes
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_CONSOLE_H
#define PERFVM_CONSOLE_H

#include <glib.h>
#include <stdbool.h>

#define CONSOLE_TAIL_LINES 60
#define CONSOLE_LINE_LENGTH 512
#define CONSOLE_REPORT_SIZE 8192

typedef struct Console {
    const char *firmware_gave_up;
    char lines[CONSOLE_TAIL_LINES][CONSOLE_LINE_LENGTH];    /* a ring */
    unsigned int current;
    unsigned int column;
    enum { ESCAPE_NONE, ESCAPE_STARTED, ESCAPE_PARAMETERS } escape;
    bool echo;
    bool lacked_memory;
    char death[CONSOLE_LINE_LENGTH];    /* why the guest died, or empty */
    /* The kernel's first warning, and the lines after it. */
    char warning[CONSOLE_REPORT_SIZE];
} Console;

/* With @echo, each line is also printed on standard error. */
void console_init(Console *console, const char *firmware_gave_up, bool echo);
void console_feed(Console *console, const char *data, size_t length);

/* Returns the last lines, free of escape sequences and control characters. */
char *console_tail(const Console *console);

#endif
