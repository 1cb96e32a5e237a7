/* SPDX-License-Identifier: MIT */
#include "sink/calls/observer.h"

#include <math.h>

#include "base/marker.h"
#include "sink/calls/classes.h"
#include "sink/calls/columns.h"
#include "sink/calls/keys.h"

/* A timeline that had no window. */
typedef struct {
	cp_call_sample sample;
	double duration_ns;
	uint64_t lost_events;
} whole_timeline;

typedef struct {
	cp_observer base;
	cp_call_options options;
	char *weight;
	gboolean has_seen_weight;

	cp_call_tree *tree;
	cp_symbols *symbols;
	cp_stacks *stacks;
	cp_keys *keys;
	cp_call_classes *classes;

	/* Exits that name no function cannot repair a stack, so a loss empties them all. */
	gboolean has_blind_exits;
	gboolean awaits_end_of_loss;
	int64_t end_of_loss_ns;
	gboolean lacks_threads;

	/* Until a window begins, all of the timeline is one. */
	gboolean has_seen_window;
	gboolean is_whole_open;
	cp_window whole;
	GArray *wholes;
} call_observer;

static void extend_whole(call_observer *self, int64_t time_ns)
{
	if (self->has_seen_window || !self->options.keeps_samples) {
		return;
	}
	if (!self->is_whole_open) {
		self->whole.begin_ns = time_ns;
		self->is_whole_open = TRUE;
		cp_stacks_open_window(self->stacks, &self->whole);
	}
	self->whole.end_ns = time_ns;
}

static void close_whole(call_observer *self)
{
	if (self->is_whole_open) {
		const whole_timeline timeline = {
			cp_stacks_close_window(self->stacks, &self->whole, self->whole.end_ns),
			(double)((uint64_t)self->whole.end_ns - self->whole.begin_ns),
			self->whole.lost_events,
		};

		g_array_append_val(self->wholes, timeline);
	}
	self->is_whole_open = FALSE;
	self->whole.lost_events = 0;
}

static void see_function(call_observer *self, cp_stack *stack, const cp_event *event,
			 const cp_call_class *class)
{
	/* The fast variant's exit has no field, but its `ip` context is the function. */
	const cp_field *field = cp_event_field(event, class->address);
	const uint64_t address = cp_event_integer(event, field ? class->address : class->ip, 0);
	guint32 routine = CP_ROOT;

	self->lacks_threads |= cp_event_tid(event) == CP_UNKNOWN;
	self->has_blind_exits |= !field;
	if (address != 0) {
		routine = cp_symbols_function(self->symbols, cp_stack_space(stack), address);
		cp_routine_add_class(cp_call_tree_routine(self->tree, routine), class);
	}
	if (class->role == CP_CALL_FUNCTION_EXIT) {
		cp_stack_leave(stack, routine);
	} else if (routine != CP_ROOT) {
		const uint64_t return_address = cp_event_integer(event, class->call_site, 0);

		cp_stack_enter(stack, &(cp_occurrence){routine, address, return_address, 1});
	}
}

static cp_occurrence describe(call_observer *self, const cp_event *event,
			      const cp_call_class *class)
{
	const double weight =
		self->weight ? cp_field_number(cp_event_field(event, class->weight)) : 1;

	self->has_seen_weight |= isfinite(weight);
	return (cp_occurrence){
		.routine = class->routine,
		.return_address = cp_event_integer(event, class->ip, 0),
		.weight = isfinite(weight) ? weight : 0,
	};
}

static void see_other(call_observer *self, cp_stack *stack, const cp_event *event,
		      const cp_call_class *class)
{
	const cp_occurrence occurrence = describe(self, event, class);

	/* What begins and ends under a key may do so on two threads, so it is no frame. */
	if (!class->span || class->span->routine == CP_ROOT || event->class->async_id ||
	    cp_keys_apply_to(self->keys, event)) {
		cp_keys_note(self->keys, stack, event, &occurrence);
		return;
	}
	/* Until its exit has been seen, a second entry more likely means that there is none. */
	if (class->role == CP_CALL_SPAN_EXIT || !class->span->has_exited) {
		cp_stack_leave(stack, class->span->routine);
	}
	if (class->role == CP_CALL_SPAN_ENTRY) {
		cp_stack_enter(stack, &occurrence);
	}
}

