/* SPDX-License-Identifier: MIT */
#include "config.h"

#include "plugin/engine.h"

#include "plugin/sink.h"

const cp_engine_interface cp_engine = {
	.version = PACKAGE_VERSION,
	.sink_initialize = cp_sink_initialize,
	.sink_consume = cp_sink_consume,
	.sink_finalize = cp_sink_finalize,
	.source = &cp_source,
};
