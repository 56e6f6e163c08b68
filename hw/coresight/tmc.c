/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * CoreSight Trace Memory Controller (Arm DDI 0461): a sink that packs trace
 * into frames and keeps them in a ring buffer. Here are its state machine and
 * that ring. Where the buffer lies is up to tmc-etf.c and tmc-etr.c.
 *
 * A flush completes inside the write that asks for it, unless the fault
 * "flush-delay" is on. The states Draining and Disabling are never seen. No
 * trigger input is wired.
 *
 * The manual enters Running only from Disabled. Linux, when it pauses a trace,
 * reprograms a Stopped TMC and sets TraceCaptEn again without clearing it. That
 * restarts this model, unless the property "strict" is set.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "accel/pmu/faults.h"
#include "hw/qdev-properties.h"
#include "migration/vmstate.h"
#include "tmc.h"
#include "trace.h"

REG32(STS, 0x00c)
    FIELD(STS, FULL, 0, 1)
    FIELD(STS, READY, 2, 1)
    FIELD(STS, FTEMPTY, 3, 1)
    FIELD(STS, EMPTY, 4, 1)
    FIELD(STS, MEMERR, 5, 1)
REG32(RRD, 0x010)
REG32(RWP, 0x018)
REG32(TRG, 0x01c)
REG32(CTL, 0x020)
    FIELD(CTL, TRACECAPTEN, 0, 1)
REG32(RWD, 0x024)
REG32(MODE, 0x028)
    FIELD(MODE, MODE, 0, 2)
REG32(LBUFLEVEL, 0x02c)
REG32(CBUFLEVEL, 0x030)
REG32(BUFWM, 0x034)
REG32(RRPHI, 0x038)
REG32(RWPHI, 0x03c)
REG32(FFSR, 0x300)
    FIELD(FFSR, FLINPROG, 0, 1)
    FIELD(FFSR, FTSTOPPED, 1, 1)
REG32(FFCR, 0x304)
    FIELD(FFCR, ENFT, 0, 1)
    FIELD(FFCR, ENTI, 1, 1)
    FIELD(FFCR, FLUSHMAN, 6, 1)
    FIELD(FFCR, STOPONFL, 12, 1)
REG32(PSCR, 0x308)
    FIELD(PSCR, PSCOUNT, 0, 5)

#define FFCR_STORED     0x3733
#define RRD_EMPTY       0xffffffff

/* These values are part of the migration stream. */
enum { TMC_DISABLED, TMC_RUNNING, TMC_STOPPED };
enum { MODE_CIRCULAR, MODE_SOFTWARE_FIFO, MODE_HARDWARE_FIFO };

static const char *tmc_name(CoreSightTMC *s)
{
    return CORESIGHT_COMPONENT(s)->name;
}

static void set_state(CoreSightTMC *s, uint8_t state)
{
    trace_coresight_tmc_state(tmc_name(s), s->state, state, s->write.address,
                              s->full);
    s->state = state;
}

bool coresight_tmc_running(CoreSightTMC *s)
{
    return s->state == TMC_RUNNING;
}

bool coresight_tmc_programmable(CoreSightTMC *s)
{
    if (s->state == TMC_DISABLED || (s->state == TMC_STOPPED && !s->strict)) {
        return true;
    }
    qemu_log_mask(LOG_GUEST_ERROR, "%s: reprogrammed while it is enabled\n",
                  tmc_name(s));
    return false;
}

static void memory_error(CoreSightTMC *s)
{
    s->memory_error = true;
    if (s->state == TMC_RUNNING) {
        set_state(s, TMC_STOPPED);
    }
}

static bool pointers_meet(CoreSightTMC *s)
{
    return s->read.offset == s->write.offset;
}

static bool is_empty(CoreSightTMC *s)
{
    return pointers_meet(s) && !s->unread_lap;
}

static uint64_t capacity_in_words(CoreSightTMC *s)
{
    return CORESIGHT_TMC_GET_CLASS(s)->size(s) / sizeof(uint32_t);
}

