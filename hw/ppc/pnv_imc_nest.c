/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PowerNV In-Memory Collection: a chip's nest counters and their control
 * block, both in HOMER.
 *
 * On hardware the block is memory that microcode polls. Here it is I/O, so
 * that a command takes effect at once and nothing has to poll.
 */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "pnv_imc_internal.h"
#include "hw/ppc/pnv_chip.h"
#include "trace.h"

/* The fields of the control block, each a big-endian u64 */
#define CONTROL_STATUS      0x00
#define CONTROL_COMMAND     0x08
#define CONTROL_SPEED       0x10
#define CONTROL_AVAILABLE   0x18
#define CONTROL_MODE        0x20

enum { STATUS_RUNNING = 1, STATUS_PAUSED };
enum { COMMAND_NONE, COMMAND_RESUME, COMMAND_PAUSE, COMMAND_RESTART };

#define AVAILABLE_MCS01     PPC_BITMASK(1, 2)

static void set_running(PnvImcNest *nest, bool running)
{
    pnv_imc_collector_set_running(&nest->collector, running);
    stq_be_p(&nest->control[CONTROL_STATUS],
             running ? STATUS_RUNNING : STATUS_PAUSED);
}

static void run_command(PnvImcNest *nest, uint64_t command)
{
    trace_pnv_imc_nest_command(nest->homer->chip->chip_id, command);
    switch (command) {
    case COMMAND_NONE:
        break;
    case COMMAND_RESTART:
        pnv_imc_collector_clear(&nest->collector);
        /* fall through */
    case COMMAND_RESUME:
        set_running(nest, true);
        break;
    case COMMAND_PAUSE:
        set_running(nest, false);
        break;
    default:
        qemu_log_mask(LOG_GUEST_ERROR, "IMC: unknown nest command 0x%" PRIx64
                      "\n", command);
    }
}

static uint64_t control_read(void *opaque, hwaddr addr, unsigned size)
{
    const PnvImcNest *nest = opaque;

    return ldn_be_p(&nest->control[addr], size);
}

static void control_write(void *opaque, hwaddr addr, uint64_t value,
                          unsigned size)
{
    PnvImcNest *nest = opaque;
    hwaddr field = ROUND_DOWN(addr, sizeof(uint64_t));

    if (field == CONTROL_STATUS || field == CONTROL_AVAILABLE) {
        qemu_log_mask(LOG_GUEST_ERROR, "IMC: write to read-only nest control "
                      "field 0x%" HWADDR_PRIx "\n", field);
        return;
    }
    stn_be_p(&nest->control[addr], size, value);
    if (field == CONTROL_COMMAND) {
        run_command(nest, ldq_be_p(&nest->control[field]));
    } else if (value) {
        qemu_log_mask(LOG_UNIMP, "IMC: the nest's %s has no effect\n",
                      field == CONTROL_SPEED ? "speed" : "debug mode");
    }
}

static const MemoryRegionOps control_ops = {
    .read = control_read,
    .write = control_write,
    .valid.min_access_size = 1,
    .valid.max_access_size = 8,
    .impl.min_access_size = 1,
    .impl.max_access_size = 8,
    .endianness = DEVICE_BIG_ENDIAN,
};

/*
 * Linux reads the counters through its linear map, which covers only RAM.
 * Firmware finds the new address in the HOMER BAR, and reserves that memory.
 */
static void move_homer_into_ram(PnvHomer *homer)
{
    PnvChip *chip = homer->chip;

    homer->base = ROUND_DOWN(chip->ram_start + chip->ram_size,
                             PNV_HOMER_SIZE) - PNV_HOMER_SIZE;
    memory_region_del_subregion(get_system_memory(), &homer->mem);
    memory_region_add_subregion_overlap(get_system_memory(), homer->base,
                                        &homer->mem, 1);
}

/* The nest starts paused, so that it costs nothing unless the guest uses it. */
void pnv_imc_nest_reset(PnvImcNest *nest)
{
    memset(nest->control, 0, sizeof(nest->control));
    stq_be_p(&nest->control[CONTROL_AVAILABLE], AVAILABLE_MCS01);
    set_running(nest, false);
    pnv_imc_collector_set_base(&nest->collector, "HOMER",
                               nest->homer->base + IMC_NEST_OFFSET);
    pnv_imc_collector_clear(&nest->collector);
}

static const VMStateDescription vmstate_nest = {
    .name = "pnv-imc-nest",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(collector, PnvImcNest, 1, vmstate_pnv_imc_collector,
                       PnvImcCollector),
        VMSTATE_BUFFER(control, PnvImcNest),
        VMSTATE_END_OF_LIST()
    },
};

PnvImcNest *pnv_imc_nest_new(Object *owner, PnvChip *chip)
{
    PnvImcNest *nest = g_new0(PnvImcNest, 1);

    nest->homer = PNV_HOMER(object_resolve_path_component(OBJECT(chip),
                                                          "homer"));
    move_homer_into_ram(nest->homer);
    pnv_imc_collector_init(&nest->collector, &pnv_imc_nest_events);
    memory_region_init_io(&nest->control_region, owner, &control_ops, nest,
                          "imc-nest-control", sizeof(nest->control));
    memory_region_add_subregion(&nest->homer->mem,
                                IMC_NEST_OFFSET + IMC_NEST_CONTROL_OFFSET,
                                &nest->control_region);
    vmstate_register(NULL, chip->chip_id, &vmstate_nest, nest);
    return nest;
}
