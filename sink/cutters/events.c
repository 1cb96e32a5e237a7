/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "base/text.h"
#include "sink/calls/columns.h"
#include "sink/cutters/cutters.h"
#include "sink/cutters/matching.h"
#include "sink/stems.h"

typedef struct {
	gboolean begins;
	gboolean ends;
	cp_slot key;
	/* Where its slots for the captures start. */
	size_t first_capture;
} class_edges;

struct cp_event_cutter {
	const cp_cutting *cutting;
	cp_matching *matching;
	/* By event class. */
	GArray *roles;
	GArray *capture_slots;
	gboolean matches_by_field;
	/* The names of the spans that the format pairs. */
	GPtrArray *span_names;
};

cp_event_cutter *cp_event_cutter_new(const cp_cutting *cutting)
{
	static const char *const owners[] = {"thread", "process", "order", NULL};
	cp_event_cutter *cutter = g_new0(cp_event_cutter, 1);

	cutter->cutting = cutting;
	cutter->matching = cp_matching_new(cutting->window_set);
	cutter->roles = g_array_new(FALSE, TRUE, sizeof(class_edges));
	cutter->capture_slots = g_array_new(FALSE, FALSE, sizeof(cp_slot));
	cutter->span_names = g_ptr_array_new();
	cutter->matches_by_field = !g_strv_contains(owners, cutting->reading->match_by);
	return cutter;
}

/* For the message, should there be no window. */
static void note_nearest_span(const cp_event_cutter *cutter)
{
	const cp_cutting *cutting = cutter->cutting;

	if (cutting->reading->span && cutter->span_names->len > 0 &&
	    cutting->readout->tallies[CP_TALLY_BEGUN] == 0) {
		g_ptr_array_add(cutter->span_names, NULL);
		cp_config_set(cutting->readout->notes, "nearest-span",
			      cp_nearest_name(cutting->reading->span,
					      (const char *const *)cutter->span_names->pdata));
	}
}

void cp_event_cutter_free(cp_event_cutter *cutter)
{
	note_nearest_span(cutter);
	g_ptr_array_unref(cutter->span_names);
	cp_matching_free(cutter->matching);
	g_array_unref(cutter->roles);
	g_array_unref(cutter->capture_slots);
	g_free(cutter);
}

/* The field that a capture names, after any `@`, `option.` or other prefix that gives its role. */
static const char *field_of(const char *capture)
{
	const char *dot = strchr(capture, '.');

	return dot ? dot + 1 : capture + (*capture == '@');
}

/* Where there is an `x_begin`, a mere `x` or `x_sent` is something else. */
static gboolean has_surer_namesake(const cp_readout *readout, const cp_stem *stem)
{
	g_autoptr(GList) names = g_hash_table_get_keys(readout->events);

	for (const GList *link = names; link; link = link->next) {
		g_auto(cp_stem) other = cp_stem_of(link->data);

		if (other.is_certain && other.side == stem->side &&
		    g_str_equal(other.text, stem->text)) {
			return TRUE;
		}
	}
	return FALSE;
}

static class_edges find_edges(const cp_cutting *cutting, const cp_event_class *class)
{
	const cp_reading *reading = cutting->reading;
	g_auto(cp_stem) stem = {0};
	const gboolean is_chosen = ((const cp_window_rule *)reading->rules->pdata[0])->is_chosen;
	/* A window ends with a span's end, or with its next begin if no other event is named. */
	const cp_event_kind no_end =
		reading->end_event == reading->begin_event ? CP_EVENT_END : CP_EVENT_BEGIN;

	if (!reading->span) {
		return (class_edges){
			.begins = class->kind != CP_EVENT_END &&
				  g_pattern_match_simple(reading->begin_event, class->name),
			.ends = class->kind != no_end &&
				g_pattern_match_simple(reading->end_event, class->name),
		};
	}
	/* Events that pair by their names are chosen by those names, and never as a span. */
	if (is_chosen &&
	    !(cp_event_class_is_edge(class) && g_str_equal(class->name, reading->span))) {
		return (class_edges){0};
	}
	stem = cp_stem_of_class(class);
	if (cp_is_function_event(class->name) || !cp_stem_matches(&stem, reading->span) ||
	    (!stem.is_certain && has_surer_namesake(cutting->readout, &stem))) {
		return (class_edges){0};
	}
	return (class_edges){.begins = stem.side == CP_PAIR_ENTRY,
			     .ends = stem.side == CP_PAIR_EXIT};
}