static gboolean is_wanted(const call_observer *self, const cp_event *event,
			  const cp_call_class *class)
{
	const cp_call_role role = class->role;

	if (role == CP_CALL_FUNCTION_ENTRY || role == CP_CALL_FUNCTION_EXIT) {
		return TRUE;
	}
	/* Every CPU's idle task has the id 0. */
	if (role == CP_CALL_IGNORED || cp_event_tid(event) == 0) {
		return FALSE;
	}
	if (role != CP_CALL_EVENT) {
		return self->options.keeps_samples || self->options.adds_span_columns;
	}
	return self->options.keeps_samples &&
	       !cp_text_is_marker(cp_event_string(event, class->texts[0])) &&
	       !cp_text_is_marker(cp_event_string(event, class->texts[1]));
}

static void see_class(cp_observer *observer, cp_event_class *class)
{
	call_observer *self = (call_observer *)observer;

	cp_call_classes_declare(self->classes, class);
	cp_call_classes_request_costs(self->classes, class, self->weight);
	cp_keys_declare(self->keys, class);
}

static void see_event(cp_observer *observer, const cp_event *event)
{
	call_observer *self = (call_observer *)observer;
	const cp_call_class *class = cp_call_classes_find(self->classes, event);
	cp_stack *stack;

	if (self->awaits_end_of_loss && event->time_ns >= self->end_of_loss_ns) {
		self->awaits_end_of_loss = FALSE;
		if (self->has_blind_exits) {
			cp_stacks_empty(self->stacks, CP_UNKNOWN, event->time_ns);
		}
	}
	if (class->role == CP_CALL_BINARIES) {
		cp_symbols_learn(self->symbols, event, &class->mapping);
	} else if (class->role == CP_CALL_NEW_PROCESS) {
		/* An exec, or a new process with an old id. */
		if (cp_event_pid(event) != CP_UNKNOWN) {
			cp_stacks_empty(self->stacks, cp_event_pid(event), event->time_ns);
		}
	} else if (is_wanted(self, event, class)) {
		extend_whole(self, event->time_ns);
		stack = cp_stacks_advance(self->stacks, event);
		if (class->routine == CP_ROOT) {
			see_function(self, stack, event, class);
		} else {
			see_other(self, stack, event, class);
		}
	}
}

static void see_loss(cp_observer *observer, const cp_loss *loss)
{
	call_observer *self = (call_observer *)observer;

	self->end_of_loss_ns =
		self->awaits_end_of_loss ? MAX(self->end_of_loss_ns, loss->end_ns) : loss->end_ns;
	self->awaits_end_of_loss = TRUE;
	self->whole.lost_events += loss->count;
}

static void begin_window(cp_observer *observer, const cp_window *window)
{
	call_observer *self = (call_observer *)observer;

	close_whole(self);
	g_array_set_size(self->wholes, 0);
	self->has_seen_window = TRUE;
	cp_stacks_open_window(self->stacks, window);
}

static void add_cell(cp_window *window, cp_column_kind kind, const char *name, double amount)
{
	g_autofree char *header = cp_header_new(kind, name);

	cp_window_add(window, header, amount);
}

static void add_columns(const call_observer *self, cp_window *window, const GArray *tallies)
{
	const size_t count = cp_call_tree_routine_count(self->tree);
	g_autofree cp_call_tally *sums = g_new0(cp_call_tally, count);

	for (size_t index = 0; index < tallies->len; index++) {
		const cp_call_tally *tally = &g_array_index(tallies, cp_call_tally, index);
		cp_call_tally *sum = &sums[cp_call_tree_node(self->tree, tally->index)->routine];

		sum->calls += tally->calls;
		sum->carried += tally->carried;
		sum->self_ns += tally->self_ns;
		sum->total_ns += tally->total_ns;
	}
	for (guint32 index = 1; index < count; index++) {
		const cp_routine *routine = cp_call_tree_routine(self->tree, index);

		if (sums[index].calls + sums[index].carried > 0 &&
		    (routine->kind == CP_ROUTINE_FUNCTION ||
		     (routine->kind == CP_ROUTINE_SPAN && self->options.adds_span_columns))) {
			add_cell(window, CP_KIND_CALLS, routine->name, sums[index].calls);
			add_cell(window, CP_KIND_SELF, routine->name, sums[index].self_ns);
			add_cell(window, CP_KIND_TOTAL, routine->name, sums[index].total_ns);
		}
	}
}

static void end_window(cp_observer *observer, cp_window *window)
{
	call_observer *self = (call_observer *)observer;
	cp_call_sample sample = cp_stacks_close_window(self->stacks, window, window->end_ns);

	if (self->options.adds_columns) {
		add_columns(self, window, sample.nodes);
	}
	if (self->options.keeps_samples) {
		cp_call_tree_set_sample(self->tree, window->row, sample);
	} else {
		cp_call_sample_clear(&sample);
	}
}

