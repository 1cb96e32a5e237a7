/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>
#include <glib.h>

/* The stock `ctf` plugin, which reads CTF folders and live sessions. */

/* `name` is "fs" or "lttng-live". The class lives as long as the process. */
const bt_component_class_source *cp_stock_class(const char *name, GError **error);

/* A map whose `inputs` are these paths. */
bt_value *cp_stock_parameters(const GPtrArray *paths);

/* What the folders of one trace have in common, or NULL. */
char *cp_stock_trace_uuid(const char *folder);

/* Whether the folders can be opened as one trace. If so, and it has a clock, sets its last time. */
gboolean cp_stock_probe(const GPtrArray *folders, int64_t *end_ns);

gboolean cp_stock_has_sound_metadata(const char *folder);
