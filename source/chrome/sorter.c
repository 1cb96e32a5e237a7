/* SPDX-License-Identifier: MIT */
#include "source/chrome/sorter.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/heap.h"

#define READ_BYTES (32 << 10)

/* It comes before each item, in memory and in the file. */
typedef struct {
	int64_t time_ns;
	uint64_t size;
} item_header;

typedef struct {
	int64_t time_ns;
	size_t offset;
} item_place;

/* A sorted stretch of the file, and the part of it that has been read. */
typedef struct {
	off_t offset;
	off_t end;
	GByteArray *buffer;
	size_t head;
} sorted_run;

struct cp_sorter {
	size_t memory_bytes;
	GByteArray *items;
	/* Of item_place, and how many of them were given out. */
	GArray *places;
	size_t given_count;
	gboolean is_giving;

	/* NULL while all fits in memory. */
	FILE *file;
	GArray *runs;
	/* The runs, by the time of their next item. The first one's was given out last. */
	cp_heap *heap;
};

static void clear_run(void *run)
{
	g_byte_array_unref(((sorted_run *)run)->buffer);
}

cp_sorter *cp_sorter_new(size_t memory_bytes)
{
	cp_sorter *sorter = g_new0(cp_sorter, 1);

	sorter->memory_bytes = memory_bytes;
	sorter->items = g_byte_array_new();
	sorter->places = g_array_new(FALSE, FALSE, sizeof(item_place));
	sorter->runs = g_array_new(FALSE, FALSE, sizeof(sorted_run));
	g_array_set_clear_func(sorter->runs, clear_run);
	sorter->heap = cp_heap_new();
	return sorter;
}

void cp_sorter_free(cp_sorter *sorter)
{
	if (sorter) {
		g_clear_pointer(&sorter->file, fclose);
		g_byte_array_unref(sorter->items);
		g_array_unref(sorter->places);
		g_array_unref(sorter->runs);
		cp_heap_free(sorter->heap);
		g_free(sorter);
	}
}

static size_t stored_size(const item_header *header)
{
	return sizeof(*header) +
	       (header->size + sizeof(int64_t) - 1) / sizeof(int64_t) * sizeof(int64_t);
}

static const item_header *header_at(const GByteArray *bytes, size_t offset)
{
	return (const item_header *)(bytes->data + offset);
}

static const item_header *held_item(const cp_sorter *sorter, size_t index)
{
	return header_at(sorter->items, g_array_index(sorter->places, item_place, index).offset);
}

/* GLib's sort is stable. */
static int compare_places(const void *left_place, const void *right_place)
{
	const item_place *left = left_place;
	const item_place *right = right_place;

	return (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

static gboolean fail_to_use_file(GError **error)
{
	return cp_fail_input(
		error, "its events cannot be sorted in %s (%s). Name another folder in TMPDIR",
		g_get_tmp_dir(), g_strerror(errno));
}

static FILE *open_scratch_file(void)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "causalperf-XXXXXX", NULL);
	const int descriptor = g_mkstemp(path);

	if (descriptor < 0) {
		return NULL;
	}
	unlink(path);
	return fdopen(descriptor, "w+");
}

static gboolean write_run(cp_sorter *sorter, GError **error)
{
	sorted_run run = {0};

	sorter->file = sorter->file ? sorter->file : open_scratch_file();
	if (!sorter->file) {
		return fail_to_use_file(error);
	}
	g_array_sort(sorter->places, compare_places);
	run.offset = ftello(sorter->file);
	for (size_t index = 0; index < sorter->places->len; index++) {
		fwrite(held_item(sorter, index), stored_size(held_item(sorter, index)), 1,
		       sorter->file);
	}
	if (fflush(sorter->file) != 0 || ferror(sorter->file)) {
		return fail_to_use_file(error);
	}
	run.end = ftello(sorter->file);
	run.buffer = g_byte_array_new();
	g_array_append_val(sorter->runs, run);
	g_byte_array_set_size(sorter->items, 0);
	g_array_set_size(sorter->places, 0);
	return TRUE;
}

