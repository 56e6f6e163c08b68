/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The packets of ETMv4 and ETE instruction trace, for non-secure AArch64. */

#ifndef HW_CORESIGHT_ETM4_PACKETS_H
#define HW_CORESIGHT_ETM4_PACKETS_H

#define ETM4_ENCODER_SIZE   8192
#define ETM4_MAX_ATOMS      64
#define ETM4_CYCLE_BITS     20

typedef enum ETM4Exception {
    ETM4_EXCEPTION_CALL = 2,
    ETM4_EXCEPTION_TRAP = 3,
    ETM4_EXCEPTION_SERROR = 4,
    ETM4_EXCEPTION_INSN_DEBUG = 6,
    ETM4_EXCEPTION_DATA_DEBUG = 7,
    ETM4_EXCEPTION_ALIGNMENT = 10,
    ETM4_EXCEPTION_INSN_FAULT = 11,
    ETM4_EXCEPTION_DATA_FAULT = 12,
    ETM4_EXCEPTION_IRQ = 14,
    ETM4_EXCEPTION_FIQ = 15,
} ETM4Exception;

/* The caller must ensure that @bytes has room for each packet. */
typedef struct ETM4Encoder {
    /* Atoms not yet in a packet. Bit 0 is the oldest, and 1 means taken. */
    uint64_t atoms;
    unsigned num_atoms;

    /* The decoder's history, against which packets are compressed */
    uint64_t addresses[3];
    uint64_t timestamp;
    uint32_t threshold;     /* cycle count threshold, or 0 if not counting */

    size_t size;
    uint8_t bytes[ETM4_ENCODER_SIZE];
} ETM4Encoder;

/* Flush the pending atoms. Every other function does this first. */
void etm4_put_atoms(ETM4Encoder *e);

/* A-sync and Trace Info. An address with context must follow. */
void etm4_put_sync(ETM4Encoder *e, uint32_t threshold);

/* Trace was lost. A sync must follow. */
void etm4_put_overflow(ETM4Encoder *e);

/* The packets that are nothing but a header */
typedef enum ETM4Mark {
    ETM4_MARK_TRACE_ON = 0x04,
    ETM4_MARK_EXCEPTION_RETURN = 0x07,
    ETM4_MARK_EVENT = 0x71,
} ETM4Mark;

void etm4_put_mark(ETM4Encoder *e, ETM4Mark mark);
void etm4_put_address(ETM4Encoder *e, uint64_t address);

/* An ID that is NULL is left out. */
void etm4_put_address_and_context(ETM4Encoder *e, uint64_t address, unsigned el,
                                  const uint32_t *vmid,
                                  const uint32_t *context_id);

void etm4_put_exception(ETM4Encoder *e, ETM4Exception type,
                        uint64_t return_address);

/* @cycles must be at least the threshold. Returns those that didn't fit. */
uint64_t etm4_put_cycles(ETM4Encoder *e, uint64_t cycles);

/* @cycles have passed since the last cycle count, and remain uncounted. */
void etm4_put_timestamp(ETM4Encoder *e, uint64_t timestamp, uint64_t cycles);

void etm4_put_padding(ETM4Encoder *e, size_t size);

#endif
