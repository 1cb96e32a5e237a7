/* SPDX-License-Identifier: MIT */
#include "sink/window-set.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "sink/rows.h"
#include "sink/threads.h"

#define MAX_OPEN_WINDOWS 100000

typedef struct {
	cp_window window;
	cp_window_set *window_set;
	cp_input_extent *extent;
	gboolean is_slice;
	gboolean is_paired_by_order;
	/* Whether it is to become a row. Only then has it totals, and do observers hear of it.
	 */
	gboolean is_row;
	cp_window_totals totals;
	/* From header to double, or NULL. */
	GHashTable *measures;
	char *run;
	/* The rows of the windows inside it, or NULL. Shared with those of them that are open. */
	GArray *inner_rows;
	GArray *outer_rows;
	/* Whether its thread is another than that of its events. */
	gboolean has_own_thread;
	gboolean has_process;
	gboolean is_run;
	GList link;
} window_state;

struct cp_window_set {
	const cp_reading *reading;
	cp_readout *readout;
	cp_observer *const *observers;
	size_t first_row;
	cp_rows *rows;
	cp_configs *configs;
	cp_accounts *accounts;
	GQueue open;
	/* Those of them that are runs. */
	GPtrArray *runs;
	gboolean has_options;
	/* Of cp_loss: those that may last into windows yet to begin. */
	GArray *losses;
	uint64_t serial;
};

cp_window_set *cp_window_set_new(const cp_reading *reading, cp_readout *readout,
				 cp_observer *const *observers, size_t first_row)
{
	cp_window_set *window_set = g_new0(cp_window_set, 1);

	window_set->reading = reading;
	window_set->readout = readout;
	window_set->observers = observers;
	window_set->first_row = first_row;
	window_set->rows = cp_rows_new(readout);
	window_set->configs = cp_configs_new(reading, readout);
	window_set->runs = g_ptr_array_new();
	window_set->accounts =
		cp_accounts_new(reading, &readout->tallies[CP_TALLY_OWNERLESS_EVENTS]);
	window_set->losses = g_array_new(FALSE, FALSE, sizeof(cp_loss));
	return window_set;
}

void cp_window_set_free(cp_window_set *window_set)
{
	g_assert(g_queue_is_empty(&window_set->open));
	cp_rows_free(window_set->rows);
	cp_configs_free(window_set->configs);
	g_ptr_array_unref(window_set->runs);
	cp_accounts_free(window_set->accounts);
	g_array_unref(window_set->losses);
	g_free(window_set);
}

cp_accounts *cp_window_set_accounts(const cp_window_set *window_set)
{
	return window_set->accounts;
}

cp_configs *cp_window_set_configs(const cp_window_set *window_set)
{
	return window_set->configs;
}

size_t cp_window_set_column(cp_window_set *window_set, const char *header)
{
	return cp_rows_column(window_set->rows, header);
}

void cp_window_set_restart(cp_window_set *window_set)
{
	static const cp_tally of_windows[] = {
		CP_TALLY_BEGUN,        CP_TALLY_UNFINISHED,  CP_TALLY_UNMATCHED,
		CP_TALLY_LEFT_OUT,     CP_TALLY_OVERLAPPING, CP_TALLY_DOUBTFUL_PAIRS,
		CP_TALLY_UNCONFIGURED,
	};

	g_assert(g_queue_is_empty(&window_set->open));
	for (size_t index = 0; index < G_N_ELEMENTS(of_windows); index++) {
		window_set->readout->tallies[of_windows[index]] = 0;
	}
	cp_rows_empty(window_set->rows);
	cp_accounts_release_hosts(window_set->accounts);
	window_set->serial = 0;
	window_set->has_options = FALSE;
}

gboolean cp_window_set_has_options(const cp_window_set *window_set)
{
	return window_set->has_options;
}

int64_t cp_window_set_oldest_begin_ns(const cp_window_set *window_set)
{
	const GList *oldest = window_set->open.head;

	return oldest ? ((const window_state *)oldest->data)->window.begin_ns : INT64_MAX;
}

