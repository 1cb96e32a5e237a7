/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

/* The stock `ctf` plugin, which reads CTF folders and live sessions. */

/* `name` is "fs" or "lttng-live". The class lives as long as the process. */
const bt_component_class_source *cp_stock_class(const char *name, GError **error);

/* An empty graph for the newest message protocol that both Babeltrace and we support. */
bt_graph *cp_stock_graph_new(void);

/* A map whose `inputs` are these paths. */
bt_value *cp_stock_parameters(const GPtrArray *paths);

/* What the folders of one trace have in common, or NULL. */
char *cp_stock_trace_uuid(const char *folder);

/* Whether a folder can be opened as a trace. */
gboolean cp_stock_opens(const char *folder);

/*
 * When a trace ends: INT64_MIN if it has no streams, INT64_MAX if they do not say. The trace must
 * open, since Babeltrace 2.0 aborts the process when asked this of a damaged one.
 */
int64_t cp_stock_end_ns(const GPtrArray *folders);

/* Whether a trace's metadata ends inside a packet, on which Babeltrace 2.0 never returns. */
gboolean cp_stock_metadata_is_cut(const char *folder);
