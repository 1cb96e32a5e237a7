/* SPDX-License-Identifier: MIT */
#include "sink/measures.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "sink/calls/columns.h"
#include "sink/selectors.h"
#include "sink/server-tree.h"
#include "sink/stems.h"
#include "table/server.h"

/* Further values of a field share one column. */
#define MAX_SPLIT_VALUES 2000

/* The columns of an event, or of one value of the field that splits it. */
typedef struct {
	size_t count;
	size_t time;
} column_pair;

typedef struct {
	/* CP_NO_SLOT stands for the time from the event to its exit. */
	cp_slot slot;
	/* A column for a sum; a position in the reading's list for a percentile. */
	size_t target;
} field_use;

/* What to do with each event of a class. */
typedef struct class_measures {
	/* Whether it is only counted and paired, in every window alike, so that subtotals will do.
	 */
	gboolean is_plain;
	cp_pair_side side;
	size_t pair_kind;
	cp_subtotal count_subtotal;
	cp_subtotal time_subtotal;

	gboolean is_ignored;
	column_pair columns;
	/* Both of field_use. */
	GArray *sums;
	GArray *percentiles;
	gboolean has_fields;
	const char *split_field;
	cp_slot split_slot;
	/* From a value to its column_pair. */
	GHashTable *split_columns;
	/* What its columns' names start with. */
	char *name;
	cp_server_role server_role;
	/* For the server's events of this class; NULL until one has come. */
	struct class_measures *of_server;
} class_measures;

struct cp_measures {
	const cp_reading *reading;
	cp_window_set *window_set;
	cp_accounts *accounts;
	cp_readout *readout;
	/* By event class. */
	GPtrArray *classes;
	cp_pairs *pairs;
	cp_server_tree *server_tree;
	GHashTable *kind_of_stem;
	gboolean has_filters;
	const int64_t *latest_begin_ns;
};

static void free_plan(void *data)
{
	class_measures *entry = data;

	for (class_measures *next; entry; entry = next) {
		next = entry->of_server;
		g_free(entry->name);
		g_array_unref(entry->sums);
		g_array_unref(entry->percentiles);
		g_clear_pointer(&entry->split_columns, g_hash_table_unref);
		g_free(entry);
	}
}

cp_measures *cp_measures_new(const cp_reading *reading, cp_window_set *window_set,
			     cp_readout *readout)
{
	cp_measures *measures = g_new0(cp_measures, 1);

	measures->reading = reading;
	measures->window_set = window_set;
	measures->accounts = cp_window_set_accounts(window_set);
	measures->readout = readout;
	measures->latest_begin_ns = cp_accounts_latest_begin_ns(measures->accounts);
	measures->classes = g_ptr_array_new_with_free_func(free_plan);
	measures->pairs = cp_pairs_new();
	measures->server_tree = cp_server_tree_new();
	measures->kind_of_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	measures->has_filters = reading->cpus->len > 0 || reading->processes[0];
	return measures;
}

void cp_measures_free(cp_measures *measures)
{
	g_ptr_array_unref(measures->classes);
	cp_pairs_free(measures->pairs);
	cp_server_tree_free(measures->server_tree);
	g_hash_table_unref(measures->kind_of_stem);
	g_free(measures);
}

void cp_fail_missing_field(GError **error, const cp_event *event, const char *field)
{
	const size_t count = cp_event_class_payload_count(event->class);
	g_autofree const char **names = g_new0(const char *, count + 1);
	g_autofree char *list = NULL;

	for (size_t index = 0; index < count; index++) {
		names[index] = cp_event_class_field(event->class, index)->name;
	}
	list = names[0] ? cp_join_some(names, 20) : g_strdup("none");
	cp_fail_input(error,
		      "The event %s in %s has no field \"%s\". Its fields are: %s. A context is "
		      "recorded with `lttng add-context`.",
		      event->class->name, event->class->trace->input_path, field, list);
}

/* Whether other events of this class may have what this one lacks. */
static gboolean may_come_later(const cp_event_class *class, cp_slot slot, gboolean needs_number)
{
	const cp_field_class *field =
		slot ? cp_event_class_field(class, g_array_index(class->requested, guint, slot - 1))
		     : NULL;

	return field && (field->is_optional || field->shape == CP_SHAPE_VARIANT) &&
	       !(needs_number && field->shape == CP_SHAPE_STRING);
}

