/*
 * Map the name of a run (--name) to its socket, and list the names in use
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

/* Returns the sorted names of this user's runs. */
GStrv names_in_use(GError **error);

#endif
