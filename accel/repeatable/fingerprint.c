/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The fingerprint of a run: a hash of when and where each turn began and each
 * exception was taken. An optional log lists what went into the hash.
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/xxhash.h"
#include "internal.h"

static uint64_t fingerprint;
static FILE *log_file;

void pmu_fingerprint_add(CPUState *cpu, uint64_t pc, int what)
{
    int64_t now = pmu_clock_read();

    fingerprint = qemu_xxhash64_4(fingerprint, now, pc,
                                  deposit64(cpu->cpu_index, 32, 32, what));
    if (!log_file) {
        return;
    }
    fprintf(log_file, "%" PRId64 " cpu%d 0x%" PRIx64, now, cpu->cpu_index, pc);
    if (what >= 0) {
        fprintf(log_file, " exception %d\n", what);
    } else {
        fputs(what == PMU_NEW_TURN ? " turn\n" : " interrupt\n", log_file);
    }
}

bool pmu_fingerprint_restart(const char *log, Error **errp)
{
    int fd = log ? qemu_create(log, O_WRONLY | O_TRUNC, 0666, errp) : -1;

    if (log && fd < 0) {
        return false;
    }
    if (log_file) {
        fclose(log_file);
    }
    log_file = log ? fdopen(fd, "w") : NULL;
    fingerprint = 0;
    return true;
}

bool pmu_fingerprint_read(uint64_t *value, Error **errp)
{
    if (log_file && (fflush(log_file) || ferror(log_file))) {
        error_setg_errno(errp, errno, "cannot write the schedule's log");
        return false;
    }
    *value = fingerprint;
    return true;
}
