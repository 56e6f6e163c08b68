/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CoreSight formatter, which interleaves trace streams in frames. */

#ifndef HW_CORESIGHT_FORMATTER_H
#define HW_CORESIGHT_FORMATTER_H

#include "hw/coresight/component.h"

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

#endif