/* A pattern passes over the events that lack the field; a plain name must have it. */
static gboolean selects(cp_measures *measures, const cp_selector *selector, const cp_event *event,
			gboolean needs_number)
{
	const char *name = event->class->name;
	g_autofree char *text = NULL;
	const cp_field *field;

	if (!g_pattern_match_simple(selector->event, name)) {
		return FALSE;
	}
	field = cp_event_field(event, cp_event_class_slot(event->class, selector->field));
	text = cp_field_to_text(field);
	if (!selector->field || (text && !(needs_number && cp_field_string(field))) ||
	    (!field &&
	     may_come_later(event->class, cp_event_class_slot(event->class, selector->field),
			    needs_number))) {
		return TRUE;
	}
	if (g_str_equal(selector->event, name) && field) {
		cp_fail_input(cp_readout_failure(measures->readout),
			      "The field \"%s\" of %s is not a number. Choose another field.",
			      selector->field, name);
	} else if (g_str_equal(selector->event, name)) {
		cp_fail_missing_field(cp_readout_failure(measures->readout), event,
				      selector->field);
	}
	return FALSE;
}

static size_t column_for(cp_measures *measures, cp_column_kind kind, const char *name)
{
	g_autofree char *header = cp_header_new(kind, name);

	return cp_window_set_column(measures->window_set, header);
}

static column_pair columns_for(cp_measures *measures, const class_measures *entry, const char *name)
{
	return (column_pair){
		.count = column_for(measures, CP_KIND_COUNT, name),
		.time = entry->side == CP_PAIR_ENTRY ? column_for(measures, CP_KIND_TIME, name) : 0,
	};
}

static void choose_fields(cp_measures *measures, class_measures *entry, const cp_event *event)
{
	const cp_reading *reading = measures->reading;

	for (size_t index = 0; index < reading->sums->len; index++) {
		const cp_selector *sum = &g_array_index(reading->sums, cp_selector, index);

		if (selects(measures, sum, event, TRUE)) {
			g_autofree char *name = g_strjoin(".", entry->name, sum->field, NULL);
			const field_use use = {cp_event_class_slot(event->class, sum->field),
					       column_for(measures, CP_KIND_SUM, name)};
			gboolean is_repeat = FALSE;

			for (size_t other = 0; other < entry->sums->len; other++) {
				is_repeat |= g_array_index(entry->sums, field_use, other).target ==
					     use.target;
			}
			g_array_append_vals(entry->sums, &use, !is_repeat);
		}
	}
	for (size_t index = 0; index < reading->percentiles->len; index++) {
		const cp_selector *wanted =
			&g_array_index(reading->percentiles, cp_selector, index);

		if (selects(measures, wanted, event, TRUE)) {
			const field_use use = {cp_event_class_slot(event->class, wanted->field),
					       index};

			g_array_append_val(entry->percentiles, use);
		}
	}
	for (size_t index = 0; index < reading->splits->len && !entry->split_field; index++) {
		const cp_selector *split = &g_array_index(reading->splits, cp_selector, index);

		if (selects(measures, split, event, FALSE)) {
			entry->split_field = split->field;
			entry->split_slot = cp_event_class_slot(event->class, split->field);
			entry->split_columns =
				g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
		}
	}
}

static size_t kind_of(cp_measures *measures, const char *stem)
{
	void *kind;

	if (!g_hash_table_lookup_extended(measures->kind_of_stem, stem, NULL, &kind)) {
		kind = GSIZE_TO_POINTER(g_hash_table_size(measures->kind_of_stem));
		g_hash_table_insert(measures->kind_of_stem, g_strdup(stem), kind);
	}
	return GPOINTER_TO_SIZE(kind);
}

/*
 * The windows' own events are paired as --match-by says. The time inside any function at all would
 * only restate the window's duration.
 */
static gboolean is_paired_by_thread(const cp_reading *reading, const cp_event_class *class)
{
	const char *name = class->name;
	g_auto(cp_stem) stem = {0};

	if (reading->span && !cp_reading_is_sliced(reading)) {
		stem = cp_stem_of_class(class);
	}
	return !(reading->begin_event && g_pattern_match_simple(reading->begin_event, name)) &&
	       !(stem.text && cp_stem_matches(&stem, reading->span)) && !cp_is_function_event(name);
}