void cp_window_set_abandon(const cp_window_set *window_set, cp_observer *observer)
{
	for (const GList *link = window_set->open.head; link; link = link->next) {
		const window_state *entry = link->data;

		if (entry->is_row && observer->window_drop) {
			observer->window_drop(observer, &entry->window);
		}
	}
}

gboolean cp_window_covers(const cp_window *window, size_t host, int64_t pid, int64_t tid)
{
	return window->scope == CP_SCOPE_ALL ||
	       (host == window->host &&
		(window->scope == CP_SCOPE_PROCESS ? pid == window->pid : tid == window->tid));
}

void cp_window_add(cp_window *window, const char *header, double amount)
{
	window_state *entry = (window_state *)window;

	cp_window_totals_add(&entry->totals, cp_window_set_column(entry->window_set, header),
			     amount);
}

void cp_window_set_measure(cp_window *window, cp_column_kind kind, const char *name, double value)
{
	window_state *entry = (window_state *)window;
	char *header = cp_header_new(kind, name);
	const double *earlier;

	if (!entry->measures) {
		entry->measures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	}
	earlier = g_hash_table_lookup(entry->measures, header);
	if (earlier && cp_header_kind(header) == CP_KIND_COUNTER) {
		value += *earlier;
	}
	g_hash_table_insert(entry->measures, header, g_memdup2(&value, sizeof(value)));
}

gboolean cp_window_set_takes_number(const char *name)
{
	return g_str_equal(name, "status") || cp_header_kind(name) == CP_KIND_METRIC ||
	       cp_header_kind(name) == CP_KIND_COUNTER;
}

static void describe(cp_window_set *window_set, cp_window *window, const char *name,
		     const char *value)
{
	window_state *entry = (window_state *)window;
	const gboolean is_status = g_str_equal(name, "status");
	double number = NAN;

	if (cp_window_set_takes_number(name)) {
		if (!cp_parse_number(value, &number)) {
			cp_fail_input(cp_readout_failure(window_set->readout),
				      "\"%s\" must be a number, but for %s it is \"%.60s\".", name,
				      entry->extent->path, value);
		} else if (is_status) {
			window->status = (int)CLAMP(number, G_MININT, G_MAXINT);
		} else {
			cp_window_set_measure(window, CP_KIND_PLAIN, name, number);
		}
	} else if (g_str_equal(name, "run")) {
		g_free(entry->run);
		entry->run = g_strdup(value);
	} else if (cp_header_kind(name) == CP_KIND_FIXED) {
		g_autofree char *marked = g_strconcat("@", cp_header_name(name), NULL);

		cp_config_set(window->config, marked, value);
	} else {
		name = cp_header_kind(name) == CP_KIND_OPTION ? cp_header_name(name) : name;
		cp_config_set(window->config, name, value);
		window_set->has_options |= *name != '@';
	}
}

void cp_window_set_describe(cp_window_set *window_set, cp_window *window,
			    const cp_config *description)
{
	for (size_t index = 0; description && index < cp_config_count(description); index++) {
		describe(window_set, window, cp_config_name(description, index),
			 cp_config_value(description, index));
	}
}

/* Windows that share their input's configuration are one run, however many they are. */
static void inherit_label(cp_window_set *window_set, window_state *entry)
{
	const cp_config *label = entry->extent->label;
	const gboolean is_whole_input = entry->is_slice && window_set->reading->slice_ns == 0;

	cp_window_set_describe(window_set, &entry->window, label);
	if (!is_whole_input && !entry->run &&
	    (entry->is_slice || cp_config_count(entry->window.config) > 0)) {
		entry->run = g_strdup(entry->extent->path);
	}
}

