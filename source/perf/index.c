/* SPDX-License-Identifier: MIT */
#include "source/perf/index.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include "base/error.h"
#include "source/perf/unpack.h"

#define RECORDS_KEPT_IN_MEMORY 32768
/* Since Linux 6.19. It has a cookie, a count and that many addresses. */
#define RECORD_CALLCHAIN_DEFERRED 22

typedef struct {
	uint64_t cookie;
	cp_bytes addresses;
} deferred_chain;

/*
 * The kernel reports a loss when it next has room in that CPU's buffer, so the events were lost
 * between the CPU's last sample and the report. If it never has room again there is no report.
 * Since 6.0, perf ends a file with the total that each counter lost, which shows those too.
 */

/* Marks samples that the user's own filter dropped. */
#define MISC_FILTERED (1U << 15)

typedef struct {
	gboolean has_written;
	uint64_t last_ns;
	uint64_t reported;
	uint64_t total;
} cpu_account;

/* Works out when events were lost, from the records in the order of the file. */
typedef struct {
	/* Of cpu_account, by CPU + 1. */
	GArray *accounts;
	GArray *found;
	uint64_t reported;
	uint64_t total;
	/* The times of the first and last sample; the first is UINT64_MAX until there is one. */
	uint64_t first_ns;
	uint64_t last_ns;
} loss_ledger;

static cpu_account *account_of(loss_ledger *losses, int cpu)
{
	const size_t index = cpu + 1;

	if (index >= losses->accounts->len) {
		g_array_set_size(losses->accounts, index + 1);
	}
	return &g_array_index(losses->accounts, cpu_account, index);
}

/* An `end_ns` of 0 is an unknown one. */
static void add_loss(loss_ledger *losses, int cpu, uint64_t end_ns, uint64_t count)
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

/* Takes a sample or a report of a loss, with what cp_perf_sample_locate() found in it. */
static void account_for(loss_ledger *losses, const cp_perf_header *header,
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

static void add_unreported(loss_ledger *losses)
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

/* Completes the losses, and puts them in the order of their beginnings. */
static void finish_losses(loss_ledger *losses)
{
	add_unreported(losses);
	for (size_t index = 0; index < losses->found->len; index++) {
		cp_file_record *loss = &g_array_index(losses->found, cp_file_record, index);

		loss->loss_end_ns = loss->loss_end_ns ? loss->loss_end_ns : losses->last_ns;
		loss->time_ns = MIN(MAX(loss->time_ns, losses->first_ns), loss->loss_end_ns);
	}
	g_array_sort(losses->found, compare_beginnings);
}

typedef struct {
	cp_perf_index *index;
	cp_perf_header *header;
	loss_ledger *losses;
	const char *path;
	/* Of the records being scanned. */
	cp_perf_unpacker *unpacker;
	gboolean is_unpacked;
	gboolean is_in_run;
	uint64_t last_ns;
} scanner;

static void keep_deferred(cp_perf_index *index, cp_bytes body)
{
	deferred_chain *chain = g_new(deferred_chain, 1);
	uint64_t count;

	chain->cookie = cp_bytes_read(&body, 8);
	count = cp_bytes_read(&body, 8);
	chain->addresses = cp_bytes_take_items(&body, count, 8);
	g_hash_table_add(index->deferred, chain);
}

cp_bytes cp_perf_index_deferred(const cp_perf_index *index, uint64_t cookie)
{
	const deferred_chain *chain = g_hash_table_lookup(index->deferred, &cookie);

	return chain ? chain->addresses : (cp_bytes){0};
}

void cp_perf_index_count_record(cp_perf_index *index)
{
	if (++index->records_read % RECORDS_KEPT_IN_MEMORY != 0) {
		return;
	}
	for (size_t place = 0; place < index->files->len; place++) {
		GMappedFile *file = index->files->pdata[place];

		madvise(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
			MADV_DONTNEED);
	}
}

/* Adds the record from `start` to `end` to the open run, or starts the next with it. */
static void extend_run(scanner *scan, const cp_perf_sample *place, cp_bytes start,
		       const uint8_t *end)
{
	const uint64_t time_ns = place->has_time ? place->time_ns : scan->last_ns;
	GArray *runs = scan->index->runs;
	cp_perf_run *run;

	if (!scan->is_in_run || time_ns < scan->last_ns) {
		g_array_append_val(runs, ((cp_perf_run){start, time_ns}));
		scan->is_in_run = TRUE;
	}
	run = &g_array_index(runs, cp_perf_run, runs->len - 1);
	run->records.size = end - run->records.data;
	scan->last_ns = time_ns;
}

static gboolean unpack(scanner *scan, const cp_perf_record *record, GError **error)
{
	if (!scan->unpacker && !scan->is_unpacked) {
		scan->unpacker = cp_perf_unpacker_new(scan->path, error);
	}
	return scan->unpacker && cp_perf_unpacker_add(scan->unpacker, record);
}

/* Takes one record off the front. FALSE if it is damaged. */
static gboolean scan_record(scanner *scan, cp_bytes *records, GError **error)
{
	const cp_bytes start = *records;
	cp_perf_record record;
	cp_perf_sample place;
	gboolean is_loss;

	if (!cp_perf_take_record(records, &record)) {
		return FALSE;
	}
	if (record.type == CP_PERF_RECORD_COMPRESSED || record.type == CP_PERF_RECORD_COMPRESSED2) {
		return unpack(scan, &record, error);
	}
	if (record.type >= CP_PERF_RECORD_ATTRIBUTE) {
		return cp_perf_header_add_record(scan->header, &record);
	}
	if (record.type == RECORD_CALLCHAIN_DEFERRED) {
		keep_deferred(scan->index, record.body);
	}
	scan->index->throttled_count += record.type == PERF_RECORD_THROTTLE;
	is_loss = record.type == PERF_RECORD_LOST || record.type == PERF_RECORD_LOST_SAMPLES;
	if (!is_loss && !cp_perf_is_ordered(record.type)) {
		return TRUE;
	}
	if (!cp_perf_sample_locate(&place, scan->header, &record)) {
		return record.type != PERF_RECORD_SAMPLE && !is_loss;
	}
	if (is_loss || record.type == PERF_RECORD_SAMPLE) {
		account_for(scan->losses, scan->header, &record, &place);
	}
	if (!is_loss) {
		extend_run(scan, &place, start, records->data);
	}
	return TRUE;
}

static gboolean scan_records(scanner *scan, cp_bytes records, GError **error)
{
	const size_t size = records.size;
	GError *failure = NULL;

	scan->is_in_run = FALSE;
	scan->last_ns = 0;
	while (records.size > 0) {
		const size_t offset = size - records.size;

		cp_perf_index_count_record(scan->index);
		if (scan_record(scan, &records, &failure)) {
			continue;
		}
		if (failure) {
			g_propagate_error(error, failure);
			return FALSE;
		}
		if (!scan->index->damage) {
			cp_fail_input(
				&scan->index->damage,
				"%s is damaged or cut short, %zu bytes into its %srecords. Copy or "
				"record it again.",
				scan->path, offset, scan->is_unpacked ? "unpacked " : "");
		}
		break;
	}
	return TRUE;
}

static cp_bytes keep_file(const scanner *scan, GMappedFile *file)
{
	g_ptr_array_add(scan->index->files, file);
	return cp_bytes_of_file(file, scan->header->records.is_big_endian);
}

/* Scans the records of one file, and then those that its compressed ones hold. */
static gboolean scan_file(scanner *scan, cp_bytes records, GError **error)
{
	g_autoptr(cp_perf_unpacker) unpacker = NULL;
	GMappedFile *unpacked;
	gboolean is_scanned;

	scan->is_unpacked = FALSE;
	is_scanned = scan_records(scan, records, error);
	unpacker = g_steal_pointer(&scan->unpacker);
	if (!is_scanned || !unpacker) {
		return is_scanned;
	}
	scan->is_unpacked = TRUE;
	unpacked = cp_perf_unpacker_finish(unpacker, error);
	return unpacked && scan_records(scan, keep_file(scan, unpacked), error);
}

/* `perf record --threads` writes a folder, with a file for each of its threads. */
static gboolean scan_siblings(scanner *scan, const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);

	for (unsigned number = 0;; number++) {
		g_autofree char *sibling = g_strdup_printf("%s/data.%u", folder, number);
		GMappedFile *file;

		if (!g_file_test(sibling, G_FILE_TEST_EXISTS)) {
			return number > 0 ||
			       cp_fail_input(error,
					     "%s is part of a folder, and %s is missing. Copy "
					     "the whole folder.",
					     path, sibling);
		}
		scan->path = sibling;
		file = cp_map_file(sibling, error);
		if (!file || !scan_file(scan, keep_file(scan, file), error)) {
			return FALSE;
		}
	}
}

