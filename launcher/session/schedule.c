/*
 * A repeatable machine's schedule: its seed, its date and its fingerprint
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <sys/stat.h>
#include <unistd.h>

#include "session/schedule.h"
#include "vm/faults.h"

static JsonObject *result_of(JsonNode *reply)
{
    return json_object_get_object_member(json_node_get_object(reply), "return");
}

static void on_date(JsonNode *reply, void *opaque)
{
    Schedule *schedule = opaque;
    const char *failure = monitor_error(reply);

    schedule->on_started(schedule->opaque, failure ? 0 :
        json_object_get_int_member(result_of(reply), "date"), failure);
}

static void on_restarted(JsonNode *reply, void *opaque)
{
    Schedule *schedule = opaque;

    if (monitor_error(reply)) {
        on_date(reply, schedule);
    } else {
        monitor_execute(schedule->monitor, "query-schedule", NULL, on_date,
                        schedule);
    }
}

/*
 * The faults' seed is set through QMP rather than on QEMU's command line, so
 * that one snapshot serves all seeds.
 */
static void seed_faults(Schedule *schedule)
{
    const VmConfig *vm = &schedule->config->vm;
    g_autofree char *setting = g_strdup_printf("seed=%u",
                                               schedule->config->seed);

    if (*vm->faults && !g_environ_getenv(vm->faults, "seed")) {
        monitor_execute(schedule->monitor, "qom-set",
                        fault_arguments(vm->arch, setting, NULL), NULL, NULL);
    }
}

/* Whether stdin is a terminal, or a pipe or socket that still has a writer. */
static bool input_may_come(void)
{
    struct pollfd input = { STDIN_FILENO, POLLRDHUP };
    struct stat status;

    if (fstat(STDIN_FILENO, &status) || poll(&input, 1, 0) > 0) {
        return false;
    }
    return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
           isatty(STDIN_FILENO);
}

void schedule_start(Schedule *schedule, ScheduleFn *on_started, void *opaque)
{
    const SessionConfig *config = schedule->config;
    GVariantDict arguments;

    schedule->on_started = on_started;
    schedule->opaque = opaque;
    seed_faults(schedule);
    g_variant_dict_init(&arguments, NULL);
    g_variant_dict_insert(&arguments, "seed", "u", config->seed);
    if (config->schedule_log) {
        g_variant_dict_insert(&arguments, "log", "s", config->schedule_log);
    }
    if (config->gigahertz) {
        g_variant_dict_insert(&arguments, "gigahertz", "u", config->gigahertz);
    }
    if (config->date) {
        g_variant_dict_insert(&arguments, "date", "u", config->date);
    }
    /*
     * Make the guest's sleep take real time. Otherwise its timeouts would
     * expire at once, before the writer had a chance to send the input.
     */
    if (input_may_come()) {
        monitor_execute(schedule->monitor, "pace-schedule", NULL, NULL, NULL);
    }
    monitor_execute(schedule->monitor, "restart-schedule",
                    g_variant_dict_end(&arguments), on_restarted, schedule);
}

void schedule_abandon(void *opaque, const char *cause)
{
    Schedule *schedule = opaque;

    schedule->outcome->why_unrepeatable = cause;
    monitor_execute(schedule->monitor, "pace-schedule", NULL, NULL, NULL);
}

static void on_fingerprint(JsonNode *reply, void *opaque)
{
    Outcome *outcome = opaque;

    if (monitor_error(reply)) {
        outcome_add_hint(outcome, monitor_error(reply));
        outcome->has_lost_bytes = true;
    } else {
        outcome->fingerprint = g_strdup(
            json_object_get_string_member(result_of(reply), "fingerprint"));
    }
}

void schedule_finish(Schedule *schedule)
{
    monitor_execute(schedule->monitor, "query-schedule", NULL, on_fingerprint,
                    schedule->outcome);
}