/* The open run of the window's thread, else of its process, else the only one; or NULL. */
static window_state *find_run(cp_window_set *window_set, const window_state *entry)
{
	const cp_window *window = &entry->window;
	window_state *found = NULL;
	int best_kinship = -1;
	gboolean is_tied = FALSE;

	for (size_t index = 0; index < window_set->runs->len; index++) {
		window_state *run = window_set->runs->pdata[index];
		const gboolean shares_host = run->window.host == window->host;
		const int kinship = shares_host + (shares_host && run->window.pid == window->pid) +
				    (shares_host && run->window.tid == window->tid);

		if (run->extent == entry->extent && kinship >= best_kinship) {
			is_tied = kinship == best_kinship;
			best_kinship = kinship;
			found = run;
		}
	}
	window_set->readout->tallies[CP_TALLY_AMBIGUOUS_RUNS] += is_tied;
	return is_tied ? NULL : found;
}

/* A window inside another has its configuration, and shares the noise of its run. */
static void inherit(cp_window_set *window_set, window_state *entry, window_state *outer)
{
	const gboolean is_labelled = cp_config_count(entry->window.config) > 0;

	cp_window_set_describe(window_set, &entry->window, outer->window.config);
	if (cp_config_count(outer->window.config) > 0 && (!is_labelled || outer->is_run)) {
		g_free(entry->run);
		entry->run = outer->run
				     ? g_strdup(outer->run)
				     : g_strdup_printf("%s@%" G_GINT64_FORMAT, entry->extent->path,
						       outer->window.begin_ns);
	}
	if (!outer->inner_rows) {
		outer->inner_rows = g_array_new(FALSE, FALSE, sizeof(size_t));
	}
	entry->outer_rows = g_array_ref(outer->inner_rows);
}

static void inherit_announced(cp_window_set *window_set, cp_window *window, const cp_config *config)
{
	cp_window_set_describe(window_set, window, config);
	window_set->readout->tallies[CP_TALLY_UNCONFIGURED] +=
		window_set->reading->config_event && !config;
}

/* What is nearer to the window comes later, and so wins. */
static void inherit_at_begin(cp_window_set *window_set, window_state *entry)
{
	cp_window *window = &entry->window;
	const cp_window_rule *rule = window_set->reading->rules->pdata[0];
	window_state *run = find_run(window_set, entry);

	inherit_label(window_set, entry);
	if (rule->is_chosen && !entry->run) {
		cp_window_set_describe(
			window_set, window,
			cp_configs_of_trace(window_set->configs, window->edge->class->trace));
	}
	if (run) {
		inherit(window_set, entry, run);
	}
	if (window->edge) {
		inherit_announced(
			window_set, window,
			cp_configs_of_process(window_set->configs, window->host, window->pid));
	}
}

static void forget_losses_before(cp_window_set *window_set, int64_t time_ns)
{
	for (size_t index = window_set->losses->len; index-- > 0;) {
		if (g_array_index(window_set->losses, cp_loss, index).end_ns <= time_ns) {
			g_array_remove_index_fast(window_set->losses, index);
		}
	}
}

static void suffer_loss(const cp_window_set *window_set, window_state *entry, const cp_loss *loss)
{
	if (entry->is_row && cp_accounts_reach(window_set->accounts, &entry->totals, loss->trace)) {
		entry->window.lost_events += loss->count;
	}
}

void cp_window_set_loss(cp_window_set *window_set, const cp_loss *loss)
{
	window_set->readout->tallies[CP_TALLY_LOST_EVENTS] += loss->count;
	for (const GList *link = window_set->open.head; link; link = link->next) {
		suffer_loss(window_set, link->data, loss);
	}
	forget_losses_before(window_set, loss->begin_ns);
	g_array_append_val(window_set->losses, *loss);
}

static void check_owner(cp_window_set *window_set, const window_state *entry)
{
	const cp_window *window = &entry->window;
	const gboolean is_thread = window->scope == CP_SCOPE_THREAD;

	if (window->scope != CP_SCOPE_ALL &&
	    (is_thread ? window->tid : window->pid) == CP_UNKNOWN) {
		cp_fail_input(cp_readout_failure(window_set->readout),
			      "%s does not say which %s began a window, so --scope cannot follow "
			      "it. Record with `lttng add-context --userspace --type=%s`.",
			      entry->extent->path, is_thread ? "thread" : "process",
			      is_thread ? "vtid" : "vpid");
	}
}