static uint32_t unread_words(CoreSightTMC *s)
{
    uint64_t read = s->read.offset / sizeof(uint32_t);
    uint64_t written = s->write.offset / sizeof(uint32_t);

    if (written < read || (pointers_meet(s) && s->unread_lap)) {
        written += MAX(capacity_in_words(s), read);
    }
    return written - read;
}

/* The highest level since the last read. Only RRD makes the level fall. */
static uint32_t read_latched_level(CoreSightTMC *s)
{
    uint32_t peak = MAX(s->earlier_peak, unread_words(s));

    if (s->state != TMC_DISABLED) {
        s->earlier_peak = 0;
    }
    return peak;
}

/* A circular buffer is full once it has wrapped; a FIFO, at its watermark. */
static bool is_full(CoreSightTMC *s)
{
    return s->full ||
           (s->mode != MODE_CIRCULAR && !is_empty(s) &&
            unread_words(s) + (uint64_t)s->watermark >= capacity_in_words(s));
}

/* Access @size bytes, which lie within @p's run, and move past them. */
static bool transfer(CoreSightTMC *s, TMCPointer *p, void *data, size_t size,
                     bool is_write)
{
    CoreSightTMCClass *tc = CORESIGHT_TMC_GET_CLASS(s);

    if (size && size <= p->run &&
        tc->access(s, p->address, data, size, is_write)) {
        p->address += size;
        p->offset += size;
        p->run -= size;
        if (p->run || tc->next_run(s, p)) {
            return true;
        }
    }
    memory_error(s);
    return false;
}

static void store_frames(void *opaque, uint8_t *frames, size_t size)
{
    CoreSightTMC *s = opaque;

    while (size && s->state == TMC_RUNNING) {
        bool overwrites = s->unread_lap;
        size_t n = MIN(size, s->write.run);

        if (s->mode != MODE_CIRCULAR) {
            if (overwrites || s->read.offset > s->write.offset) {
                n = MIN(n, QEMU_ALIGN_DOWN(s->read.offset - s->write.offset,
                                           CORESIGHT_FRAME_SIZE));
            }
            if (!n) {
                /* The FIFO can't stall its sources, so drop the new trace. */
                s->full = true;
                return;
            }
        }
        if (!transfer(s, &s->write, frames, n, true)) {
            return;
        }
        if (overwrites) {
            s->read = s->write;
        } else if (pointers_meet(s)) {
            s->unread_lap = true;
            s->full = true;
        }
        frames += n;
        size -= n;
    }
}

static uint32_t read_word(CoreSightTMC *s)
{
    uint32_t word;

    s->earlier_peak = MAX(s->earlier_peak, unread_words(s));
    if (is_empty(s) || s->memory_error ||
        (s->state == TMC_RUNNING && s->mode == MODE_CIRCULAR) ||
        !transfer(s, &s->read, &word, sizeof(word), false)) {
        return RRD_EMPTY;
    }
    s->unread_lap = false;
    if (s->mode != MODE_CIRCULAR) {
        s->full = false;
    }
    return le32_to_cpu(word);
}

static void tmc_receive(CoreSightComponent *c, unsigned port,
                        const CoreSightTransfer *data)
{
    CoreSightTMC *s = CORESIGHT_TMC(c);

    if (s->state != TMC_RUNNING) {
        return;
    }
    if (s->mode == MODE_HARDWARE_FIFO) {
        coresight_send(c, 0, data);
    } else {
        coresight_formatter_put(&s->formatter, data, store_frames, s);
    }
}

static void start_capture(CoreSightTMC *s)
{
    bool bypass = s->mode == MODE_CIRCULAR &&
                  !(s->ffcr & (R_FFCR_ENFT_MASK | R_FFCR_ENTI_MASK));

    s->full = false;
    s->memory_error = false;
    s->unread_lap = false;
    s->earlier_peak = 0;
    s->write = (TMCPointer) {};
    coresight_formatter_start(&s->formatter, bypass);
    set_state(s, TMC_RUNNING);
    if (!CORESIGHT_TMC_GET_CLASS(s)->rewind(s, &s->write)) {
        memory_error(s);
    }
    s->read = s->write;
}

static void flush_formatter(CoreSightTMC *s)
{
    if (s->state == TMC_RUNNING) {
        coresight_formatter_flush(&s->formatter, store_frames, s);
    }
}

