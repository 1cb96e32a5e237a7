/* SPDX-License-Identifier: MIT */
/*
 * The kernel reports a loss when it next has room in that CPU's buffer, so the events were lost
 * between the CPU's last sample and the report. If it never has room again there is no report.
 * Since 6.0, perf ends a file with the total that each counter lost, which shows those too.
 */
#include "source/perf/losses.h"

#include <linux/perf_event.h>

/* Marks samples that the user's own filter dropped. */
#define MISC_FILTERED (1U << 15)

typedef struct {
	gboolean has_written;
	uint64_t last_ns;
	uint64_t reported;
	uint64_t total;
} cpu_account;

struct cp_perf_losses {
	/* Of cpu_account, by CPU + 1. */
	GArray *accounts;
	GArray *found;
	uint64_t reported;
	uint64_t total;
	/* The times of the first and last sample; the first is UINT64_MAX until there is one. */
	uint64_t first_ns;
	uint64_t last_ns;
};

cp_perf_losses *cp_perf_losses_new(void)
{
	cp_perf_losses *losses = g_new0(cp_perf_losses, 1);

	losses->accounts = g_array_new(FALSE, TRUE, sizeof(cpu_account));
	losses->found = g_array_new(FALSE, FALSE, sizeof(cp_file_record));
	losses->first_ns = UINT64_MAX;
	return losses;
}

void cp_perf_losses_free(cp_perf_losses *losses)
{
	if (!losses) {
		return;
	}
	g_array_unref(losses->accounts);
	g_array_unref(losses->found);
	g_free(losses);
}

static cpu_account *account_of(cp_perf_losses *losses, int cpu)
{
	const size_t index = cpu + 1;

	if (index >= losses->accounts->len) {
		g_array_set_size(losses->accounts, index + 1);
	}
	return &g_array_index(losses->accounts, cpu_account, index);
}

/* An `end_ns` of 0 is an unknown one. */
static void add_loss(cp_perf_losses *losses, int cpu, uint64_t end_ns, uint64_t count)
{
	cpu_account *account = account_of(losses, cpu);
	const cp_file_record loss = {
		.cpu = cpu,
		.time_ns = account->has_written ? account->last_ns : 0,
		.loss_end_ns = end_ns,
		.lost_count = count,
	};

	if (count > 0) {
		g_array_append_val(losses->found, loss);
	}
	if (end_ns > 0) {
		account->has_written = TRUE;
		account->last_ns = end_ns;
	}
}

void cp_perf_losses_add(cp_perf_losses *losses, const cp_perf_header *header,
			const cp_perf_record *record, const cp_perf_sample *place)
{
	if (record->type == PERF_RECORD_SAMPLE) {
		cpu_account *account = account_of(losses, place->cpu);

		account->has_written = TRUE;
		account->last_ns = place->time_ns;
		losses->first_ns = MIN(losses->first_ns, place->time_ns);
		losses->last_ns = MAX(losses->last_ns, place->time_ns);
	} else if (record->type == PERF_RECORD_LOST) {
		const uint64_t count = cp_bytes_peek(&record->body, 8, 8);

		account_of(losses, place->cpu)->reported += count;
		losses->reported += count;
		add_loss(losses, place->cpu, place->time_ns, count);
	} else if (record->misc & MISC_FILTERED) {
		return;
	} else if (place->time_ns > 0) {
		/* The hardware dropped these, so they are in no total. */
		add_loss(losses, place->cpu, place->time_ns, cp_bytes_peek(&record->body, 0, 8));
	} else {
		const cp_perf_counter *counter = cp_perf_header_counter(header, place->values.id);
		const uint64_t count = cp_bytes_peek(&record->body, 0, 8);

		account_of(losses, counter ? counter->cpu : CP_NO_CPU)->total += count;
		losses->total += count;
	}
}

static void add_unreported(cp_perf_losses *losses)
{
	uint64_t left = losses->total - MIN(losses->total, losses->reported);

	for (size_t index = losses->accounts->len; index-- > 0;) {
		const cpu_account *account = &g_array_index(losses->accounts, cpu_account, index);
		const uint64_t excess = account->total - MIN(account->total, account->reported);

		add_loss(losses, (int)index - 1, 0, MIN(excess, left));
		left -= MIN(excess, left);
	}
}

static int compare_beginnings(const void *left, const void *right)
{
	const uint64_t left_ns = ((const cp_file_record *)left)->time_ns;
	const uint64_t right_ns = ((const cp_file_record *)right)->time_ns;

	return (left_ns > right_ns) - (left_ns < right_ns);
}

GArray *cp_perf_losses_finish(cp_perf_losses *losses)
{
	add_unreported(losses);
	for (size_t index = 0; index < losses->found->len; index++) {
		cp_file_record *loss = &g_array_index(losses->found, cp_file_record, index);

		loss->loss_end_ns = loss->loss_end_ns ? loss->loss_end_ns : losses->last_ns;
		loss->time_ns = MIN(MAX(loss->time_ns, losses->first_ns), loss->loss_end_ns);
	}
	g_array_sort(losses->found, compare_beginnings);
	return g_array_ref(losses->found);
}
