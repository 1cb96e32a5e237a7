/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/marker.h"
#include "base/text.h"
#include "sink/cutters/cutters.h"
#include "sink/cutters/matching.h"

/* How the events of a class carry markers. */
typedef struct {
	/* An event of the marker library, and which. */
	gboolean is_native;
	cp_marker_kind kind;
	/* The name or configuration of those; for others, the field that may hold a marker. */
	cp_slot text;
	cp_slot id;
	cp_slot status;
	cp_slot value;
} carrier;

struct cp_marker_cutter {
	const cp_cutting *cutting;
	cp_matching *matching;
	/* By event class. */
	GArray *carriers;
};

static const char *const native_names[] = {
	[CP_MARKER_BEGIN] = "causalperf:window_begin", [CP_MARKER_METRIC] = "causalperf:metric",
	[CP_MARKER_COUNTER] = "causalperf:counter",    [CP_MARKER_END] = "causalperf:window_end",
	[CP_MARKER_DESCRIBE] = "causalperf:describe",
};

cp_marker_cutter *cp_marker_cutter_new(const cp_cutting *cutting)
{
	cp_marker_cutter *cutter = g_new0(cp_marker_cutter, 1);

	cutter->cutting = cutting;
	cutter->matching = cp_matching_new(cutting->window_set);
	cutter->carriers = g_array_new(FALSE, TRUE, sizeof(carrier));
	return cutter;
}

void cp_marker_cutter_free(cp_marker_cutter *cutter)
{
	cp_matching_free(cutter->matching);
	g_array_unref(cutter->carriers);
	g_free(cutter);
}

/* A program's event may call its text anything. The kernel's other strings are names of things. */
static const char *find_text_field(const cp_event_class *class)
{
	static const char *const usual[] = {"msg", "message", "buf", "str", NULL};
	const cp_tracer tracer = class->trace->tracer;
	const gboolean is_program = tracer == CP_TRACER_LTTNG_UST || tracer == CP_TRACER_OTHER;
	const size_t count =
		strstr(class->name, "syscall") ? 0 : cp_event_class_payload_count(class);
	const char *found = NULL;

	for (size_t index = 0; index < count; index++) {
		const cp_field_class *field = cp_event_class_field(class, index);

		if (field->shape != CP_SHAPE_STRING && field->shape != CP_SHAPE_VARIANT) {
			continue;
		}
		if (g_strv_contains(usual, field->name)) {
			return field->name;
		}
		if (is_program && (!found || field->shape == CP_SHAPE_STRING)) {
			found = field->name;
		}
	}
	return found;
}

static gboolean is_measure(cp_marker_kind kind)
{
	return kind == CP_MARKER_METRIC || kind == CP_MARKER_COUNTER;
}

static const char *native_text_field(cp_marker_kind kind)
{
	return is_measure(kind) ? "name" : "config";
}

gboolean cp_marker_cutter_declare(cp_marker_cutter *cutter, cp_event_class *class)
{
	carrier entry = {0};

	for (size_t kind = 0; kind < G_N_ELEMENTS(native_names); kind++) {
		if (g_str_equal(class->name, native_names[kind])) {
			entry.is_native = TRUE;
			entry.kind = (cp_marker_kind)kind;
			entry.id = cp_event_class_request(class, "id");
			entry.status = cp_event_class_request(class, "status");
			entry.value = cp_event_class_request(class, "value");
		}
	}
	entry.text = cp_event_class_request(class, entry.is_native ? native_text_field(entry.kind)
								   : find_text_field(class));
	g_array_append_val(cutter->carriers, entry);
	if (!entry.is_native && !entry.text) {
		return FALSE;
	}
	cp_event_class_request_origin(class, CP_ORIGIN_PROCESS);
	return TRUE;
}

static const carrier *carrier_of(const cp_marker_cutter *cutter, const cp_event *event)
{
	return &g_array_index(cutter->carriers, carrier, event->class->index);
}

cp_slot cp_marker_cutter_text(const cp_marker_cutter *cutter, const cp_event_class *class)
{
	const carrier *entry = &g_array_index(cutter->carriers, carrier, class->index);

	return entry->is_native ? CP_NO_SLOT : entry->text;
}

static const char *marker_text(const carrier *entry, const cp_event *event)
{
	const char *text = entry->is_native ? NULL : cp_event_string(event, entry->text);

	return text && cp_text_is_marker(text) ? text : NULL;
}

static gboolean read_native(cp_marker *marker, const carrier *entry, const cp_event *event,
			    GError **error)
{
	const char *text = entry->kind == CP_MARKER_END ? "" : cp_event_string(event, entry->text);
	char buffer[G_ASCII_DTOSTR_BUF_SIZE];

	marker->kind = entry->kind;
	marker->has_id = cp_event_field(event, entry->id) != NULL;
	marker->id = (uint64_t)cp_event_integer(event, entry->id, 0);
	marker->status = (int)cp_event_integer(event, entry->status, 0);
	if (!text) {
		cp_fail_missing_field(error, event, native_text_field(entry->kind));
		return FALSE;
	}
	if (is_measure(entry->kind)) {
		marker->pairs = cp_config_new();
		cp_config_set(marker->pairs, text,
			      cp_format_number(cp_field_number(cp_event_field(event, entry->value)),
					       buffer));
		return TRUE;
	}
	marker->pairs = cp_config_parse(text, error);
	if (marker->pairs &&
	    (cp_config_lookup(marker->pairs, "id") || cp_config_lookup(marker->pairs, "status"))) {
		return cp_fail_input(error, "An option cannot be called \"id\" or \"status\".");
	}
	return marker->pairs != NULL;
}

