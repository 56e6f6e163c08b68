/*
 * Keep sampling from taking all of the guest's time
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * The kernel shortens the period of an event until it has the frequency that
 * was asked for. If the samples take longer than that allows, nothing else ever
 * runs again. The kernel's own cure drops samples of fixed periods too, and is
 * turned off. So init sees each perf_event_open(), and shares a frequency that
 * the emulator can keep up among the events that run together.
 */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest/init.h"

/*
 * The first is perf's default, and takes up to half the time on a busy host.
 * The model slows the handler too, and the last of its events before a sample
 * run one instruction at a time. That takes no time on a repeatable machine.
 */
#define TOTAL_FREQUENCY 4000
#define TOTAL_FREQUENCY_OF_ACCESSES 1000
#define TOTAL_FREQUENCY_WITH_MODEL 200

/* A handler takes 400 to 1000 instructions, or more with lockdep. */
#define SHORT_PERIOD 5000

typedef struct Sampler {
    struct Sampler *next;
    pid_t opener;
    int fd;
    pid_t pid;
    int cpu;
    uint64_t frequency;     /* 0 for a fixed period */
    uint32_t short_period;  /* or 0 */
    uint64_t total_frequency;   /* of all that run with it */
} Sampler;

static Sampler *samplers;
static bool cycles_use_model;
static uint64_t lowered_to;

void sampling_note_timing(void)
{
    cycles_use_model = true;
}

static bool interrupts(const struct perf_event_attr *attr)
{
    switch (attr->type) {
    case PERF_TYPE_HARDWARE:
    case PERF_TYPE_HW_CACHE:
    case PERF_TYPE_RAW:
        return true;
    case PERF_TYPE_SOFTWARE:
        return attr->config == PERF_COUNT_SW_CPU_CLOCK ||
               attr->config == PERF_COUNT_SW_TASK_CLOCK;
    default:
        /* Elsewhere than on Arm, the core PMU has the raw type. */
        return perf_is_type_of(attr->type, "{armv?*,ibs_*}");
    }
}

static bool is_generic(const struct perf_event_attr *attr, uint64_t event)
{
    return attr->type == PERF_TYPE_HARDWARE &&
           (attr->config & PERF_HW_EVENT_MASK) == event;
}

/* On these, perf finds "instructions" in sysfs, and passes a raw event. */
static bool is_raw_instructions(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_RAW &&
           ((calls_own_arch() == AUDIT_ARCH_X86_64 && attr->config == 0xc0) ||
            (calls_own_arch() == AUDIT_ARCH_PPC64LE && attr->config == 0x2));
}

/* Any other raw event may be one of the model's. */
static bool may_use_model(const struct perf_event_attr *attr)
{
    if (attr->type >= PERF_TYPE_MAX && perf_is_type_of(attr->type, "ibs_*")) {
        return cycles_use_model;
    }
    return attr->type != PERF_TYPE_SOFTWARE && !is_raw_instructions(attr) &&
           !is_generic(attr, PERF_COUNT_HW_INSTRUCTIONS) &&
           !is_generic(attr, PERF_COUNT_HW_BRANCH_INSTRUCTIONS) &&
           (cycles_use_model || !is_generic(attr, PERF_COUNT_HW_CPU_CYCLES));
}

static uint64_t total_frequency_with(const struct perf_event_attr *attr)
{
    if (clock_is_repeatable()) {
        return TOTAL_FREQUENCY;
    }
    if ((attr->sample_type & PERF_SAMPLE_DATA_SRC) && !cycles_use_model) {
        return TOTAL_FREQUENCY_OF_ACCESSES;
    }
    return may_use_model(attr) ? TOTAL_FREQUENCY_WITH_MODEL : TOTAL_FREQUENCY;
}

/* We never see the call's result, which will be the lowest free number. */
static int next_fd_of(pid_t pid)
{
    char path[32];
    struct dirent *entry;
    DIR *fds;
    int fd = 0;

    snprintf(path, sizeof(path), "/proc/%d/fd", pid);
    fds = opendir(path);
    while (fds && (entry = readdir(fds)) && atoi(entry->d_name) <= fd) {
        fd += *entry->d_name != '.';
    }
    if (fds) {
        closedir(fds);
    }
    return fd;
}

static bool run_together(const Sampler *a, const Sampler *b)
{
    return (a->cpu == b->cpu || a->cpu < 0 || b->cpu < 0) &&
           (a->pid == b->pid || a->pid < 0 || b->pid < 0);
}