static int compare_starts(const void *left, const void *right)
{
	const uint64_t left_ns = ((const cp_perf_run *)left)->time_ns;
	const uint64_t right_ns = ((const cp_perf_run *)right)->time_ns;

	return (left_ns > right_ns) - (left_ns < right_ns);
}

gboolean cp_perf_index_build(cp_perf_index *index, const char *path, GMappedFile *file,
			     cp_perf_header *header, GError **error)
{
	g_autoptr(GArray) accounts = g_array_new(FALSE, TRUE, sizeof(cpu_account));
	loss_ledger losses = {.accounts = accounts,
			      .found = g_array_new(FALSE, FALSE, sizeof(cp_file_record)),
			      .first_ns = UINT64_MAX};
	scanner scan = {.index = index, .header = header, .losses = &losses, .path = path};

	*index = (cp_perf_index){
		.runs = g_array_new(FALSE, FALSE, sizeof(cp_perf_run)),
		.losses = losses.found,
		.deferred = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
		.files = g_ptr_array_new_with_free_func((GDestroyNotify)g_mapped_file_unref),
	};
	if (file) {
		g_ptr_array_add(index->files, g_mapped_file_ref(file));
	}
	if (header->is_cut_short) {
		cp_fail_input(
			&index->damage,
			"%s is cut short: perf did not finish it, or the copy is not whole. Copy "
			"or record it again.",
			path);
	}
	if (!scan_file(&scan, header->records, error) ||
	    (header->is_directory && !scan_siblings(&scan, path, error))) {
		return FALSE;
	}
	g_array_sort(index->runs, compare_starts);
	finish_losses(&losses);
	return TRUE;
}

void cp_perf_index_clear(cp_perf_index *index)
{
	g_clear_pointer(&index->runs, g_array_unref);
	g_clear_pointer(&index->losses, g_array_unref);
	g_clear_pointer(&index->files, g_ptr_array_unref);
	g_clear_pointer(&index->deferred, g_hash_table_unref);
	g_clear_error(&index->damage);
}