void cp_measures_declare(cp_measures *measures, cp_event_class *class)
{
	const cp_reading *reading = measures->reading;
	g_autofree char *stem = NULL;

	cp_selectors_request(class, reading->sums, cp_event_class_request);
	cp_selectors_request(class, reading->percentiles, cp_event_class_request);
	cp_selectors_request(class, reading->splits, cp_event_class_request_text);
	if (reading->processes[0]) {
		cp_event_class_request_origin(class, CP_ORIGIN_NAME);
	} else if (reading->scope == CP_SCOPE_PROCESS || cp_server_role_of(class)) {
		cp_event_class_request_origin(class, CP_ORIGIN_PROCESS);
	} else if (reading->scope == CP_SCOPE_THREAD ||
		   (is_paired_by_thread(reading, class) &&
		    cp_pair_side_of_class(class, &stem) != CP_PAIR_NONE)) {
		cp_event_class_request_origin(class, CP_ORIGIN_THREAD);
	}
	g_ptr_array_add(measures->classes, NULL);
}

/* Only once an event has come, since a field that is missing is an error. */
G_GNUC_NO_INLINE static class_measures *plan_class(cp_measures *measures, const cp_event *event,
						   const char *prefix)
{
	const cp_reading *reading = measures->reading;
	const char *name = event->class->name;
	class_measures *entry = g_new0(class_measures, 1);
	g_autofree char *stem = NULL;

	entry->name = g_strconcat(prefix, name, NULL);
	entry->server_role = cp_server_role_of(event->class);
	entry->sums = g_array_new(FALSE, FALSE, sizeof(field_use));
	entry->percentiles = g_array_new(FALSE, FALSE, sizeof(field_use));
	entry->is_ignored = g_str_has_prefix(name, "causalperf:") || strstr(name, "statedump") ||
			    (reading->events[0] && !cp_matches_any(name, reading->events)) ||
			    cp_matches_any(name, reading->excluded_events);
	if (event->time_ns != CP_NO_TIME && is_paired_by_thread(reading, event->class)) {
		entry->side = cp_pair_side_of_class(event->class, &stem);
	}
	if (stem) {
		g_autofree char *own_stem = g_strconcat(prefix, stem, NULL);

		entry->pair_kind = kind_of(measures, own_stem);
	}
	if (!entry->is_ignored) {
		entry->columns = columns_for(measures, entry, entry->name);
		choose_fields(measures, entry, event);
		entry->has_fields = entry->sums->len > 0 || entry->percentiles->len > 0;
		entry->is_plain = reading->scope == CP_SCOPE_ALL && !measures->has_filters &&
				  !entry->has_fields && !entry->split_field && !entry->server_role;
		entry->count_subtotal =
			(cp_subtotal){.trace = event->class->trace, .column = entry->columns.count};
		/* A span counts once, at its begin. A subtotal that is never listed is never
		 * booked. */
		entry->count_subtotal.is_listed =
			entry->is_plain && event->class->kind == CP_EVENT_END;
		entry->time_subtotal =
			(cp_subtotal){.trace = event->class->trace, .column = entry->columns.time};
	}
	return entry;
}

static class_measures *plan_for(cp_measures *measures, const cp_event *event)
{
	const size_t index = event->class->index;

	if (G_UNLIKELY(!measures->classes->pdata[index])) {
		measures->classes->pdata[index] = plan_class(measures, event, "");
	}
	return measures->classes->pdata[index];
}

G_GNUC_NO_INLINE static column_pair
split_columns(cp_measures *measures, const class_measures *entry, const cp_event *event)
{
	g_autofree char *text = cp_field_to_text(cp_event_field(event, entry->split_slot));
	const char *value = text ? text : "";
	const column_pair *known = g_hash_table_lookup(entry->split_columns, value);
	g_autofree char *name = NULL;
	column_pair columns;

	if (!known && g_hash_table_size(entry->split_columns) >= MAX_SPLIT_VALUES) {
		value = "(other)";
		known = g_hash_table_lookup(entry->split_columns, value);
		if (!known) {
			cp_warn(measures->readout->warnings, "split-too-wide",
				"%s.%s has more than %d values; the later ones count as (other).",
				event->class->name, entry->split_field, MAX_SPLIT_VALUES);
		}
	}
	if (known) {
		return *known;
	}
	name = g_strdup_printf("%s[%s=%s]", entry->name, entry->split_field, value);
	columns = columns_for(measures, entry, name);
	g_hash_table_insert(entry->split_columns, g_strdup(value),
			    g_memdup2(&columns, sizeof(columns)));
	return columns;
}

