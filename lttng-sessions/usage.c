/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/usage.h"

#include <math.h>
#include <unistd.h>

#include "lttng-sessions/processes.h"
#include "lttng-sessions/reading.h"

/* Workers tend to end just as their client does, and are waited for within moments. */
#define MAX_TRIES 20
#define RETRY_US 1000
/* The block of getrusage(2). */
#define BLOCK_BYTES 512.0

static void add(cp_table *totals, cp_column_kind kind, const char *name, double amount)
{
	g_autofree char *header = cp_header_new(kind, name);

	cp_reading_set(
		totals, kind, name,
		amount + (cp_table_lookup(totals, header) ? cp_reading_get(totals, header) : 0));
}

static void add_process(cp_table *totals, const cp_process_state *process)
{
	const cp_io_totals io = cp_process_io(process->pid);
	const double one = io.length ? 1 : NAN;

	add(totals, CP_KIND_METRIC, "cpu_ms",
	    cp_process_cpu_ms(process->pid) + process->children_cpu_ms);
	add(totals, CP_KIND_COUNTER, "page-faults", process->page_faults);
	add(totals, CP_KIND_COUNTER, "major-faults", process->major_faults);
	if (io.length || !process->is_zombie) {
		add(totals, CP_KIND_COUNTER, "blocks-read", one * io.storage_read / BLOCK_BYTES);
		add(totals, CP_KIND_COUNTER, "blocks-written",
		    one * io.storage_written / BLOCK_BYTES);
		add(totals, CP_KIND_COUNTER, "read-calls", one * io.read_calls);
		add(totals, CP_KIND_COUNTER, "bytes-read", one * io.bytes_read);
		add(totals, CP_KIND_COUNTER, "write-calls", one * io.write_calls);
		add(totals, CP_KIND_COUNTER, "bytes-written", one * io.bytes_written);
	}
}

/* The totals of a process pass to its parent, so one that ends meanwhile counts twice or never. */
static gboolean is_settled(const GArray *before, const GArray *after)
{
	gboolean is_same = before->len == after->len;

	for (size_t index = 0; is_same && index < after->len; index++) {
		const cp_process_state *process = &g_array_index(after, cp_process_state, index);

		is_same = process->pid == g_array_index(before, cp_process_state, index).pid &&
			  !process->is_zombie;
	}
	return is_same;
}

/* An ordinary user loses sight of a process's reads and writes as soon as it begins to exit. */
static gboolean is_complete(const cp_table *totals)
{
	return !isnan(cp_reading_get(totals, "counter.read-calls")) ||
	       cp_process_io(getpid()).length == 0;
}

cp_table *cp_usage_so_far(pid_t root)
{
	for (int try = 1;; try++) {
		g_autoptr(GArray) tree = cp_process_tree(root, NULL);
		g_autoptr(GArray) again = NULL;
		g_autoptr(cp_table) totals = cp_reading_new();

		for (size_t index = 0; index < tree->len; index++) {
			add_process(totals, &g_array_index(tree, cp_process_state, index));
		}
		again = cp_process_tree(root, NULL);
		if ((is_settled(tree, again) && is_complete(totals)) || try == MAX_TRIES) {
			return g_steal_pointer(&totals);
		}
		g_usleep(RETRY_US);
	}
}

void cp_usage_note(cp_table *reading, const cp_table *before, const cp_table *after)
{
	/* The user and the system time of a process are each cut to a clock tick once it ends. */
	const double rounding_ms = 2e3 / (double)sysconf(_SC_CLK_TCK);

	for (size_t index = 0; index < cp_table_column_count(after); index++) {
		const char *header = cp_column_header(cp_table_column(after, index));
		const double least = g_str_equal(header, "metric.cpu_ms") ? -rounding_ms : 0;
		const double growth =
			cp_reading_get(after, header) - cp_reading_get(before, header);

		/* Totals shrink further where a parent forgets its children. */
		cp_reading_set(reading, CP_KIND_PLAIN, header,
			       growth >= least ? round(fmax(growth, 0) * 1e3) / 1e3 : NAN);
	}
}

gboolean cp_usage_loses_workers(pid_t root)
{
	g_autoptr(GArray) tree = cp_process_tree(root, NULL);
	gboolean loses = FALSE;

	for (size_t index = 0; index < tree->len; index++) {
		loses |= g_array_index(tree, cp_process_state, index).forgets_children;
	}
	return loses;
}

double cp_usage_memory_bytes(pid_t root)
{
	g_autoptr(GArray) tree = cp_process_tree(root, NULL);
	double sum = 0;

	for (size_t index = 1; index < tree->len; index++) {
		sum += cp_process_memory_bytes(g_array_index(tree, cp_process_state, index).pid);
	}
	return sum;
}
