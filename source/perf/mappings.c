/* SPDX-License-Identifier: MIT */
/* The layouts are those of PERF_RECORD_MMAP, _MMAP2, _FORK and _COMM in perf_event_open(2). */
#include "source/perf/mappings.h"

#include <linux/perf_event.h>
#include <stdlib.h>

/* This is newer than some of the kernel headers that we build with. */
#define MISC_HAS_BUILD_ID (1U << 14)
#define KERNEL_IMAGE "[kernel.kallsyms]"

struct cp_perf_mappings {
	const cp_perf_header *header;
	GStringChunk *texts;
	/* By process: of cp_perf_mapping, sorted and without overlaps. Never changed once made. */
	GHashTable *of_process;
	cp_perf_mapping kernel;
	uint64_t record_count;
};

cp_perf_mappings *cp_perf_mappings_new(const cp_perf_header *header)
{
	cp_perf_mappings *mappings = g_new0(cp_perf_mappings, 1);

	mappings->header = header;
	mappings->texts = g_string_chunk_new(4096);
	mappings->of_process =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return mappings;
}

void cp_perf_mappings_free(cp_perf_mappings *mappings)
{
	if (mappings) {
		g_hash_table_unref(mappings->of_process);
		g_string_chunk_free(mappings->texts);
		g_free(mappings);
	}
}

/* A new mapping replaces whatever parts of older ones it covers. */
static void insert(cp_perf_mappings *mappings, int32_t pid, const cp_perf_mapping *added)
{
	const GArray *old = g_hash_table_lookup(mappings->of_process, GINT_TO_POINTER(pid));
	const size_t count = old ? old->len : 0;
	GArray *all = g_array_sized_new(FALSE, FALSE, sizeof(cp_perf_mapping), count + 2);

	for (size_t index = 0; index < count; index++) {
		cp_perf_mapping below = g_array_index(old, cp_perf_mapping, index);

		below.end = MIN(below.end, added->start);
		if (below.start < below.end) {
			g_array_append_val(all, below);
		}
	}
	g_array_append_vals(all, added, 1);
	for (size_t index = 0; index < count; index++) {
		cp_perf_mapping above = g_array_index(old, cp_perf_mapping, index);

		above.offset += MAX(above.start, added->end) - above.start;
		above.start = MAX(above.start, added->end);
		if (above.start < above.end) {
			g_array_append_val(all, above);
		}
	}
	g_hash_table_insert(mappings->of_process, GINT_TO_POINTER(pid), all);
}

static void see_mapping(cp_perf_mappings *mappings, const cp_perf_record *record)
{
	const cp_bytes *body = &record->body;
	const gboolean is_long = record->type == PERF_RECORD_MMAP2;
	const cp_bytes name = cp_bytes_from(body, is_long ? 64 : 32);
	const cp_bytes id = cp_bytes_slice(body, 36, cp_bytes_peek(body, 32, 1));
	g_autofree char *path = cp_bytes_to_text(&name);
	const gboolean is_kernel = g_str_has_prefix(path, KERNEL_IMAGE);
	g_autofree char *own_id =
		is_long && (record->misc & MISC_HAS_BUILD_ID) ? cp_perf_build_id(id) : NULL;
	const char *build_id = own_id ? own_id
				      : g_hash_table_lookup(mappings->header->build_id_of_path,
							    is_kernel ? KERNEL_IMAGE : path);
	const cp_perf_mapping added = {
		.start = cp_bytes_peek(body, 8, 8),
		.end = cp_bytes_peek(body, 8, 8) + cp_bytes_peek(body, 16, 8),
		.offset = cp_bytes_peek(body, 24, 8),
		.path = g_string_chunk_insert_const(mappings->texts, path),
		.build_id = g_string_chunk_insert_const(mappings->texts, build_id ? build_id : ""),
	};

	if (is_kernel) {
		mappings->kernel = added;
	} else if (added.start < added.end && !(record->misc & PERF_RECORD_MISC_MMAP_DATA)) {
		insert(mappings, (int32_t)cp_bytes_peek(body, 0, 4), &added);
	}
}

void cp_perf_mappings_see(cp_perf_mappings *mappings, const cp_perf_record *record)
{
	void *pid = GINT_TO_POINTER((int32_t)cp_bytes_peek(&record->body, 0, 4));
	void *parent = GINT_TO_POINTER((int32_t)cp_bytes_peek(&record->body, 4, 4));

	mappings->record_count++;
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
		see_mapping(mappings, record);
	} else if (record->type == PERF_RECORD_COMM &&
		   (record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		g_hash_table_remove(mappings->of_process, pid);
	} else if (record->type == PERF_RECORD_FORK && pid != parent) {
		GArray *inherited = g_hash_table_lookup(mappings->of_process, parent);

		if (inherited) {
			g_hash_table_insert(mappings->of_process, pid, g_array_ref(inherited));
		}
	}
}

static int compare_to_mapping(const void *address_pointer, const void *mapping_pointer)
{
	const uint64_t address = *(const uint64_t *)address_pointer;
	const cp_perf_mapping *mapping = mapping_pointer;

	return (address >= mapping->end) - (address < mapping->start);
}

cp_perf_mapping *cp_perf_mappings_find(const cp_perf_mappings *mappings, int32_t pid,
				       uint64_t address)
{
	const GArray *all = g_hash_table_lookup(mappings->of_process, GINT_TO_POINTER(pid));

	return all ? bsearch(&address, all->data, all->len, sizeof(cp_perf_mapping),
			     compare_to_mapping)
		   : NULL;
}

uint64_t cp_perf_mappings_version(const cp_perf_mappings *mappings)
{
	return mappings->record_count;
}

const cp_perf_mapping *cp_perf_mappings_kernel(const cp_perf_mappings *mappings)
{
	return mappings->kernel.path ? &mappings->kernel : NULL;
}
