/* SPDX-License-Identifier: MIT */
#include "plugin/engine.h"

#include "base/error.h"
#include "plugin/messages.h"

#define NS_PER_S 1000000000

typedef struct {
	const char *format;
	char *path;
	int64_t offset_ns;
	/* Opened to check the file, and kept for the first iterator. */
	cp_messages *spare;
	/* Why the component cannot start. */
	GError *error;
} source_state;

static void free_state(source_state *state)
{
	cp_messages_free(state->spare);
	g_clear_error(&state->error);
	g_free(state->path);
	g_free(state);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(source_state, free_state)

static gboolean read_inputs(source_state *state, const bt_value *inputs, GError **error)
{
	const bt_value *path = bt_value_is_array(inputs) && bt_value_array_get_length(inputs) == 1
				       ? bt_value_array_borrow_element_by_index_const(inputs, 0)
				       : inputs;

	if (!bt_value_is_string(path)) {
		return cp_fail_usage(error, "`inputs` must name one file: inputs=[\"FILE\"].");
	}
	state->path = g_strdup(bt_value_string_get(path));
	return TRUE;
}

static gboolean add_offset(source_state *state, const char *key, const bt_value *value,
			   int64_t unit_ns, GError **error)
{
	int64_t offset_ns = 0;
	gboolean is_valid = FALSE;

	if (bt_value_is_signed_integer(value)) {
		is_valid = !__builtin_mul_overflow(bt_value_integer_signed_get(value), unit_ns,
						   &offset_ns);
	} else if (bt_value_is_unsigned_integer(value)) {
		is_valid = !__builtin_mul_overflow(bt_value_integer_unsigned_get(value), unit_ns,
						   &offset_ns);
	}
	if (!is_valid || offset_ns > INT64_MAX / 4 || offset_ns < INT64_MIN / 4) {
		return cp_fail_usage(error, "`%s` must be an integer, and less than 73 years.",
				     key);
	}
	state->offset_ns += offset_ns;
	return TRUE;
}

static bt_value_map_foreach_entry_const_func_status
read_parameter(const char *key, const bt_value *value, void *data)
{
	source_state *state = data;

	if (g_str_equal(key, "inputs")) {
		read_inputs(state, value, &state->error);
	} else if (g_str_equal(key, "clock-class-offset-s")) {
		add_offset(state, key, value, NS_PER_S, &state->error);
	} else if (g_str_equal(key, "clock-class-offset-ns")) {
		add_offset(state, key, value, 1, &state->error);
	} else if (!g_str_equal(key, "force-clock-class-origin-unix-epoch")) {
		cp_fail_usage(
			&state->error,
			"Unknown parameter `%s`. `babeltrace2 help source.causalperf.%s` lists them.",
			key, state->format);
	}
	return state->error ? BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT
			    : BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK;
}

static gboolean configure(source_state *state, const bt_value *parameters)
{
	bt_value_map_foreach_entry_const(parameters, read_parameter, state);
	if (!state->error && !state->path) {
		cp_fail_usage(&state->error, "Name the file to read: inputs=[\"FILE\"].");
	} else if (!state->error) {
		state->spare = cp_messages_open(state->format, state->path, &state->error);
	}
	return state->spare != NULL;
}

static bt_component_class_initialize_method_status
initialize(bt_self_component_source *self,
	   G_GNUC_UNUSED bt_self_component_source_configuration *configuration,
	   const bt_value *parameters, G_GNUC_UNUSED void *data)
{
	bt_self_component *component = bt_self_component_source_as_self_component(self);
	g_autoptr(source_state) state = g_new0(source_state, 1);

	state->format = bt_component_class_get_name(
		bt_component_borrow_class_const(bt_self_component_as_component(component)));
	if (!configure(state, parameters)) {
		BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(component, "%s",
								    state->error->message);
		return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	CP_MUST(bt_self_component_source_add_output_port(self, "out", NULL, NULL));
	bt_self_component_set_data(component, g_steal_pointer(&state));
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static void finalize(bt_self_component_source *self)
{
	source_state *state =
		bt_self_component_get_data(bt_self_component_source_as_self_component(self));

	g_clear_pointer(&state, free_state);
}

static void finalize_iterator(bt_self_message_iterator *iterator)
{
	cp_messages_free(bt_self_message_iterator_get_data(iterator));
}

/* Gives the iterator new messages, from the start of the file. */
static gboolean rewind_iterator(bt_self_message_iterator *iterator)
{
	bt_self_component *component = bt_self_message_iterator_borrow_component(iterator);
	source_state *state = bt_self_component_get_data(component);
	g_autoptr(GError) error = NULL;
	cp_messages *messages = state->spare ? g_steal_pointer(&state->spare)
					     : cp_messages_open(state->format, state->path, &error);

	if (!messages) {
		BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_MESSAGE_ITERATOR(iterator, "%s",
									   error->message);
		return FALSE;
	}
	finalize_iterator(iterator);
	cp_messages_attach(messages, iterator, state->offset_ns);
	bt_self_message_iterator_set_data(iterator, messages);
	return TRUE;
}

static bt_message_iterator_class_initialize_method_status
initialize_iterator(bt_self_message_iterator *iterator,
		    bt_self_message_iterator_configuration *configuration,
		    G_GNUC_UNUSED bt_self_component_port_output *port)
{
	if (!rewind_iterator(iterator)) {
		return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
	}
	/* Babeltrace then seeks a time by itself, as the trimmer asks: it rewinds and skips. */
	bt_self_message_iterator_configuration_set_can_seek_forward(
		configuration, cp_messages_have_times(bt_self_message_iterator_get_data(iterator)));
	return BT_MESSAGE_ITERATOR_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static bt_message_iterator_class_seek_beginning_method_status
seek_beginning(bt_self_message_iterator *iterator)
{
	return rewind_iterator(iterator)
		       ? BT_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHOD_STATUS_OK
		       : BT_MESSAGE_ITERATOR_CLASS_SEEK_BEGINNING_METHOD_STATUS_ERROR;
}

static bt_message_iterator_class_next_method_status
next_messages(bt_self_message_iterator *iterator, bt_message_array_const batch, uint64_t capacity,
	      uint64_t *count)
{
	cp_messages *messages = bt_self_message_iterator_get_data(iterator);
	g_autoptr(GError) error = NULL;

	*count = 0;
	while (*count < capacity && (batch[*count] = cp_messages_next(messages, &error))) {
		++*count;
	}
	/* Damage is told again on the next call, after the messages before it have gone out. */
	if (*count > 0) {
		return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_OK;
	}
	if (error) {
		BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_MESSAGE_ITERATOR(iterator, "%s",
									   error->message);
		return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_ERROR;
	}
	return BT_MESSAGE_ITERATOR_CLASS_NEXT_METHOD_STATUS_END;
}

const cp_source_methods cp_source = {
	.initialize = initialize,
	.finalize = finalize,
	.iterator_initialize = initialize_iterator,
	.iterator_next = next_messages,
	.iterator_seek_beginning = seek_beginning,
	.iterator_finalize = finalize_iterator,
};