static cp_slot request_key(cp_event_class *class, const char *name, gboolean is_in_use)
{
	for (size_t index = 0; is_in_use && index < class->fields->len; index++) {
		if (g_str_equal(cp_event_class_field(class, index)->name, name)) {
			return cp_event_class_field(class, index)->slot;
		}
	}
	return cp_event_class_request_text(class, name);
}

void cp_event_cutter_declare(cp_event_cutter *cutter, cp_event_class *class, gboolean is_in_use)
{
	const cp_reading *reading = cutter->cutting->reading;
	class_edges role = find_edges(cutter->cutting, class);

	if (class->kind == CP_EVENT_BEGIN) {
		g_ptr_array_add(cutter->span_names, class->name);
	}
	role.first_capture = cutter->capture_slots->len;
	if (role.begins || role.ends) {
		cp_event_class_request_origin(class, CP_ORIGIN_PROCESS);
		if (cutter->matches_by_field) {
			role.key = request_key(class, reading->match_by, is_in_use);
		}
		for (const char *const *wanted = reading->captures; *wanted; wanted++) {
			const cp_slot slot = cp_event_class_request_text(class, field_of(*wanted));

			g_array_append_val(cutter->capture_slots, slot);
		}
	}
	g_array_append_val(cutter->roles, role);
}

static class_edges role_of(const cp_event_cutter *cutter, const cp_event *event)
{
	return g_array_index(cutter->roles, class_edges, event->class->index);
}

cp_cut cp_event_cutter_preview(cp_event_cutter *cutter, const cp_event *event)
{
	const class_edges role = role_of(cutter, event);

	if (role.begins) {
		return CP_CUT_BEGINS;
	}
	return role.ends ? CP_CUT_ENDS : CP_CUT_NONE;
}

/* What a begin and its end have in common. NULL if the event lacks the field. */
static char *key_of(const cp_event_cutter *cutter, const cp_event *event)
{
	const char *match_by = cutter->cutting->reading->match_by;
	const cp_trace *trace = event->class->trace;
	g_autofree char *value = NULL;

	if (g_str_equal(match_by, "order")) {
		return g_strdup_printf("%zu", trace->input);
	}
	if (event->class->span && cutter->cutting->reading->span &&
	    g_str_equal(match_by, "thread")) {
		return g_strdup_printf("%p %" G_GINT64_FORMAT, (const void *)trace,
				       cp_event_integer(event, event->class->span, 0));
	}
	if (!cutter->matches_by_field) {
		const gboolean is_thread = g_str_equal(match_by, "thread");

		return g_strdup_printf("%zu %zu %" G_GINT64_FORMAT, trace->input, trace->host,
				       is_thread ? cp_event_tid(event) : cp_event_pid(event));
	}
	value = cp_field_to_text(cp_event_field(event, role_of(cutter, event).key));
	if (!value) {
		cp_fail_missing_field(cp_readout_failure(cutter->cutting->readout), event,
				      match_by);
		return NULL;
	}
	return g_strdup_printf("%zu %s", trace->input, value);
}

static char *captured_value(const cp_field *field, const char *name)
{
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	if (cp_window_set_takes_number(name) && !cp_field_string(field) &&
	    *cp_format_number(cp_field_number(field), buffer)) {
		return g_strdup(buffer);
	}
	return cp_field_to_text(field);
}

/* Without a prefix, a field of the begin is an option and a number of the end is a metric. */
static char *name_for(const char *capture, const cp_field *field, gboolean is_end)
{
	if (field_of(capture) != capture || g_str_equal(capture, "status")) {
		return g_strdup(capture);
	}
	if (is_end && !cp_field_string(field) && !cp_field_label(field)) {
		return cp_header_new(CP_KIND_METRIC, capture);
	}
	return cp_header_new(CP_KIND_OPTION, capture);
}

