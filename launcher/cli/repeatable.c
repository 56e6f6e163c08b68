/*
 * --repeatable, and the options that choose and log a schedule
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/die.h"
#include "cli/repeatable.h"
#include "results/text.h"
#include "session/stored-dates.h"
#include "util/place.h"
#include "util/report.h"
#include "vm/faults.h"
#include "vm/links.h"

#define MAX_SEEDS 100
#define FIRST_YEAR 1971
#define LAST_YEAR 2099

static struct {
    char *mode, *seed, *seeds, *date, *log;
} given;

static gboolean take_mode(const char *option, const char *value, void *data,
                          GError **error)
{
    given.mode = g_strdup(value ?: "on");
    return true;
}

void repeatable_add_options(GOptionContext *context, bool is_stat)
{
    static const GOptionEntry entries[] = {
        { "repeatable", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME,
          G_OPTION_ARG_CALLBACK, take_mode,
          "Make the whole run repeat (the default of stat)", "on|off" },
        { "seed", 0, 0, G_OPTION_ARG_FILENAME, &given.seed,
          "Choose a repeatable run's schedule and faults (default: 0)", "N" },
        { "date", 0, 0, G_OPTION_ARG_FILENAME, &given.date,
          "Start a repeatable run then (default: 2037-01-01)", "DATE" },
        { "schedule-log", 0, 0, G_OPTION_ARG_FILENAME, &given.log,
          "Log that schedule, to find where two runs part", "FILE" },
        { NULL }
    }, stat_entries[] = {
        { "seeds", 0, 0, G_OPTION_ARG_FILENAME, &given.seeds,
          "Measure this many schedules, and store them all", "N" },
        { NULL }
    };

    g_option_context_add_main_entries(context, entries, NULL);
    if (is_stat) {
        g_option_context_add_main_entries(context, stat_entries, NULL);
    }
}

static uint32_t parse_date(const char *text)
{
    g_autofree char *whole = g_strconcat(
        text, strpbrk(text, "Tt ") ? "" : "T00:00:00", NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(whole, utc);

    if (!date || g_date_time_get_year(date) < FIRST_YEAR ||
        g_date_time_get_year(date) > LAST_YEAR) {
        die("--date takes a date such as 2030-06-01 or 2030-06-01T12:00:00, "
            "from %d to %d, not '%s'", FIRST_YEAR, LAST_YEAR, text);
    }
    return g_date_time_to_unix(date);
}

static bool wants_repeatable(bool is_stat)
{
    if (!given.mode) {
        return is_stat || given.seed || given.date || given.log;
    }
    if (!g_str_equal(given.mode, "on") && !g_str_equal(given.mode, "off")) {
        die("--repeatable takes on or off, not '%s'; put -- before a command",
            given.mode);
    }
    return g_str_equal(given.mode, "on");
}

void repeatable_apply_options(Options *options)
{
    SessionConfig *config = &options->session;

    config->vm.is_repeatable = wants_repeatable(config->is_stat);
    config->seed = arguments_parse_number("--seed", given.seed ?: "0", 0,
                                          UINT32_MAX);
    config->schedule_log = given.log;
    config->has_own_date = given.date;
    config->date = given.date ? parse_date(given.date) : 0;
    options->seeds = arguments_parse_number("--seeds", given.seeds ?: "1", 1,
                                            MAX_SEEDS);
    if (given.log && options->seeds > 1) {
        die("--schedule-log takes one run, so it can't go with --seeds");
    }
}

/* Returns why this machine can't repeat, or NULL if it can. */
static const char *find_obstacle(const SessionConfig *config,
                                 const Parts *parts)
{
    const VmConfig *vm = &config->vm;

    if (!parts->qemu_is_ours) {
        return "PERFVM_QEMU names another QEMU";
    }
    if (vm->net) {
        return "--net connects it to the outside";
    }
    if (config->name || config->control_fd >= 0) {
        return "it is controlled from outside";
    }
    if (vm_has_qemu_option(vm, "accel") || vm_has_qemu_option(vm, "icount") ||
        vm_has_qemu_option(vm, "rtc") || vm_has_qemu_option(vm, "incoming")) {
        return "--qemu-arg gives it another clock";
    }
    return NULL;
}

/* QEMU writes the log, but would report a bad path only after the boot. */
static void create_log(const char *path)
{
    GError *error = NULL;
    Place place;
    int fd;

    if (!place_find_output(&place, path, &error)) {
        die_of(error);
    }
    fd = place_open(&place, O_WRONLY | O_CREAT);
    if (fd < 0) {
        die("cannot write %s: %s", path, g_strerror(errno));
    }
    if (!g_utf8_validate(path, -1, NULL)) {
        die("--schedule-log takes a name in UTF-8");
    }
    close(fd);
    place_free(&place);
}

char *repeatable_date_text(const SessionConfig *config)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(config->date);

    return config->date ? g_date_time_format_iso8601(date) : g_strdup("");
}

static void start_after_stored_dates(SessionConfig *config)
{
    g_autofree char *directory = NULL, *date = NULL, *shown = NULL;

    config->date = MIN(dates_find_start(&config->vm, &directory), UINT32_MAX);
    if (config->date) {
        date = repeatable_date_text(config);
        shown = text_printable(directory);
        report("an earlier run stored the time of a file in %s, so this one "
               "starts later, as with --date %s", shown, date);
    }
}

void repeatable_settle(SessionConfig *config, const Parts *parts)
{
    VmConfig *vm = &config->vm;
    g_autofree char *fault_seed = g_strdup_printf("seed=%u", config->seed);
    g_autoptr(GError) error = NULL;

    config->why_unrepeatable = vm->is_repeatable ? find_obstacle(config, parts)
                                                 : NULL;
    vm->is_repeatable &= !config->why_unrepeatable;
    if ((given.log || given.date) && !vm->is_repeatable) {
        die("%s needs a repeatable run, and %s",
            given.log ? "--schedule-log" : "--date",
            config->why_unrepeatable ?: "that is turned off");
    }
    if (vm->is_repeatable && !given.date) {
        start_after_stored_dates(config);
    }
    if (given.log) {
        create_log(given.log);
    }
    if (vm->is_repeatable && !config->stays_in_place &&
        !links_replace_share(vm, &error)) {
        report("%s, so the counts also follow the directory's name",
               error->message);
    }
    if (!vm->is_repeatable && given.seed && *vm->faults &&
        !g_environ_getenv(vm->faults, "seed")) {
        fault_add(vm, fault_seed, NULL);
    }
}
