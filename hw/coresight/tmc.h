/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Trace Memory Controller: the base class of the ETF and the ETR */

#ifndef HW_CORESIGHT_TMC_H
#define HW_CORESIGHT_TMC_H

#include "hw/coresight/component.h"

/* formatter.c, which interleaves trace streams in frames */

#define CORESIGHT_FRAME_SIZE 16

/* Receives whole frames. */
typedef void CoreSightFramesFn(void *opaque, uint8_t *frames, size_t size);

typedef struct CoreSightFormatter {
    uint8_t frame[CORESIGHT_FRAME_SIZE];
    uint8_t used;
    uint8_t id;
    uint8_t frames_since_id;
    bool bypass;
    bool needs_flush;
} CoreSightFormatter;

/* With @bypass, bytes pass as they are, without their trace ID. */
void coresight_formatter_start(CoreSightFormatter *f, bool bypass);

void coresight_formatter_put(CoreSightFormatter *f,
                             const CoreSightTransfer *transfer,
                             CoreSightFramesFn *output, void *opaque);

void coresight_formatter_flush(CoreSightFormatter *f,
                               CoreSightFramesFn *output, void *opaque);

extern const VMStateDescription vmstate_coresight_formatter;

/* tmc.c */

#define TYPE_CORESIGHT_TMC "coresight-tmc"
OBJECT_DECLARE_TYPE(CoreSightTMC, CoreSightTMCClass, CORESIGHT_TMC)

REG32(TMC_RSZ, 0x004)
REG32(TMC_RRP, 0x014)

FIELD(TMC_DEVID, CONFIGTYPE, 6, 2)
FIELD(TMC_DEVID, MEMWIDTH, 8, 3)

#define TMC_MEMWIDTH_64 3

/* A place in the buffer. */
typedef struct TMCPointer {
    uint64_t address;   /* what RRP or RWP shows */
    uint64_t run;       /* how many bytes are contiguous from there */
    uint64_t offset;    /* from the buffer's start */
    uint64_t entry;     /* address of the next scatter-gather entry */
} TMCPointer;

struct CoreSightTMC {
    CoreSightComponent parent_obj;

    bool strict;

    uint8_t state;
    uint8_t mode;
    uint32_t ffcr;
    uint32_t trigger_count;
    uint32_t watermark;
    uint32_t earlier_peak;  /* the most words held before a read of RRD */
    uint32_t sync_period;
    uint64_t flush_polls;   /* status reads until a delayed flush completes */
    bool full;
    bool memory_error;
    bool unread_lap;    /* if set, equal pointers mean full and not empty */
    TMCPointer read;
    TMCPointer write;
    CoreSightFormatter formatter;
};

struct CoreSightTMCClass {
    CoreSightComponentClass parent_class;

    uint64_t (*size)(CoreSightTMC *s);  /* in bytes */
    /* These return false on a memory error. */
    bool (*rewind)(CoreSightTMC *s, TMCPointer *p);
    /* Move @p to the next contiguous run. On a wrap, its offset becomes 0. */
    bool (*next_run)(CoreSightTMC *s, TMCPointer *p);
    bool (*access)(CoreSightTMC *s, uint64_t address, void *data, size_t size,
                   bool is_write);
};

/* The registers and the reset that both configurations have. */
int64_t coresight_tmc_read(CoreSightComponent *c, hwaddr offset);
bool coresight_tmc_write(CoreSightComponent *c, hwaddr offset, uint32_t value);
void coresight_tmc_reset(CoreSightComponent *c);

/* Whether the buffer may be reprogrammed now. Logs a guest error if not. */
bool coresight_tmc_programmable(CoreSightTMC *s);

bool coresight_tmc_running(CoreSightTMC *s);

extern const VMStateDescription vmstate_coresight_tmc;

#define VMSTATE_CORESIGHT_TMC(_field, _state) \
    VMSTATE_STRUCT(_field, _state, 0, vmstate_coresight_tmc, CoreSightTMC)

#endif