/* The readout's notes remember which captures were found, and on which side. */
static cp_config *capture(const cp_event_cutter *cutter, const cp_event *event, gboolean is_end)
{
	cp_readout *readout = cutter->cutting->readout;
	cp_config *description = cp_config_new();
	size_t position = role_of(cutter, event).first_capture;

	for (const char *const *wanted = cutter->cutting->reading->captures; *wanted; wanted++) {
		const cp_slot slot = g_array_index(cutter->capture_slots, cp_slot, position++);
		const cp_field *field = cp_event_field(event, slot);
		g_autofree char *note = g_strconcat("capture ", *wanted, NULL);
		g_autofree char *name = name_for(*wanted, field, is_end);
		g_autofree char *value = captured_value(field, name);
		const gboolean is_of_begin =
			g_strcmp0(cp_config_lookup(readout->notes, note), "begin") == 0;

		if (value && (!is_end || !is_of_begin || cp_window_set_takes_number(*wanted))) {
			cp_config_set(description, name, value);
			cp_config_set(readout->notes, note,
				      is_end && !is_of_begin ? "end" : "begin");
		} else if (is_end && !cp_config_lookup(readout->notes, note) &&
			   !(slot && cp_event_class_is_edge(event->class))) {
			cp_fail_missing_field(cp_readout_failure(readout), event,
					      field_of(*wanted));
		}
	}
	return description;
}

static void end_window(cp_event_cutter *cutter, const cp_event *event, cp_window *window)
{
	const cp_cutting *cutting = cutter->cutting;
	g_autoptr(cp_config) description = capture(cutter, event, TRUE);

	cp_window_set_describe(cutting->window_set, window, description);
	if (cp_reading_is_sliced(cutting->reading)) {
		const char *span = cutting->reading->span;

		cp_measures_interval(cutting->measures, event,
				     span ? span : cutting->reading->begin_event, window->begin_ns);
	}
	cp_matching_remove(cutter->matching, window);
	cp_window_set_end_at(cutting->window_set, window, event);
}

static void begin_window(cp_event_cutter *cutter, cp_input_extent *extent, const cp_event *event,
			 const char *key)
{
	g_autoptr(cp_config) description = capture(cutter, event, FALSE);
	cp_opening opening = {
		.extent = extent,
		.time_ns = event->time_ns,
		.event = event,
		.description = description,
		.is_keyed = cutter->matches_by_field,
		.key_field = cutter->matches_by_field ? cutter->cutting->reading->match_by : NULL,
		.key = cp_event_field(event, role_of(cutter, event).key),
	};

	if (!cutter->matches_by_field && cutter->cutting->reading->span && event->class->async_id) {
		opening.is_keyed = TRUE;
		opening.key_field = CP_ASYNC_FIELD;
		opening.key = cp_event_field(event, event->class->async_id);
	}
	/* A thread's windows may nest, but a key is used again only once its work is over. */
	if (cutter->matches_by_field) {
		cp_matching_supersede(cutter->matching, key, event, CP_SCOPE_PROCESS);
	}
	cp_matching_add(cutter->matching, key,
			cp_window_set_begin(cutter->cutting->window_set, &opening));
}

static gboolean may_begin(const cp_cutting *cutting, const cp_event *event)
{
	const char *beginner = cutting->reading->beginner;
	const char *name = beginner ? cp_event_comm(event) : NULL;

	return (!beginner || (name && g_pattern_match_simple(beginner, name))) &&
	       cp_measures_admit(cutting->measures, event);
}

gboolean cp_event_cutter_take(cp_event_cutter *cutter, cp_input_extent *extent,
			      const cp_event *event)
{
	const cp_cutting *cutting = cutter->cutting;
	const gboolean makes_rows = !cp_reading_is_sliced(cutting->reading);
	const class_edges role = role_of(cutter, event);
	g_autofree char *key = role.begins || role.ends ? key_of(cutter, event) : NULL;

	if (!key) {
		return FALSE;
	}
	if (role.ends) {
		cp_window *window = cutter->matches_by_field
					    ? cp_matching_find(cutter->matching, key, event)
					    : cp_matching_latest(cutter->matching, key);

		if (window) {
			end_window(cutter, event, window);
		} else if (!role.begins && makes_rows && may_begin(cutting, event)) {
			cutting->readout->tallies[CP_TALLY_UNMATCHED]++;
		}
	}
	if (role.begins && may_begin(cutting, event)) {
		begin_window(cutter, extent, event, key);
	}
	return makes_rows;
}
