/* SPDX-License-Identifier: MIT */
#include "source/perf/index.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include "base/error.h"
#include "source/perf/unpack.h"

#define RECORDS_KEPT_IN_MEMORY 32768

typedef struct {
	cp_perf_index *index;
	cp_perf_header *header;
	cp_perf_losses *losses;
	const char *path;
	/* Of the records being scanned. */
	cp_perf_unpacker *unpacker;
	gboolean is_unpacked;
	gboolean is_in_run;
	uint64_t last_ns;
} scanner;

gboolean cp_perf_is_ordered(uint32_t record_type)
{
	return record_type == PERF_RECORD_SAMPLE || record_type == PERF_RECORD_COMM ||
	       record_type == PERF_RECORD_FORK;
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
	is_loss = record.type == PERF_RECORD_LOST || record.type == PERF_RECORD_LOST_SAMPLES;
	if (!is_loss && !cp_perf_is_ordered(record.type)) {
		return TRUE;
	}
	if (!cp_perf_sample_locate(&place, scan->header, &record)) {
		return record.type != PERF_RECORD_SAMPLE && !is_loss;
	}
	if (is_loss || record.type == PERF_RECORD_SAMPLE) {
		cp_perf_losses_add(scan->losses, scan->header, &record, &place);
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
	g_autoptr(cp_perf_losses) losses = cp_perf_losses_new();
	scanner scan = {.index = index, .header = header, .losses = losses, .path = path};

	*index = (cp_perf_index){
		.runs = g_array_new(FALSE, FALSE, sizeof(cp_perf_run)),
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
	index->losses = cp_perf_losses_finish(losses);
	return TRUE;
}

void cp_perf_index_clear(cp_perf_index *index)
{
	g_clear_pointer(&index->runs, g_array_unref);
	g_clear_pointer(&index->losses, g_array_unref);
	g_clear_pointer(&index->files, g_ptr_array_unref);
	g_clear_error(&index->damage);
}