static void write_ctl(CoreSightTMC *s, uint32_t value)
{
    if (!FIELD_EX32(value, CTL, TRACECAPTEN)) {
        s->flush_polls = 0;
        flush_formatter(s);
        set_state(s, TMC_DISABLED);
    } else if (s->state == TMC_STOPPED && s->strict) {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: stays stopped, because capture was "
                      "enabled again without being disabled\n", tmc_name(s));
    } else if (s->state != TMC_RUNNING) {
        start_capture(s);
    }
}

static void complete_manual_flush(CoreSightTMC *s)
{
    flush_formatter(s);
    if (FIELD_EX32(s->ffcr, FFCR, STOPONFL) && s->state == TMC_RUNNING) {
        set_state(s, TMC_STOPPED);
    }
}

/*
 * Advance a delayed flush, and return whether it is still in progress. The
 * delay is counted in status reads, so that the fault is repeatable.
 */
static bool poll_flush(CoreSightTMC *s)
{
    if (s->flush_polls && !--s->flush_polls) {
        complete_manual_flush(s);
    }
    return s->flush_polls;
}

static void write_ffcr(CoreSightTMC *s, uint32_t value)
{
    s->ffcr = value & FFCR_STORED;
    if (FIELD_EX32(value, FFCR, FLUSHMAN) && !s->flush_polls) {
        s->flush_polls = pmu_fault(PMU_FAULT_FLUSH_DELAY) + 1ULL;
        poll_flush(s);
    }
}

static uint32_t read_status(CoreSightTMC *s)
{
    uint32_t status = 0;

    status = FIELD_DP32(status, STS, FULL, is_full(s));
    status = FIELD_DP32(status, STS, READY, s->state != TMC_RUNNING);
    status = FIELD_DP32(status, STS, FTEMPTY, s->state != TMC_RUNNING);
    status = FIELD_DP32(status, STS, EMPTY, is_empty(s));
    return FIELD_DP32(status, STS, MEMERR, s->memory_error);
}

int64_t coresight_tmc_read(CoreSightComponent *c, hwaddr offset)
{
    CoreSightTMC *s = CORESIGHT_TMC(c);
    uint32_t ffsr;

    switch (offset) {
    case A_STS:
        poll_flush(s);
        return read_status(s);
    case A_RRD:
        return read_word(s);
    case A_TMC_RRP:
        return (uint32_t)s->read.address;
    case A_RRPHI:
        return s->read.address >> 32;
    case A_RWP:
        return (uint32_t)s->write.address;
    case A_RWPHI:
        return s->write.address >> 32;
    case A_TRG:
        return s->trigger_count;
    case A_CTL:
        return s->state != TMC_DISABLED;
    case A_MODE:
        return s->mode;
    case A_LBUFLEVEL:
        return read_latched_level(s);
    case A_CBUFLEVEL:
        return unread_words(s);
    case A_BUFWM:
        return s->watermark;
    case A_FFSR:
        ffsr = FIELD_DP32(0, FFSR, FLINPROG, poll_flush(s));
        return FIELD_DP32(ffsr, FFSR, FTSTOPPED, s->state != TMC_RUNNING);
    case A_FFCR:
        return FIELD_DP32(s->ffcr, FFCR, FLUSHMAN, poll_flush(s));
    case A_PSCR:
        return s->sync_period;
    default:
        return -1;
    }
}

bool coresight_tmc_write(CoreSightComponent *c, hwaddr offset, uint32_t value)
{
    CoreSightTMC *s = CORESIGHT_TMC(c);

    switch (offset) {
    case A_CTL:
        write_ctl(s, value);
        break;
    case A_FFCR:
        write_ffcr(s, value);
        break;
    case A_MODE:
        if (coresight_tmc_programmable(s)) {
            s->mode = FIELD_EX32(value, MODE, MODE);
        }
        break;
    case A_TRG:
        s->trigger_count = value;
        break;
    case A_BUFWM:
        s->watermark = value;
        break;
    case A_PSCR:
        s->sync_period = FIELD_EX32(value, PSCR, PSCOUNT);
        break;
    case A_STS:
    case A_TMC_RRP:
    case A_RRPHI:
    case A_RWP:
    case A_RWPHI:
    case A_RWD:
        qemu_log_mask(LOG_UNIMP, "%s: write to 0x%" HWADDR_PRIx " ignored: "
                      "capture starts with an empty buffer\n",
                      tmc_name(s), offset);
        break;
    default:
        return false;
    }
    return true;
}