gboolean cp_sorter_add(cp_sorter *sorter, int64_t time_ns, const void *item, size_t size,
		       GError **error)
{
	static const guint8 padding[sizeof(int64_t)];
	const item_header header = {time_ns, size};
	item_place place = {.time_ns = time_ns};

	if (sorter->items->len > 0 &&
	    sorter->items->len + stored_size(&header) > sorter->memory_bytes &&
	    !write_run(sorter, error)) {
		return FALSE;
	}
	place.offset = sorter->items->len;
	g_array_append_val(sorter->places, place);
	g_byte_array_append(sorter->items, (const guint8 *)&header, sizeof(header));
	g_byte_array_append(sorter->items, item, size);
	g_byte_array_append(sorter->items, padding, stored_size(&header) - sizeof(header) - size);
	return TRUE;
}

/* Has so many bytes from the run's head on in its buffer. */
static gboolean buffer_bytes(const cp_sorter *sorter, sorted_run *run, size_t size, GError **error)
{
	const size_t kept = run->buffer->len - run->head;
	const size_t wanted = MIN(MAX(size, READ_BYTES), (size_t)(run->end - run->offset));

	if (kept >= size) {
		return TRUE;
	}
	g_byte_array_remove_range(run->buffer, 0, run->head);
	g_byte_array_set_size(run->buffer, kept + wanted);
	run->head = 0;
	if (pread(fileno(sorter->file), run->buffer->data + kept, wanted, run->offset) !=
	    (ssize_t)wanted) {
		return fail_to_use_file(error);
	}
	run->offset += (off_t)wanted;
	return TRUE;
}

static gboolean queue_run(cp_sorter *sorter, size_t index, GError **error)
{
	sorted_run *run = &g_array_index(sorter->runs, sorted_run, index);

	if (run->head == run->buffer->len && run->offset == run->end) {
		return TRUE;
	}
	if (!buffer_bytes(sorter, run, sizeof(item_header), error) ||
	    !buffer_bytes(sorter, run, stored_size(header_at(run->buffer, run->head)), error)) {
		return FALSE;
	}
	cp_heap_push(sorter->heap, (cp_heap_item){.key = header_at(run->buffer, run->head)->time_ns,
						  .order = index,
						  .data = run});
	return TRUE;
}

static gboolean start_merge(cp_sorter *sorter, GError **error)
{
	gboolean is_started = write_run(sorter, error);

	for (size_t index = 0; is_started && index < sorter->runs->len; index++) {
		is_started = queue_run(sorter, index, error);
	}
	return is_started;
}

static gboolean advance_merge(cp_sorter *sorter, GError **error)
{
	cp_heap_item first;
	sorted_run *run;

	if (cp_heap_size(sorter->heap) == 0) {
		return TRUE;
	}
	first = cp_heap_pop(sorter->heap);
	run = first.data;
	run->head += stored_size(header_at(run->buffer, run->head));
	return queue_run(sorter, first.order, error);
}

static const item_header *next_merged(cp_sorter *sorter, GError **error)
{
	const gboolean is_ready =
		sorter->is_giving ? advance_merge(sorter, error) : start_merge(sorter, error);
	const cp_heap_item *first = is_ready ? cp_heap_first(sorter->heap) : NULL;
	const sorted_run *run = first ? first->data : NULL;

	return run ? header_at(run->buffer, run->head) : NULL;
}

static const item_header *next_held(cp_sorter *sorter)
{
	if (!sorter->is_giving) {
		g_array_sort(sorter->places, compare_places);
	}
	return sorter->given_count < sorter->places->len ? held_item(sorter, sorter->given_count++)
							 : NULL;
}

const void *cp_sorter_next(cp_sorter *sorter, size_t *size, GError **error)
{
	const item_header *header = sorter->file ? next_merged(sorter, error) : next_held(sorter);

	sorter->is_giving = TRUE;
	*size = header ? header->size : 0;
	return header ? header + 1 : NULL;
}
