/*
 * What --fault can ask for
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FAULTS_H
#define PERFVM_FAULTS_H

#include "vm/config.h"

#define FAULTS_DEVICE_ID "perfvm-faults"

/* Turns KEY=VALUE into a property of the CPU or the device. */
bool fault_add(VmConfig *config, const char *setting, GError **error);

/* The arguments of a qom-set that applies KEY=VALUE. */
GVariant *fault_arguments(const Arch *arch, const char *setting,
                          GError **error);

#endif
