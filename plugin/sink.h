/* SPDX-License-Identifier: MIT */
#pragma once

#include <babeltrace2/babeltrace.h>

/* The methods of every sink.causalperf.NAME. The name of the class says which job it runs. */

bt_component_class_initialize_method_status
cp_sink_initialize(bt_self_component_sink *self,
		   bt_self_component_sink_configuration *configuration, const bt_value *parameters,
		   void *data);
bt_component_class_sink_consume_method_status cp_sink_consume(bt_self_component_sink *self);
void cp_sink_finalize(bt_self_component_sink *self);
