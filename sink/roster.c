/* SPDX-License-Identifier: MIT */
#include "sink/roster.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "sink/rows.h"

#define MAX_OPEN_WINDOWS 100000

typedef struct {
	cp_window window;
	cp_roster *roster;
	cp_span *span;
	gboolean is_slice;
	gboolean is_paired_by_order;
	/* Whether it is to become a row. Only then has it a balance, and do observers hear of it.
	 */
	gboolean is_row;
	cp_balance balance;
	/* From header to double, or NULL. */
	GHashTable *measures;
	char *run;
	/* The rows of the slices inside it, or NULL. */
	GArray *slice_rows;
	GList link;
} open_window;

struct cp_roster {
	const cp_reading *reading;
	cp_harvest *harvest;
	cp_observer *const *observers;
	size_t first_row;
	cp_rows *rows;
	cp_accounts *accounts;
	GQueue open;
	/* Of cp_loss: those that may last into windows yet to begin. */
	GArray *losses;
	uint64_t serial;
};

cp_roster *cp_roster_new(const cp_reading *reading, cp_harvest *harvest,
			 cp_observer *const *observers, size_t first_row)
{
	cp_roster *roster = g_new0(cp_roster, 1);

	roster->reading = reading;
	roster->harvest = harvest;
	roster->observers = observers;
	roster->first_row = first_row;
	roster->rows = cp_rows_new(harvest->table);
	roster->accounts = cp_accounts_new(reading);
	roster->losses = g_array_new(FALSE, FALSE, sizeof(cp_loss));
	return roster;
}

void cp_roster_free(cp_roster *roster)
{
	g_assert(g_queue_is_empty(&roster->open));
	cp_rows_free(roster->rows);
	cp_accounts_free(roster->accounts);
	g_array_unref(roster->losses);
	g_free(roster);
}

cp_accounts *cp_roster_accounts(const cp_roster *roster)
{
	return roster->accounts;
}

size_t cp_roster_column(cp_roster *roster, const char *header)
{
	return cp_rows_column(roster->rows, header);
}

gboolean cp_window_covers(const cp_window *window, size_t host, int64_t pid, int64_t tid)
{
	return window->scope == CP_SCOPE_ALL ||
	       (host == window->host &&
		(window->scope == CP_SCOPE_PROCESS ? pid == window->pid : tid == window->tid));
}

void cp_window_add(cp_window *window, const char *header, double amount)
{
	open_window *entry = (open_window *)window;

	cp_balance_add(&entry->balance, cp_roster_column(entry->roster, header), amount);
}

