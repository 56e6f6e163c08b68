/*
 * The guest's console: keep its tail, and watch it for warnings and a death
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
    char death[CONSOLE_LINE_LENGTH];    /* the cause; empty while it lives */
    char warning[CONSOLE_REPORT_SIZE];  /* the first, and the lines after it */
} Console;

/* With echo, each line goes to standard error too. */
void console_init(Console *console, const char *firmware_gave_up, bool echo);
void console_feed(Console *console, const char *data, size_t length);

/* The last lines, with nothing in them that a terminal would act on. */
char *console_tail(const Console *console);

#endif
