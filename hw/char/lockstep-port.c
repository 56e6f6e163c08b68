/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A virtio-serial port for a repeatable machine. Each write by the guest is a
 * question, and the machine is paused until the host has answered it.
 *
 * On the chardev, both sides send messages: a little-endian 32-bit length, and
 * that many bytes. The host sets the length's top bit in the last message of an
 * answer. Unsolicited messages reach the guest too, but not at a repeatable
 * time.
 */

#include "qemu/osdep.h"
#include "accel/repeatable.h"
#include "chardev/char-fe.h"
#include "hw/core/cpu.h"
#include "hw/virtio/virtio-serial.h"
#include "qapi/error.h"
#include "qemu/units.h"

#define TYPE_LOCKSTEP_PORT "lockstep-port"
OBJECT_DECLARE_SIMPLE_TYPE(LockstepPort, LOCKSTEP_PORT)

#define ENDS_ANSWER     (1u << 31)
#define MAX_QUESTION    (64 * KiB)
/* This bounds the memory used for a guest that asks but never reads. */
#define MAX_UNREAD      (16 * MiB)

struct LockstepPort {
    VirtIOSerialPort parent_obj;

    CharBackend chr;
    uint32_t open_questions;
    bool holds;

    /* The message that is being received from the host */
    uint8_t header[4];
    uint32_t header_bytes;
    uint32_t body_bytes;

    GByteArray *unread;
};

static void set_hold(LockstepPort *s, bool holds)
{
    if (holds && !s->holds) {
        pmu_schedule_hold();
    } else if (!holds && s->holds) {
        pmu_schedule_release();
    }
    s->holds = holds;
}

static ssize_t send_question(VirtIOSerialPort *port, const uint8_t *data,
                             ssize_t length)
{
    LockstepPort *s = LOCKSTEP_PORT(port);

    for (ssize_t done = 0; done < length; done += MAX_QUESTION) {
        uint32_t size = MIN(length - done, MAX_QUESTION);
        g_autofree uint8_t *message = g_malloc(sizeof(size) + size);

        stl_le_p(message, size);
        memcpy(message + sizeof(size), data + done, size);
        qemu_chr_fe_write_all(&s->chr, message, sizeof(size) + size);
        s->open_questions++;
        set_hold(s, true);
    }
    return length;
}

static void fill_guest_buffers(VirtIOSerialPort *port)
{
    LockstepPort *s = LOCKSTEP_PORT(port);

    if (s->unread->len && !s->open_questions) {
        g_byte_array_remove_range(s->unread, 0, virtio_serial_write(
            port, s->unread->data, s->unread->len));
        qemu_chr_fe_accept_input(&s->chr);
    }
}

static void deliver_answer(CPUState *cpu, run_on_cpu_data data)
{
    LockstepPort *s = data.host_ptr;

    if (DEVICE(s)->realized) {
        fill_guest_buffers(VIRTIO_SERIAL_PORT(s));
        set_hold(s, s->open_questions);
    }
    object_unref(s);
}

static int can_receive(void *opaque)
{
    LockstepPort *s = opaque;

    if (s->header_bytes < sizeof(s->header)) {
        return sizeof(s->header) - s->header_bytes;
    }
    return MIN((ldl_le_p(s->header) & ~ENDS_ANSWER) - s->body_bytes,
               MAX_UNREAD - s->unread->len);
}

static void receive(void *opaque, const uint8_t *data, int length)
{
    LockstepPort *s = opaque;
    uint32_t header;

    if (s->header_bytes < sizeof(s->header)) {
        memcpy(s->header + s->header_bytes, data, length);
        s->header_bytes += length;
    } else {
        g_byte_array_append(s->unread, data, length);
        s->body_bytes += length;
    }
    header = ldl_le_p(s->header);
    if (s->header_bytes == sizeof(s->header) &&
        s->body_bytes == (header & ~ENDS_ANSWER)) {
        s->header_bytes = s->body_bytes = 0;
        s->open_questions -= (header & ENDS_ANSWER) && s->open_questions;
        if (!s->open_questions) {
            async_run_on_cpu(first_cpu, deliver_answer,
                             RUN_ON_CPU_HOST_PTR(object_ref(s)));
        }
    }
}

static void lockstep_port_realize(DeviceState *dev, Error **errp)
{
    LockstepPort *s = LOCKSTEP_PORT(dev);

    if (!pmu_repeatable) {
        error_setg(errp, "a lockstep-port needs -accel tcg,repeatable=on");
    } else if (!qemu_chr_fe_backend_connected(&s->chr)) {
        error_setg(errp, "a lockstep-port needs a chardev");
    } else {
        s->unread = g_byte_array_new();
        qemu_chr_fe_set_handlers(&s->chr, can_receive, receive, NULL, NULL, s,
                                 NULL, true);
        virtio_serial_open(VIRTIO_SERIAL_PORT(s));
    }
}

static void lockstep_port_unrealize(DeviceState *dev)
{
    LockstepPort *s = LOCKSTEP_PORT(dev);

    qemu_chr_fe_deinit(&s->chr, false);
    set_hold(s, false);
    g_byte_array_unref(s->unread);
}

static int lockstep_port_pre_save(void *opaque)
{
    LockstepPort *s = opaque;

    return s->unread->len || s->header_bytes ? -EBUSY : 0;
}

static int lockstep_port_post_load(void *opaque, int version_id)
{
    LockstepPort *s = opaque;

    set_hold(s, s->open_questions);
    return 0;
}

static const VMStateDescription vmstate_lockstep_port = {
    .name = TYPE_LOCKSTEP_PORT,
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_save = lockstep_port_pre_save,
    .post_load = lockstep_port_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(open_questions, LockstepPort),
        VMSTATE_END_OF_LIST()
    },
};

static const Property lockstep_port_properties[] = {
    DEFINE_PROP_CHR("chardev", LockstepPort, chr),
};

static void lockstep_port_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    VirtIOSerialPortClass *pc = VIRTIO_SERIAL_PORT_CLASS(oc);

    dc->desc = "A port that stops the machine until the host has answered";
    dc->vmsd = &vmstate_lockstep_port;
    device_class_set_props(dc, lockstep_port_properties);
    pc->realize = lockstep_port_realize;
    pc->unrealize = lockstep_port_unrealize;
    pc->have_data = send_question;
    pc->guest_writable = fill_guest_buffers;
}

static const TypeInfo lockstep_port_types[] = {
    {
        .name = TYPE_LOCKSTEP_PORT,
        .parent = TYPE_VIRTIO_SERIAL_PORT,
        .instance_size = sizeof(LockstepPort),
        .class_init = lockstep_port_class_init,
    },
};

DEFINE_TYPES(lockstep_port_types)