void cp_roster_measure(cp_window *window, cp_column_kind kind, const char *name, double value)
{
	open_window *entry = (open_window *)window;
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

gboolean cp_roster_takes_number(const char *name)
{
	return g_str_equal(name, "status") || cp_header_kind(name) == CP_KIND_METRIC ||
	       cp_header_kind(name) == CP_KIND_COUNTER;
}

void cp_roster_describe(cp_roster *roster, cp_window *window, const char *name, const char *value)
{
	open_window *entry = (open_window *)window;
	const gboolean is_status = g_str_equal(name, "status");
	double number = NAN;

	if (cp_roster_takes_number(name)) {
		if (!cp_parse_number(value, &number)) {
			cp_fail_input(cp_harvest_failure(roster->harvest),
				      "\"%s\" must be a number, but for %s it is \"%.60s\".", name,
				      entry->span->path, value);
		} else if (is_status) {
			window->status = (int)CLAMP(number, G_MININT, G_MAXINT);
		} else {
			cp_roster_measure(window, CP_KIND_PLAIN, name, number);
		}
	} else if (g_str_equal(name, "run")) {
		g_free(entry->run);
		entry->run = g_strdup(value);
	} else if (cp_header_kind(name) == CP_KIND_FIXED) {
		g_autofree char *marked = g_strconcat("@", name + strlen("fixed."), NULL);

		cp_config_set(window->config, marked, value);
	} else {
		name += cp_header_kind(name) == CP_KIND_OPTION ? strlen("option.") : 0;
		cp_config_set(window->config, name, value);
	}
}

static void describe_all(cp_roster *roster, cp_window *window, const cp_config *description)
{
	for (size_t index = 0; description && index < cp_config_count(description); index++) {
		cp_roster_describe(roster, window, cp_config_name(description, index),
				   cp_config_value(description, index));
	}
}

/* Windows that share their input's configuration are one run, however many they are. */
static void inherit_label(cp_roster *roster, open_window *entry)
{
	const cp_config *label = entry->span->label;
	const gboolean is_whole_input = entry->is_slice && roster->reading->slice_ns == 0;

	describe_all(roster, &entry->window, label);
	if (!is_whole_input && !entry->run &&
	    (entry->is_slice || cp_config_count(entry->window.config) > 0)) {
		entry->run = g_strdup(entry->span->path);
	}
}

static void forget_losses_before(cp_roster *roster, int64_t time_ns)
{
	for (size_t index = roster->losses->len; index-- > 0;) {
		if (g_array_index(roster->losses, cp_loss, index).end_ns <= time_ns) {
			g_array_remove_index_fast(roster->losses, index);
		}
	}
}

static void suffer_loss(const cp_roster *roster, open_window *entry, const cp_loss *loss)
{
	if (entry->is_row && cp_accounts_reach(roster->accounts, &entry->balance, loss->trace)) {
		entry->window.lost_events += loss->count;
	}
}

void cp_roster_loss(cp_roster *roster, const cp_loss *loss)
{
	roster->harvest->tallies[CP_TALLY_LOST_EVENTS] += loss->count;
	for (const GList *link = roster->open.head; link; link = link->next) {
		suffer_loss(roster, link->data, loss);
	}
	forget_losses_before(roster, loss->begin_ns);
	g_array_append_val(roster->losses, *loss);
}

static void check_owner(cp_roster *roster, const open_window *entry)
{
	const cp_window *window = &entry->window;
	const gboolean is_thread = window->scope == CP_SCOPE_THREAD;

	if (window->scope != CP_SCOPE_ALL &&
	    (is_thread ? window->tid : window->pid) == CP_UNKNOWN) {
		cp_fail_input(cp_harvest_failure(roster->harvest),
			      "%s does not say which %s began a window, so --scope cannot follow "
			      "it. Record with `lttng add-context --userspace --type=%s`.",
			      entry->span->path, is_thread ? "thread" : "process",
			      is_thread ? "vtid" : "vpid");
	}
}

static void start_row(cp_roster *roster, open_window *entry, gboolean holds_whole_input)
{
	cp_span *span = entry->span;

	if (++span->window_count <= roster->reading->warm_up_windows ||
	    entry->window.begin_ns < span->from_ns) {
		roster->harvest->tallies[CP_TALLY_LEFT_OUT]++;
		return;
	}
	entry->is_row = TRUE;
	check_owner(roster, entry);
	cp_accounts_open(roster->accounts, &entry->balance, &entry->window, span->index,
			 holds_whole_input);
	forget_losses_before(roster, entry->window.begin_ns);
	for (size_t index = 0; index < roster->losses->len; index++) {
		suffer_loss(roster, entry, &g_array_index(roster->losses, cp_loss, index));
	}
	CP_NOTIFY(roster->observers, window_begin, &entry->window)
}

cp_window *cp_roster_begin(cp_roster *roster, const cp_opening *opening)
{
	const cp_event *event = opening->event;
	const gboolean makes_rows = opening->is_slice == cp_reading_is_sliced(roster->reading);
	open_window *entry = g_new0(open_window, 1);

	roster->serial += makes_rows;
	entry->window = (cp_window){
		.id = opening->id ? *opening->id : roster->serial,
		.config = cp_config_new(),
		.begin_ns = opening->time_ns,
		.host = event ? event->class->trace->host : 0,
		.pid = event ? cp_event_pid(event) : CP_UNKNOWN,
		.tid = event ? cp_event_tid(event) : CP_UNKNOWN,
		.scope = roster->reading->scope,
	};
	entry->roster = roster;
	entry->span = opening->span;
	entry->is_slice = opening->is_slice;
	entry->is_paired_by_order = event && !opening->is_keyed;
	entry->link.data = entry;
	g_queue_push_tail_link(&roster->open, &entry->link);
	if (roster->open.length > MAX_OPEN_WINDOWS) {
		cp_fail_input(cp_harvest_failure(roster->harvest),
			      "More than %d windows are open at once in %s. Check that the trace "
			      "has their ends, and that --match-by pairs them.",
			      MAX_OPEN_WINDOWS, opening->span->path);
	}
	if (makes_rows) {
		inherit_label(roster, entry);
	}
	describe_all(roster, &entry->window, opening->description);
	if (makes_rows) {
		roster->harvest->tallies[CP_TALLY_BEGUN]++;
		start_row(roster, entry, !event);
	}
	return &entry->window;
}

static void release(cp_roster *roster, open_window *entry)
{
	g_queue_unlink(&roster->open, &entry->link);
	cp_balance_clear(&entry->balance);
	cp_config_free(entry->window.config);
	g_clear_pointer(&entry->measures, g_hash_table_unref);
	g_clear_pointer(&entry->slice_rows, g_array_unref);
	g_free(entry->run);
	g_free(entry);
}

void cp_roster_drop(cp_roster *roster, cp_window *window, cp_tally reason)
{
	open_window *entry = (open_window *)window;

	if (entry->is_row) {
		roster->harvest->tallies[reason]++;
		cp_accounts_close(roster->accounts, &entry->balance, FALSE);
		CP_NOTIFY(roster->observers, window_drop, window)
	}
	release(roster, entry);
}

/* The one window that has been open during all of a slice, or NULL. */
static open_window *find_enclosing(const cp_roster *roster, const open_window *slice)
{
	open_window *found = NULL;

	for (const GList *link = roster->open.head; link; link = link->next) {
		open_window *entry = link->data;

		if (entry->is_slice || entry->span != slice->span) {
			continue;
		}
		if (found || entry->window.begin_ns > slice->window.begin_ns) {
			return NULL;
		}
		found = entry;
	}
	return found;
}

/* A slice inside a window has that window's configuration, and belongs to its run. */
static void inherit_enclosing(cp_roster *roster, open_window *slice)
{
	open_window *outer = find_enclosing(roster, slice);
	const size_t row = cp_table_row_count(roster->harvest->table);
	const gboolean is_labelled = cp_config_count(slice->window.config) > 0;

	if (!outer || cp_config_count(outer->window.config) == 0) {
		return;
	}
	describe_all(roster, &slice->window, outer->window.config);
	if (!is_labelled) {
		g_free(slice->run);
		slice->run = outer->run ? g_strdup(outer->run)
					: g_strdup_printf("%s@%" G_GINT64_FORMAT, slice->span->path,
							  outer->window.begin_ns);
	}
	if (!outer->slice_rows) {
		outer->slice_rows = g_array_new(FALSE, FALSE, sizeof(size_t));
	}
	g_array_append_val(outer->slice_rows, row);
}

static void write_row(cp_roster *roster, const open_window *entry)
{
	const GArray *percentiles = roster->reading->percentiles;
	const size_t row = cp_rows_add(roster->rows, &entry->window, entry->balance.amounts);
	GHashTableIter measures;
	void *header;
	void *value;

	if (roster->reading->names_traces) {
		cp_rows_set_text(roster->rows, row, "trace", entry->span->path);
	}
	if (entry->run) {
		cp_rows_set_text(roster->rows, row, "run", entry->run);
	}
	for (size_t index = 0; index < percentiles->len; index++) {
		const cp_selector *wanted = &g_array_index(percentiles, cp_selector, index);
		const cp_histogram *samples = entry->balance.samples->pdata[index];

		cp_rows_set_number(roster->rows, row, wanted->header,
				   cp_histogram_percentile(samples, wanted->percent));
	}
	if (entry->measures) {
		g_hash_table_iter_init(&measures, entry->measures);
		while (g_hash_table_iter_next(&measures, &header, &value)) {
			cp_rows_set_number(roster->rows, row, header, *(const double *)value);
		}
	}
}

void cp_roster_end(cp_roster *roster, cp_window *window, int64_t time_ns)
{
	open_window *entry = (open_window *)window;

	window->end_ns = time_ns;
	for (size_t index = 0; entry->slice_rows && index < entry->slice_rows->len; index++) {
		cp_rows_set_number(roster->rows, g_array_index(entry->slice_rows, size_t, index),
				   "status", window->status);
	}
	if (!entry->is_row || time_ns > entry->span->to_ns) {
		cp_roster_drop(roster, window, CP_TALLY_LEFT_OUT);
		return;
	}
	if (entry->is_slice && roster->reading->slice_ns > 0) {
		inherit_enclosing(roster, entry);
	}
	if (cp_accounts_close(roster->accounts, &entry->balance, TRUE)) {
		roster->harvest->tallies[CP_TALLY_OVERLAPPING]++;
	}
	if (entry->is_paired_by_order && window->lost_events > 0) {
		roster->harvest->tallies[CP_TALLY_DOUBTFUL_PAIRS]++;
	}
	window->row = roster->first_row + cp_table_row_count(roster->harvest->table);
	CP_NOTIFY(roster->observers, window_end, window)
	write_row(roster, entry);
	release(roster, entry);
}