static gboolean is_of_processes(cp_measures *measures, const cp_event *event)
{
	const char *comm = cp_event_comm(event);
	const int64_t pid = cp_event_pid(event);
	gboolean is_decided = TRUE;

	if (cp_reading_admits_thread(measures->reading, comm, pid, cp_event_tid(event))) {
		return TRUE;
	}
	for (const char *const *process = measures->reading->processes; *process; process++) {
		const gboolean is_name = (*process)[strspn(*process, "0123456789")] != '\0';

		is_decided &= is_name ? comm != NULL : pid != CP_UNKNOWN;
	}
	measures->readout->tallies[CP_TALLY_OWNERLESS_EVENTS] += !is_decided;
	return FALSE;
}

static gboolean is_on_cpus(cp_measures *measures, const cp_event *event)
{
	const GArray *cpus = measures->reading->cpus;
	const int64_t cpu = cp_event_cpu(event);

	measures->readout->tallies[CP_TALLY_OWNERLESS_EVENTS] += cpu == CP_UNKNOWN;
	for (size_t index = 0; index < cpus->len; index++) {
		if (g_array_index(cpus, int64_t, index) == cpu) {
			return TRUE;
		}
	}
	return FALSE;
}

gboolean cp_measures_admit(cp_measures *measures, const cp_event *event)
{
	return !measures->has_filters ||
	       ((measures->reading->cpus->len == 0 || is_on_cpus(measures, event)) &&
		(!measures->reading->processes[0] || is_of_processes(measures, event)));
}

gboolean cp_measures_would_admit(cp_measures *measures, const cp_event *event)
{
	uint64_t *ownerless_count = &measures->readout->tallies[CP_TALLY_OWNERLESS_EVENTS];
	const uint64_t before = *ownerless_count;
	const gboolean is_admitted = cp_measures_admit(measures, event);

	*ownerless_count = before;
	return is_admitted;
}

static void measure_fields(cp_measures *measures, const class_measures *entry,
			   const cp_event *event)
{
	for (size_t index = 0; index < entry->sums->len; index++) {
		const field_use *use = &g_array_index(entry->sums, field_use, index);

		if (cp_event_field(event, use->slot)) {
			cp_accounts_add(measures->accounts, use->target,
					cp_field_number(cp_event_field(event, use->slot)));
		}
	}
	for (size_t index = 0; index < entry->percentiles->len; index++) {
		const field_use *use = &g_array_index(entry->percentiles, field_use, index);

		if (cp_event_field(event, use->slot)) {
			cp_accounts_sample(measures->accounts, use->target,
					   cp_field_number(cp_event_field(event, use->slot)),
					   event->time_ns);
		}
	}
}

G_GNUC_NO_INLINE static void measure_pair(cp_measures *measures, const cp_pair *pair,
					  int64_t end_ns)
{
	const GArray *percentiles = ((const class_measures *)pair->tag)->percentiles;
	const int64_t duration_ns = end_ns - pair->begin_ns;

	cp_accounts_add_since(measures->accounts, pair->column,
			      (double)(duration_ns - pair->nested_ns), pair->begin_ns);
	for (size_t index = 0; index < percentiles->len; index++) {
		const field_use *use = &g_array_index(percentiles, field_use, index);

		if (!use->slot) {
			cp_accounts_sample(measures->accounts, use->target, (double)duration_ns,
					   pair->begin_ns);
		}
	}
}

static class_measures *plan_for_process(cp_measures *measures, class_measures *entry,
					const cp_event *event)
{
	if (!entry->server_role ||
	    !cp_server_tree_follow(measures->server_tree, entry->server_role, event)) {
		return entry;
	}
	if (!entry->of_server) {
		entry->of_server = plan_class(measures, event, CP_SERVER_PREFIX);
	}
	return entry->of_server;
}

G_GNUC_NO_INLINE static void measure_in_full(cp_measures *measures, class_measures *of_class,
					     const cp_event *event)
{
	class_measures *entry = plan_for_process(measures, of_class, event);
	const gboolean is_held = cp_accounts_select(measures->accounts, event);
	column_pair columns = entry->columns;
	cp_pair pair;

	/* An exit ends its pair even if it is not counted itself. */
	if (entry->side == CP_PAIR_EXIT &&
	    cp_pairs_leave(measures->pairs, event, entry->pair_kind, &pair) && is_held) {
		measure_pair(measures, &pair, event->time_ns);
	}
	if (!is_held || entry->is_ignored || !cp_measures_admit(measures, event)) {
		return;
	}
	if (entry->split_field && event->class->kind != CP_EVENT_END) {
		columns = split_columns(measures, entry, event);
	}
	if (event->class->kind != CP_EVENT_END) {
		cp_accounts_add(measures->accounts, columns.count, 1);
	}
	if (entry->has_fields) {
		measure_fields(measures, entry, event);
	}
	if (entry->side == CP_PAIR_ENTRY) {
		cp_pairs_enter(measures->pairs, event, entry->pair_kind, columns.time, entry);
	}
}