void coresight_tmc_reset(CoreSightComponent *c)
{
    CoreSightTMC *s = CORESIGHT_TMC(c);

    s->state = TMC_DISABLED;
    s->mode = MODE_CIRCULAR;
    s->ffcr = 0;
    s->trigger_count = 0;
    s->watermark = 0;
    s->earlier_peak = 0;
    s->sync_period = 0;
    s->flush_polls = 0;
    s->full = false;
    s->memory_error = false;
    s->unread_lap = false;
    s->read = s->write = (TMCPointer) {};
    coresight_formatter_start(&s->formatter, false);
}

static const VMStateDescription vmstate_tmc_pointer = {
    .name = TYPE_CORESIGHT_TMC "/pointer",
    .version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(address, TMCPointer),
        VMSTATE_UINT64(run, TMCPointer),
        VMSTATE_UINT64(offset, TMCPointer),
        VMSTATE_UINT64(entry, TMCPointer),
        VMSTATE_END_OF_LIST()
    }
};

static bool peak_needed(void *opaque)
{
    CoreSightTMC *s = opaque;

    return s->earlier_peak > unread_words(s);
}

static const VMStateDescription vmstate_tmc_peak = {
    .name = TYPE_CORESIGHT_TMC "/peak",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = peak_needed,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(earlier_peak, CoreSightTMC),
        VMSTATE_END_OF_LIST()
    }
};

const VMStateDescription vmstate_coresight_tmc = {
    .name = TYPE_CORESIGHT_TMC,
    .version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_CORESIGHT_COMPONENT(parent_obj, CoreSightTMC),
        VMSTATE_UINT8(state, CoreSightTMC),
        VMSTATE_UINT8(mode, CoreSightTMC),
        VMSTATE_UINT32(ffcr, CoreSightTMC),
        VMSTATE_UINT32(trigger_count, CoreSightTMC),
        VMSTATE_UINT32(watermark, CoreSightTMC),
        VMSTATE_UINT32(sync_period, CoreSightTMC),
        VMSTATE_UINT64(flush_polls, CoreSightTMC),
        VMSTATE_BOOL(full, CoreSightTMC),
        VMSTATE_BOOL(memory_error, CoreSightTMC),
        VMSTATE_BOOL(unread_lap, CoreSightTMC),
        VMSTATE_STRUCT(read, CoreSightTMC, 0, vmstate_tmc_pointer, TMCPointer),
        VMSTATE_STRUCT(write, CoreSightTMC, 0, vmstate_tmc_pointer, TMCPointer),
        VMSTATE_STRUCT(formatter, CoreSightTMC, 0, vmstate_coresight_formatter,
                       CoreSightFormatter),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_tmc_peak,
        NULL
    }
};

static const Property tmc_properties[] = {
    DEFINE_PROP_BOOL("strict", CoreSightTMC, strict, false),
};

static void tmc_class_init(ObjectClass *oc, void *data)
{
    CoreSightComponentClass *cc = CORESIGHT_COMPONENT_CLASS(oc);

    device_class_set_props(DEVICE_CLASS(oc), tmc_properties);
    object_class_property_set_description(oc, "strict",
        "Once stopped, capture again only after being disabled");
    cc->peripheral_id = 0x000bb961;
    cc->has_software_lock = true;
    cc->receive = tmc_receive;
}

static const TypeInfo tmc_types[] = {
    {
        .name = TYPE_CORESIGHT_TMC,
        .parent = TYPE_CORESIGHT_COMPONENT,
        .abstract = true,
        .instance_size = sizeof(CoreSightTMC),
        .class_size = sizeof(CoreSightTMCClass),
        .class_init = tmc_class_init,
    },
};

DEFINE_TYPES(tmc_types)
