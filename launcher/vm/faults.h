/*
 * What --fault can ask for
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_FAULTS_H
#define PERFVM_FAULTS_H

#include "cli/options.h"

#define FAULTS_DEVICE_ID "perfvm-faults"

/* Turns KEY=VALUE into a property of the CPU or the device. Exits on error. */
void fault_add(Options *options, const char *setting);

/* The arguments of a qom-set that applies KEY=VALUE, or NULL and an error. */
char *fault_arguments(const Arch *arch, const char *setting, char **error);

#endif
