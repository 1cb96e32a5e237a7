/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

/* The stock `ctf` plugin, for live sessions and the CTF that source/ctf/ does not read. */

/* `name` is "fs" or "lttng-live". The class lives as long as the process. */
const bt_component_class_source *cp_stock_class(const char *name, GError **error);

/* An empty graph for the newest message protocol that both Babeltrace and we support. */
bt_graph *cp_stock_graph_new(void);

/* A map whose `inputs` are these paths. */
bt_value *cp_stock_parameters(const GPtrArray *paths);

/* Whether Babeltrace gets through opening a trace, if only with an error. Odd metadata crashes it.
 */
gboolean cp_stock_survives(const GPtrArray *folders);

/*
 * When a trace ends: INT64_MIN if it has no streams, INT64_MAX if they do not say. The trace must
 * open, since Babeltrace 2.0 aborts the process when asked this of a damaged one.
 */
int64_t cp_stock_end_ns(const GPtrArray *folders);
