/*
 * The engine's totals, from the reply to query-pmu
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef PERFVM_TOTALS_H
#define PERFVM_TOTALS_H

#include <json-glib/json-glib.h>

/* A table, with a row for each CPU and privilege level. */
char *totals_as_text(JsonNode *cpus);

/* One line. @time is in microseconds since 1970. */
char *totals_as_json(JsonNode *cpus, gint64 time);

#endif