static void start_row(cp_window_set *window_set, window_state *entry, gboolean holds_whole_input)
{
	cp_input_extent *extent = entry->extent;

	if (++extent->window_count <= window_set->reading->warm_up_windows ||
	    entry->window.begin_ns < extent->from_ns || entry->window.begin_ns > extent->to_ns) {
		window_set->readout->tallies[CP_TALLY_LEFT_OUT]++;
		return;
	}
	entry->is_row = TRUE;
	check_owner(window_set, entry);
	cp_accounts_open(window_set->accounts, &entry->totals, &entry->window, extent->index,
			 holds_whole_input);
	forget_losses_before(window_set, entry->window.begin_ns);
	for (size_t index = 0; index < window_set->losses->len; index++) {
		suffer_loss(window_set, entry, &g_array_index(window_set->losses, cp_loss, index));
	}
	CP_NOTIFY(window_set->observers, window_begin, &entry->window)
}

cp_window *cp_window_set_begin(cp_window_set *window_set, const cp_opening *opening)
{
	const cp_event *event = opening->event;
	const gboolean makes_rows =
		!opening->is_run && opening->is_slice == cp_reading_is_sliced(window_set->reading);
	window_state *entry = g_new0(window_state, 1);

	window_set->serial += makes_rows;
	entry->window = (cp_window){
		.id = opening->id ? *opening->id : window_set->serial,
		.config = cp_config_new(),
		.begin_ns = opening->time_ns,
		.host = event ? event->class->trace->host : 0,
		.pid = event ? cp_event_pid(event) : CP_UNKNOWN,
		.tid = event ? cp_event_tid(event) : CP_UNKNOWN,
		.scope = window_set->reading->scope,
		.edge = event,
		.key_field = opening->key_field,
		.key = cp_field_key(opening->key),
	};
	if (event && opening->tid && *opening->tid != entry->window.tid) {
		entry->window.tid = *opening->tid;
		entry->window.pid =
			cp_threads_pid(event->threads, entry->window.host, *opening->tid);
	}
	entry->window.end_tid = entry->window.tid;
	entry->has_own_thread = opening->tid != NULL;
	entry->has_process = event != NULL;
	entry->is_run = opening->is_run;
	entry->window_set = window_set;
	entry->extent = opening->extent;
	entry->is_slice = opening->is_slice;
	entry->is_paired_by_order = event && !opening->is_keyed;
	entry->link.data = entry;
	g_queue_push_tail_link(&window_set->open, &entry->link);
	if (window_set->open.length > MAX_OPEN_WINDOWS) {
		cp_fail_input(cp_readout_failure(window_set->readout),
			      "More than %d windows are open at once in %s. Check that the trace "
			      "has their ends, and that --match-by pairs them.",
			      MAX_OPEN_WINDOWS, opening->extent->path);
	}
	if (makes_rows) {
		inherit_at_begin(window_set, entry);
	} else if (entry->is_run) {
		g_ptr_array_add(window_set->runs, entry);
	}
	cp_window_set_describe(window_set, &entry->window, opening->description);
	if (makes_rows) {
		window_set->readout->tallies[CP_TALLY_BEGUN]++;
		start_row(window_set, entry, !event);
	}
	entry->window.edge = NULL;
	return &entry->window;
}

static void release(cp_window_set *window_set, window_state *entry)
{
	g_queue_unlink(&window_set->open, &entry->link);
	cp_window_totals_clear(&entry->totals);
	cp_config_free(entry->window.config);
	g_clear_pointer(&entry->measures, g_hash_table_unref);
	g_clear_pointer(&entry->inner_rows, g_array_unref);
	g_clear_pointer(&entry->outer_rows, g_array_unref);
	if (entry->is_run) {
		g_ptr_array_remove(window_set->runs, entry);
	}
	g_free(entry->run);
	g_free(entry);
}

