/*
 * Parse the settings of --fault and of "perfvm ctl NAME fault"
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FAULTS_H
#define PERFVM_FAULTS_H

#include "vm/config.h"

#define FAULTS_DEVICE_ID "perfvm-faults"

/* Adds KEY=VALUE to @config, as a property of the CPU or of pmu-faults. */
bool fault_add(VmConfig *config, const char *setting, GError **error);

/* Returns the arguments of a qom-set that applies KEY=VALUE at run time. */
GVariant *fault_arguments(const Arch *arch, const char *setting,
                          GError **error);

#endif