G_GNUC_NO_INLINE static void measure_plain_exit(cp_measures *measures, const cp_event *event,
						size_t kind)
{
	class_measures *entry;
	cp_pair pair;

	if (!cp_pairs_leave(measures->pairs, event, kind, &pair)) {
		return;
	}
	entry = pair.tag;
	if (entry->is_plain && pair.begin_ns >= *measures->latest_begin_ns) {
		cp_subtotal_add(measures->accounts, &entry->time_subtotal,
				(double)(event->time_ns - pair.begin_ns - pair.nested_ns));
	} else if (cp_accounts_select(measures->accounts, event)) {
		measure_pair(measures, &pair, event->time_ns);
	}
}

static inline void measure_plain(cp_measures *measures, class_measures *entry,
				 const cp_event *event)
{
	entry->count_subtotal.count++;
	if (entry->side == CP_PAIR_ENTRY) {
		cp_pairs_enter(measures->pairs, event, entry->pair_kind, entry->columns.time,
			       entry);
	} else if (entry->side == CP_PAIR_EXIT) {
		measure_plain_exit(measures, event, entry->pair_kind);
	}
}

G_GNUC_NO_INLINE static void measure_unprepared(cp_measures *measures, const cp_event *event)
{
	class_measures *entry = plan_for(measures, event);

	if (entry->is_plain) {
		if (!entry->count_subtotal.is_listed) {
			cp_accounts_list_subtotal(measures->accounts, &entry->count_subtotal);
		}
		measure_plain(measures, entry, event);
	} else {
		measure_in_full(measures, entry, event);
	}
}

/* Only a plain class has its count listed. Every way out is a jump, which spares saving registers.
 */
void cp_measures_event(cp_measures *measures, const cp_event *event)
{
	class_measures *entry = measures->classes->pdata[event->class->index];

	if (G_LIKELY(entry && entry->count_subtotal.is_listed)) {
		measure_plain(measures, entry, event);
	} else {
		measure_unprepared(measures, event);
	}
}

cp_measuring cp_measures_need(const cp_measures *measures, const cp_event_class *class,
			      cp_subtotal **counter)
{
	class_measures *entry = measures->classes->pdata[class->index];

	if (!entry) {
		return CP_MEASURING_UNKNOWN;
	}
	*counter = entry->is_plain ? &entry->count_subtotal : NULL;
	if (entry->side != CP_PAIR_NONE || entry->server_role) {
		return entry->is_plain ? CP_MEASURING_PAIRS : CP_MEASURING_MORE;
	}
	return entry->is_plain || (entry->is_ignored && measures->reading->scope == CP_SCOPE_ALL)
		       ? CP_MEASURING_COUNTS
		       : CP_MEASURING_MORE;
}

gboolean cp_measures_need_history(const cp_measures *measures, const cp_event_class *class)
{
	const cp_reading *reading = measures->reading;
	g_autofree char *stem = NULL;

	/* A slice has the whole time of a pair that ends in it; and any event may show a bad field.
	 */
	return cp_server_role_of(class) > CP_SERVER_ROLE_EITHER ||
	       (reading->slice_ns > 0 && cp_pair_side_of_class(class, &stem) != CP_PAIR_NONE) ||
	       cp_selectors_may_fail(class, reading->sums) ||
	       cp_selectors_may_fail(class, reading->percentiles) ||
	       cp_selectors_may_fail(class, reading->splits);
}

void cp_measures_interval(cp_measures *measures, const cp_event *event, const char *begin_name,
			  int64_t begin_ns)
{
	const GArray *percentiles = measures->reading->percentiles;
	double duration_ns;

	if (begin_ns == CP_NO_TIME || event->time_ns == CP_NO_TIME ||
	    !cp_accounts_select(measures->accounts, event)) {
		return;
	}
	duration_ns = (double)(event->time_ns - begin_ns);
	cp_accounts_add_since(measures->accounts, column_for(measures, CP_KIND_TIME, begin_name),
			      duration_ns, begin_ns);
	for (size_t index = 0; index < percentiles->len; index++) {
		const cp_selector *wanted = &g_array_index(percentiles, cp_selector, index);

		if (!wanted->field && g_str_equal(wanted->event, begin_name)) {
			cp_accounts_sample(measures->accounts, index, duration_ns, begin_ns);
		}
	}
}