/* In a marker every name is an option's, even `run`. */
static cp_config *as_options(const cp_config *pairs)
{
	cp_config *options = cp_config_new();

	for (size_t index = 0; index < cp_config_count(pairs); index++) {
		g_autofree char *header =
			cp_header_new(CP_KIND_OPTION, cp_config_name(pairs, index));

		cp_config_set(options, header, cp_config_value(pairs, index));
	}
	return options;
}

static void begin_window(cp_marker_cutter *cutter, cp_input_extent *extent, const cp_event *event,
			 const cp_marker *marker, const char *key)
{
	g_autoptr(cp_config) options = as_options(marker->pairs);
	const cp_opening opening = {
		.extent = extent,
		.time_ns = event->time_ns,
		.event = event,
		.id = marker->has_id ? &marker->id : NULL,
		.description = options,
		.is_keyed = marker->has_id,
		.is_run = cutter->cutting->marks_runs,
	};

	cp_matching_supersede(cutter->matching, key, event, CP_SCOPE_THREAD);
	cp_matching_add(cutter->matching, key,
			cp_window_set_begin(cutter->cutting->window_set, &opening));
}

/* The pairs of an end marker are metrics too. */
static void add_measures(cp_window *window, const cp_marker *marker)
{
	cp_column_kind kind = marker->kind == CP_MARKER_COUNTER ? CP_KIND_COUNTER : CP_KIND_METRIC;

	for (size_t index = 0; index < cp_config_count(marker->pairs); index++) {
		const char *name = cp_config_name(marker->pairs, index);
		double value = NAN;

		cp_parse_number(cp_config_value(marker->pairs, index), &value);
		cp_window_set_measure(
			window, g_str_equal(name, CP_SERVER_START_HEADER) ? CP_KIND_PLAIN : kind,
			name, value);
	}
}

static void note_description(cp_readout *readout, const cp_config *pairs)
{
	static const char *const names[] = {"minimize", "maximize", "fixed"};

	for (size_t index = 0; index < G_N_ELEMENTS(names); index++) {
		const char *value = cp_config_lookup(pairs, names[index]);

		if (value) {
			cp_config_set(readout->notes, names[index], value);
		}
	}
}

static void obey(cp_marker_cutter *cutter, cp_input_extent *extent, const cp_event *event,
		 const cp_marker *marker)
{
	const cp_cutting *cutting = cutter->cutting;
	const cp_reading *reading = cutting->reading;
	char key[G_ASCII_DTOSTR_BUF_SIZE] = "";
	cp_window *window;

	if (marker->kind == CP_MARKER_DESCRIBE) {
		note_description(cutting->readout, marker->pairs);
		return;
	}
	if (reading->per_trace && reading->slice_ns == 0 && !marker->has_id && extent->slice &&
	    marker->kind != CP_MARKER_BEGIN) {
		add_measures(extent->slice, marker);
	}
	if (reading->ranges || (cutting->marks_runs && cp_reading_is_sliced(reading))) {
		return;
	}
	if (marker->has_id) {
		g_snprintf(key, sizeof(key), "%" G_GUINT64_FORMAT, marker->id);
	}
	if (marker->kind == CP_MARKER_BEGIN) {
		event->class->trace->has_markers = TRUE;
		begin_window(cutter, extent, event, marker, key);
		return;
	}
	window = cp_matching_find(cutter->matching, marker->has_id ? key : NULL, event);
	if (!window) {
		cutting->readout->tallies[CP_TALLY_UNMATCHED] +=
			!cp_reading_is_sliced(reading) && !cp_reading_cuts_at_events(reading);
		return;
	}
	add_measures(window, marker);
	if (marker->kind == CP_MARKER_END) {
		window->status = marker->status;
		cp_matching_remove(cutter->matching, window);
		cp_window_set_end_at(cutting->window_set, window, event);
	}
}

/* `line` is NULL for an event of the marker library. */
static void read_and_obey(cp_marker_cutter *cutter, cp_input_extent *extent, const cp_event *event,
			  const char *line)
{
	cp_readout *readout = cutter->cutting->readout;
	g_auto(cp_marker) marker = {0};
	g_autoptr(GError) cause = NULL;

	if (line ? cp_marker_parse(&marker, line, &cause)
		 : read_native(&marker, carrier_of(cutter, event), event, &cause)) {
		obey(cutter, extent, event, &marker);
	} else {
		readout->tallies[CP_TALLY_BAD_MARKERS]++;
		cp_config_set(readout->notes, "bad-marker", cause->message);
	}
}

gboolean cp_marker_cutter_take(cp_marker_cutter *cutter, cp_input_extent *extent,
			       const cp_event *event)
{
	const carrier *entry = carrier_of(cutter, event);
	const char *text = marker_text(entry, event);

	if (entry->is_native) {
		read_and_obey(cutter, extent, event, NULL);
	}
	/* One write to a log may hold a marker on each of several lines. */
	for (const char *rest = text, *next; rest; rest = next) {
		g_autofree char *line = NULL;

		next = strstr(rest + strspn(rest, " \t\r\n"), "\ncausalperf:");
		line = next ? g_strndup(rest, next - rest) : g_strdup(rest);
		read_and_obey(cutter, extent, event, line);
	}
	return entry->is_native || text;
}

cp_cut cp_marker_cutter_preview(cp_marker_cutter *cutter, const cp_event *event)
{
	const carrier *entry = carrier_of(cutter, event);
	const char *text = marker_text(entry, event);
	g_auto(cp_marker) marker = {.kind = entry->kind};

	if (!entry->is_native && !(text && cp_marker_parse(&marker, text, NULL))) {
		return CP_CUT_NONE;
	}
	if (marker.kind == CP_MARKER_BEGIN) {
		return CP_CUT_BEGINS;
	}
	return marker.kind == CP_MARKER_END ? CP_CUT_ENDS : CP_CUT_NONE;
}
