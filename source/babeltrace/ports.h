/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "source/reader.h"

/* A reader for each input port of a sink, in their order. The caller frees each of them. */
GPtrArray *cp_port_readers_new(bt_self_component_sink *sink, cp_consumer *consumer);

/* Clears Babeltrace's error, and returns the most telling of its causes. */
char *cp_take_babeltrace_error(void);