static void drop_window(cp_observer *observer, const cp_window *window)
{
	call_observer *self = (call_observer *)observer;
	cp_call_sample sample = cp_stacks_close_window(self->stacks, window, CP_NO_TIME);

	cp_call_sample_clear(&sample);
}

static void end_timeline(cp_observer *observer)
{
	call_observer *self = (call_observer *)observer;

	close_whole(self);
	cp_stacks_forget_threads(self->stacks);
	cp_symbols_forget_processes(self->symbols);
	cp_keys_end_timeline(self->keys);
	cp_call_classes_end_timeline(self->classes);
	self->has_blind_exits = FALSE;
	self->awaits_end_of_loss = FALSE;
}

static void add_whole_rows(call_observer *self, cp_table *table)
{
	for (size_t index = 0; index < self->wholes->len; index++) {
		whole_timeline *timeline = &g_array_index(self->wholes, whole_timeline, index);
		const size_t row = cp_table_add_row(table);

		cp_column_set_number(
			cp_table_ensure_column(table, CP_DURATION_HEADER, CP_COLUMN_NUMBERS), row,
			timeline->duration_ns);
		cp_column_set_number(
			cp_table_ensure_column(table, "lost_events", CP_COLUMN_NUMBERS), row,
			timeline->lost_events);
		cp_call_tree_set_sample(self->tree, row, timeline->sample);
		timeline->sample = (cp_call_sample){0};
	}
}

static gboolean finish(cp_observer *observer, cp_table *table, cp_warnings *warnings,
		       G_GNUC_UNUSED GError **error)
{
	call_observer *self = (call_observer *)observer;
	const char *unused_key = cp_keys_find_unused(self->keys);

	add_whole_rows(self, table);
	cp_symbols_warn(self->symbols, warnings);
	cp_stacks_warn(self->stacks, warnings);
	if (self->lacks_threads) {
		cp_warn(warnings, "no-thread-ids",
			"The function events name no thread, so all are taken for one. If there were "
			"more, record again after `lttng add-context -u -t vpid -t vtid`.");
	}
	if (unused_key) {
		cp_warn(warnings, "unused-key", "No event of an input has the key \"%s\".",
			unused_key);
	}
	if (self->weight && !self->has_seen_weight) {
		cp_warn(warnings, "unused-weight",
			"No event of an input has a number named \"%s\".", self->weight);
	}
	return TRUE;
}

static void clear_whole(void *pointer)
{
	cp_call_sample_clear(&((whole_timeline *)pointer)->sample);
}

static void free_observer(cp_observer *observer)
{
	call_observer *self = (call_observer *)observer;

	g_array_unref(self->wholes);
	cp_call_classes_free(self->classes);
	cp_keys_free(self->keys);
	cp_stacks_free(self->stacks);
	cp_symbols_free(self->symbols);
	cp_call_tree_free(self->tree);
	g_free(self->weight);
	g_free(self);
}

cp_observer *cp_call_observer_new(const cp_call_options *options)
{
	call_observer *self = g_new0(call_observer, 1);

	self->base = (cp_observer){
		.declare = see_class,
		.event = see_event,
		.loss = see_loss,
		.window_begin = begin_window,
		.window_end = end_window,
		.window_drop = drop_window,
		.timeline_end = end_timeline,
		.finish = finish,
		.free = free_observer,
		.needs_no_windows = options->keeps_samples,
	};
	self->options = *options;
	self->weight = g_strdup(options->weight);
	self->tree = cp_call_tree_new();
	self->symbols = cp_symbols_new(self->tree, options->symbol_paths);
	self->stacks = cp_stacks_new(self->tree, self->symbols);
	self->keys = cp_keys_new(options->keys);
	self->classes = cp_call_classes_new(self->tree);
	self->whole = (cp_window){.pid = CP_UNKNOWN, .tid = CP_UNKNOWN, .scope = CP_SCOPE_ALL};
	self->wholes = g_array_new(FALSE, FALSE, sizeof(whole_timeline));
	g_array_set_clear_func(self->wholes, clear_whole);
	return &self->base;
}

const cp_call_tree *cp_call_observer_tree(const cp_observer *observer)
{
	return ((const call_observer *)observer)->tree;
}

gboolean cp_call_observer_saw_trace(const cp_observer *observer)
{
	const call_observer *self = (const call_observer *)observer;

	return self->has_seen_window || self->wholes->len > 0;
}