static bool has_gone(const Sampler *old, const Sampler *new)
{
    char path[64], target[32] = "";

    if (old->opener == new->opener && old->fd == new->fd) {
        return true;
    }
    if (old->opener == new->opener && !run_together(old, new)) {
        return false;
    }
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", old->opener, old->fd);
    (void)!readlink(path, target, sizeof(target) - 1);
    return strcmp(target, "anon_inode:[perf_event]");
}

static void forget_closed(const Sampler *new)
{
    for (Sampler **link = &samplers, *old; (old = *link);) {
        if (has_gone(old, new)) {
            *link = old->next;
            free(old);
        } else {
            link = &old->next;
        }
    }
}

static uint64_t fair_frequency(const Sampler *new)
{
    uint64_t total = TOTAL_FREQUENCY;
    int count = 0;

    for (const Sampler *each = samplers; each; each = each->next) {
        if (run_together(each, new)) {
            total = MIN(total, each->total_frequency);
            count += !!each->frequency;
        }
    }
    return howmany(total, MAX(count, 1));
}

/* Another thread could have taken the number that we expected. */
static bool has_one_thread(pid_t pid)
{
    struct stat status;
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/task", pid);
    return !stat(path, &status) && status.st_nlink == 3;
}

/* For an event with a frequency, this request sets that. */
static void lower_open_event(const Sampler *sampler)
{
    int process = syscall(SYS_pidfd_open, sampler->opener, 0);
    int event = syscall(SYS_pidfd_getfd, process, sampler->fd, 0);

    if (has_one_thread(sampler->opener)) {
        ioctl(event, PERF_EVENT_IOC_PERIOD, &sampler->frequency);
    }
    close(event);
    close(process);
}

/* Returns whether the new event's own frequency has changed. */
static bool admit(Sampler new)
{
    uint64_t limit;

    new.fd = next_fd_of(new.opener);
    forget_closed(&new);
    new.next = samplers;
    samplers = memcpy(malloc(sizeof(new)), &new, sizeof(new));
    limit = fair_frequency(&new);
    for (Sampler *each = samplers; each; each = each->next) {
        if (run_together(each, &new) && each->frequency > limit) {
            each->frequency = limit;
            lowered_to = MIN(lowered_to ?: limit, limit);
            if (each != samplers) {
                lower_open_event(each);
            }
        }
    }
    return samplers->frequency != new.frequency;
}

void sampling_answer(const struct seccomp_notif *call,
                     struct seccomp_notif_resp *answer)
{
    struct perf_event_attr attr = { 0 };
    uint64_t address = call->data.args[0];
    Sampler new = {
        .opener = call->pid,
        .pid = (pid_t)call->data.args[1] ?: call->pid,
        .cpu = call->data.args[2],
    };
    char path[32];
    int memory;

    answer->flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    /* Unlike process_vm_writev(), this can change a constant. */
    snprintf(path, sizeof(path), "/proc/%d/mem", call->pid);
    memory = open(path, O_RDWR | O_CLOEXEC);
    (void)!pread(memory, &attr, PERF_ATTR_SIZE_VER1, address);
    if (precise_is_refused(call, &attr)) {
        *answer = (struct seccomp_notif_resp) { call->id, 0, -EOPNOTSUPP };
    } else if (attr.sample_period && interrupts(&attr)) {
        if (precise_add_filter(&attr)) {
            (void)!pwrite(memory, &attr.config2, sizeof(attr.config2),
                          address + offsetof(typeof(attr), config2));
        }
        new.frequency = attr.freq ? attr.sample_freq : 0;
        if (!attr.freq && !attr.exclude_kernel &&
            attr.sample_period < SHORT_PERIOD) {
            new.short_period = attr.sample_period;
        }
        new.total_frequency = total_frequency_with(&attr);
        if (admit(new)) {
            (void)!pwrite(memory, &samplers->frequency, sizeof(uint64_t),
                          address + offsetof(typeof(attr), sample_freq));
        }
    } else if (samplers) {
        new.fd = next_fd_of(new.opener);
        forget_closed(&new);
    }
    close(memory);
}

uint32_t sampling_short_period(void)
{
    uint32_t period = 0;

    for (const Sampler *each = samplers; each; each = each->next) {
        if (each->short_period) {
            return each->short_period;
        }
        period = each->frequency ? PERIOD_BY_FREQUENCY : period;
    }
    return period;
}

void sampling_forget_closed(void)
{
    forget_closed(&(Sampler) { 0 });
}

const char *sampling_explain(void)
{
    static char text[160];

    snprintf(text, sizeof(text), "sampling was slowed to %lu Hz, to leave the "
             "program time to run; a fixed period (-c) is never changed",
             lowered_to);
    return lowered_to ? text : NULL;
}
