/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's options. docs/model.md lists them.
 */

#ifndef PERFVM_MODEL_CONFIG_H
#define PERFVM_MODEL_CONFIG_H

#include <glib.h>
#include <qemu-pmu-plugin.h>

#include "cache.h"

/* @size is in bytes for a cache and entries for a TLB. 0 means the CPU's. */
typedef struct Geometry {
    uint32_t size;
    uint32_t ways;
} Geometry;

typedef struct Config {
    Geometry l1i, l1d, l2, llc;
    Geometry itlb, dtlb, l2tlb;
    uint32_t line_bytes;
    uint32_t page_bytes;    /* the size of the smallest page */
    bool has_one_page_size;
    uint32_t policy;        /* a Policy */
    uint32_t prefetch;
    uint32_t history_bits;
    uint32_t counters;
    uint32_t targets;
    uint32_t returns;
    uint32_t timing;
    /* In cycles. Without timing, only precise samples show them. */
    struct Penalties {
        uint32_t tier[QEMU_PMU_MEMORY + 1];
        uint32_t contended;
        uint32_t tlb_refill;
        uint32_t tlb_walk;
        uint32_t mispredict;
    } penalty;
} Config;

/* Each word is KEY=VALUE. Returns NULL, or an error for the caller to free. */
char *config_parse(Config *config, int count, char **words);

/* Fill in what the options left open, from the CPU or else from defaults. */
void config_complete(Config *config, const struct qemu_pmu_cpu *cpu);

/* Fill in @penalties, indexed by event. Events without one are left alone. */
void config_list_penalties(const Config *config, uint16_t *penalties);

/* The longest stall of one access or branch */
uint32_t config_max_stall(const Config *config);

#endif
