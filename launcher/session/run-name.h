/*
 * The names of runs, and the socket that each stands for
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_RUN_NAME_H
#define PERFVM_RUN_NAME_H

#include <glib.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Returns the length of the address, or 0 if @name doesn't fit. */
socklen_t name_to_address(const char *name, struct sockaddr_un *address);

/* Those of this user's runs, sorted. */
GStrv names_in_use(GError **error);

#endif