void cp_window_set_drop(cp_window_set *window_set, cp_window *window, cp_tally reason)
{
	window_state *entry = (window_state *)window;

	if (entry->is_row) {
		window_set->readout->tallies[reason]++;
		cp_accounts_close(window_set->accounts, &entry->totals, FALSE);
		CP_NOTIFY(window_set->observers, window_drop, window)
	}
	release(window_set, entry);
}

/* The one window that has been open during all of a slice, or NULL. */
static window_state *find_enclosing(const cp_window_set *window_set, const window_state *slice)
{
	window_state *found = NULL;

	for (const GList *link = window_set->open.head; link; link = link->next) {
		window_state *entry = link->data;

		if (entry->is_slice || entry->extent != slice->extent) {
			continue;
		}
		if (found || entry->window.begin_ns > slice->window.begin_ns) {
			return NULL;
		}
		found = entry;
	}
	return found;
}

/* Only at its end is it known whether a stretch of time lay wholly under one configuration. */
static void inherit_at_end(cp_window_set *window_set, window_state *entry)
{
	window_state *outer = entry->is_slice && window_set->reading->slice_ns > 0
				      ? find_enclosing(window_set, entry)
				      : NULL;

	if (outer && cp_config_count(outer->window.config) > 0) {
		inherit(window_set, entry, outer);
	}
	if (!entry->has_process) {
		inherit_announced(window_set, &entry->window,
				  cp_configs_since(window_set->configs, entry->window.begin_ns));
	}
}

static void write_row(cp_window_set *window_set, const window_state *entry)
{
	const GArray *percentiles = window_set->reading->percentiles;
	const size_t row = cp_rows_add(window_set->rows, &entry->window, entry->totals.amounts);
	GHashTableIter measures;
	void *header;
	void *value;

	if (entry->outer_rows) {
		g_array_append_val(entry->outer_rows, row);
	}
	if (window_set->reading->names_traces) {
		cp_rows_set_text(window_set->rows, row, "trace", entry->extent->path);
	}
	if (entry->run) {
		cp_rows_set_text(window_set->rows, row, "run", entry->run);
	}
	for (size_t index = 0; index < percentiles->len; index++) {
		const cp_selector *wanted = &g_array_index(percentiles, cp_selector, index);
		const cp_histogram *samples = entry->totals.samples->pdata[index];

		cp_rows_set_number(window_set->rows, row, wanted->header,
				   cp_histogram_percentile(samples, wanted->percent));
	}
	if (entry->measures) {
		g_hash_table_iter_init(&measures, entry->measures);
		while (g_hash_table_iter_next(&measures, &header, &value)) {
			cp_rows_set_number(window_set->rows, row, header, *(const double *)value);
		}
	}
}

void cp_window_set_end(cp_window_set *window_set, cp_window *window, int64_t time_ns)
{
	window_state *entry = (window_state *)window;

	window->end_ns = time_ns;
	for (size_t index = 0;
	     window->status != 0 && entry->inner_rows && index < entry->inner_rows->len; index++) {
		cp_rows_set_number(window_set->rows,
				   g_array_index(entry->inner_rows, size_t, index), "status",
				   window->status);
	}
	if (!entry->is_row || time_ns > entry->extent->to_ns) {
		cp_window_set_drop(window_set, window, CP_TALLY_LEFT_OUT);
		return;
	}
	inherit_at_end(window_set, entry);
	if (cp_accounts_close(window_set->accounts, &entry->totals, TRUE)) {
		window_set->readout->tallies[CP_TALLY_OVERLAPPING]++;
	}
	if (entry->is_paired_by_order && window->lost_events > 0) {
		window_set->readout->tallies[CP_TALLY_DOUBTFUL_PAIRS]++;
	}
	window->row = window_set->first_row + cp_table_row_count(window_set->readout->table);
	CP_NOTIFY(window_set->observers, window_end, window)
	write_row(window_set, entry);
	release(window_set, entry);
}

void cp_window_set_end_at(cp_window_set *window_set, cp_window *window, const cp_event *event)
{
	window->edge = event;
	if (!((window_state *)window)->has_own_thread) {
		window->end_tid = cp_event_tid(event);
	}
	cp_window_set_end(window_set, window, event->time_ns);
}
