/*
 * The console's tail, and the deaths that it shows
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "vm/console.h"

static Console console;

static void feed_bytewise(const char *text)
{
    console_init(&console, "nothing to boot", false);
    for (; *text; text++) {
        console_feed(&console, text, 1);
    }
}

static void test_warnings(void)
{
    feed_bytewise("[    0.1] Speculative Return Stack Overflow: WARNING: no\n"
                  "Command line: BUG: none\n");
    g_assert_cmpstr(console.warning, ==, "");
    feed_bytewise("before\n[ 1.0][  T1] WARNING: CPU: 0\r\n[ 1.1] trace\n");
    g_assert_cmpstr(console.warning, ==,
                    "  [ 1.0][  T1] WARNING: CPU: 0\n  [ 1.1] trace\n");
    feed_bytewise("Oops[#1]:\n");
    g_assert_cmpstr(console.warning, ==, "  Oops[#1]:\n");
    /* Lockdep turns itself off with this, and never says WARNING. */
    feed_bytewise("INFO: trying to register non-static key.\n");
    g_assert_nonnull(strstr(console.warning, "non-static key"));
}

static void test_deaths(void)
{
    feed_bytewise("[ 1.0] Kernel panic - not syncing: no init\r\n"
                  "[ 1.1] ---[ end Kernel panic - not syncing: no init ]---\n");
    g_assert_cmpstr(console.death, ==, "the guest's kernel panicked: no init");
    feed_bytewise("perfvm-init: no driver\r\n");
    g_assert_cmpstr(console.death, ==, "no driver");
    feed_bytewise("\033[2Jnothing \033[1mto boot\n");
    g_assert_cmpstr(console.death, ==,
                    "the firmware could not start the kernel");
    feed_bytewise("Kernel command line: panic=-1\n");
    g_assert_cmpstr(console.death, ==, "");
}

static void test_tail(void)
{
    g_autoptr(GString) input = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new(NULL);
    g_autofree char *tail = NULL;

    for (int i = 1; i <= 1000; i++) {
        g_string_append_printf(input, "\r\n\033[0;1mline %d\a", i);
        if (i > 1000 - CONSOLE_TAIL_LINES) {
            g_string_append_printf(expected, "  line %d\n", i);
        }
    }
    feed_bytewise(input->str);
    tail = console_tail(&console);
    g_assert_cmpstr(tail, ==, expected->str);
}

static void test_noise(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *tail = NULL;

    console_init(&console, NULL, false);
    for (int i = 0; i < 200000; i++) {
        /* Few enough newlines that lines overflow. */
        char byte = g_rand_int(random);

        if (byte != '\n' || i % 16 == 0) {
            console_feed(&console, &byte, 1);
        }
    }
    tail = console_tail(&console);
    g_assert_cmpuint(strlen(tail), >, 0);
    for (char *c = tail; *c; c++) {
        g_assert_true(g_ascii_isprint(*c) || *c == '\n' || *c == '\t');
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/console/deaths", test_deaths);
    g_test_add_func("/console/warnings", test_warnings);
    g_test_add_func("/console/tail", test_tail);
    g_test_add_func("/console/noise", test_noise);
    return g_test_run();
}
