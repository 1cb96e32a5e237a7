/* SPDX-License-Identifier: MIT */
/* The format is that of tools/perf/Documentation/perf.data-file-format.txt in Linux. */
#include "source/perf/header.h"

#include <linux/perf_event.h>

#include "base/error.h"

#define MAX_ATTRIBUTES 65536
#define MAX_COUNTERS (1 << 24)

#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define FEATURE_COUNT 256
#define EVENT_TYPE_SIZE 72
#define EVENT_UPDATE_NAME 2
#define MAX_BUILD_ID_SIZE 20
#define MISC_BUILD_ID_HAS_SIZE (1U << 15)

typedef enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_EVENT_DESCRIPTIONS = 12,
	FEATURE_STAT = 19,
	FEATURE_DIRECTORY = 24,
	FEATURE_CLOCK_DATA = 29,
} feature_number;

cp_perf_counter *cp_perf_header_counter(const cp_perf_header *header, uint64_t id)
{
	return g_hash_table_lookup(header->counter_of_id, &id);
}

static gboolean add_attribute(cp_perf_header *header, const cp_bytes *structure, cp_bytes ids)
{
	cp_perf_attribute *attribute;

	if (structure->size < PERF_ATTR_SIZE_VER0 || header->attributes->len == MAX_ATTRIBUTES ||
	    g_hash_table_size(header->counter_of_id) + ids.size / 8 > MAX_COUNTERS) {
		return FALSE;
	}
	attribute = cp_perf_attribute_new(structure);
	attribute->index = header->attributes->len;
	g_ptr_array_add(header->attributes, attribute);
	while (ids.size >= 8) {
		cp_perf_counter *counter = g_new(cp_perf_counter, 1);

		*counter = (cp_perf_counter){cp_bytes_read(&ids, 8), attribute, CP_NO_CPU};
		g_hash_table_replace(header->counter_of_id, &counter->id, counter);
	}
	return TRUE;
}

static void replace_text(char **text, cp_bytes bytes)
{
	g_free(*text);
	*text = cp_bytes_to_text(&bytes);
}

static void read_event_descriptions(cp_perf_header *header, cp_bytes bytes)
{
	const size_t count = cp_bytes_read(&bytes, 4);
	const size_t attribute_size = cp_bytes_read(&bytes, 4);

	for (size_t index = 0; index < MIN(count, header->attributes->len); index++) {
		cp_perf_attribute *attribute = header->attributes->pdata[index];
		size_t id_count;
		cp_bytes name;

		cp_bytes_take(&bytes, attribute_size);
		id_count = cp_bytes_read(&bytes, 4);
		name = cp_bytes_take_counted(&bytes, 4);
		cp_bytes_take_items(&bytes, id_count, 8);
		if (!bytes.is_overrun) {
			replace_text(&attribute->name, name);
		}
	}
}

char *cp_perf_build_id(cp_bytes bytes)
{
	GString *text = g_string_new(NULL);

	for (size_t index = 0; index < MIN(bytes.size, MAX_BUILD_ID_SIZE); index++) {
		g_string_append_printf(text, "%02x", bytes.data[index]);
	}
	return g_string_free(text, FALSE);
}

/* A process, the ID, its size in four bytes, and the path. */
static void read_build_id(cp_perf_header *header, const cp_perf_record *record)
{
	const size_t size = record->misc & MISC_BUILD_ID_HAS_SIZE
				    ? cp_bytes_peek(&record->body, 4 + MAX_BUILD_ID_SIZE, 1)
				    : MAX_BUILD_ID_SIZE;
	const cp_bytes path = cp_bytes_from(&record->body, 8 + MAX_BUILD_ID_SIZE);

	g_hash_table_insert(header->build_id_of_path, cp_bytes_to_text(&path),
			    cp_perf_build_id(cp_bytes_slice(&record->body, 4, size)));
}

static void read_feature(cp_perf_header *header, uint64_t kind, cp_bytes bytes)
{
	switch (kind) {
	case FEATURE_TRACING_DATA:
		header->tracing_data = bytes;
		break;
	case FEATURE_BUILD_IDS:
		for (cp_perf_record record; cp_perf_take_record(&bytes, &record);) {
			read_build_id(header, &record);
		}
		break;
	case FEATURE_HOSTNAME:
		replace_text(&header->facts.hostname, cp_bytes_take_counted(&bytes, 4));
		break;
	case FEATURE_OS_RELEASE:
		replace_text(&header->facts.kernel_release, cp_bytes_take_counted(&bytes, 4));
		break;
	case FEATURE_ARCHITECTURE:
		replace_text(&header->facts.machine, cp_bytes_take_counted(&bytes, 4));
		break;
	case FEATURE_EVENT_DESCRIPTIONS:
		read_event_descriptions(header, bytes);
		break;
	case FEATURE_STAT:
		header->is_from_perf_stat = TRUE;
		break;
	case FEATURE_DIRECTORY:
		header->is_directory = TRUE;
		break;
	case FEATURE_CLOCK_DATA:
		/* After a version and the clock's id: one instant by the calendar and by the clock.
		 */
		header->facts.epoch_offset_ns =
			(int64_t)(cp_bytes_peek(&bytes, 8, 8) - cp_bytes_peek(&bytes, 16, 8));
		break;
	default:
		break;
	}
}

static void read_event_type(cp_perf_header *header, cp_bytes entry)
{
	const uint64_t config = cp_bytes_read(&entry, 8);

	g_hash_table_insert(header->name_of_config, g_memdup2(&config, sizeof(config)),
			    cp_bytes_to_text(&entry));
}

static void read_id_index(cp_perf_header *header, cp_bytes bytes)
{
	const uint64_t count = cp_bytes_read(&bytes, 8);
	cp_bytes entries = cp_bytes_take_items(&bytes, count, 32);

	while (entries.size > 0) {
		const cp_bytes entry = cp_bytes_take(&entries, 32);
		cp_perf_counter *counter =
			cp_perf_header_counter(header, cp_bytes_peek(&entry, 0, 8));
		const uint64_t cpu = cp_bytes_peek(&entry, 16, 8);

		if (counter && cpu < CP_MAX_CPUS) {
			counter->cpu = cpu;
		}
	}
}

static void read_event_update(const cp_perf_header *header, cp_bytes bytes)
{
	const uint64_t kind = cp_bytes_read(&bytes, 8);
	const cp_perf_counter *counter = cp_perf_header_counter(header, cp_bytes_read(&bytes, 8));

	if (counter && kind == EVENT_UPDATE_NAME) {
		replace_text(&counter->attribute->name, bytes);
	}
}

gboolean cp_perf_header_add_record(cp_perf_header *header, const cp_perf_record *record)
{
	cp_bytes body = record->body;

	if (record->type == CP_PERF_RECORD_ATTRIBUTE) {
		const size_t size = cp_bytes_peek(&body, 4, 4);
		const cp_bytes structure = cp_bytes_take(&body, size ? size : PERF_ATTR_SIZE_VER0);

		return add_attribute(header, &structure, body);
	}
	if (record->type == CP_PERF_RECORD_FEATURE) {
		read_feature(header, cp_bytes_peek(&body, 0, 8), cp_bytes_from(&body, 8));
	} else if (record->type == CP_PERF_RECORD_TRACING_DATA) {
		header->tracing_data = record->attachment;
	} else if (record->type == CP_PERF_RECORD_EVENT_TYPE) {
		read_event_type(header, body);
	} else if (record->type == CP_PERF_RECORD_BUILD_ID) {
		read_build_id(header, record);
	} else if (record->type == CP_PERF_RECORD_ID_INDEX) {
		read_id_index(header, body);
	} else if (record->type == CP_PERF_RECORD_EVENT_UPDATE) {
		read_event_update(header, body);
	}
	return TRUE;
}

/* Reads an offset and a size, and gives that part of the file. */
static cp_bytes read_section(cp_bytes *bytes, const cp_bytes *file)
{
	const cp_bytes place = cp_bytes_take(bytes, SECTION_SIZE);

	return place.is_overrun ? place
				: cp_bytes_slice(file, cp_bytes_peek(&place, 0, 8),
						 cp_bytes_peek(&place, 8, 8));
}

static gboolean read_attributes(cp_perf_header *header, const cp_bytes *file, cp_bytes entries,
				uint64_t entry_size)
{
	size_t id_bytes = 0;

	if (entries.is_overrun || entry_size <= SECTION_SIZE) {
		return FALSE;
	}
	while (entries.size >= entry_size) {
		const cp_bytes structure = cp_bytes_take(&entries, entry_size - SECTION_SIZE);
		const cp_bytes ids = read_section(&entries, file);

		/* Lists that overlap would take quadratic time. */
		id_bytes += ids.size;
		if (ids.is_overrun || id_bytes > file->size ||
		    !add_attribute(header, &structure, ids)) {
			return FALSE;
		}
	}
	return TRUE;
}

static gboolean has_feature(const cp_bytes *bitmap, size_t long_size, size_t kind)
{
	const size_t bits = 8 * long_size;

	return (cp_bytes_peek(bitmap, kind / bits * long_size, long_size) >> (kind % bits)) & 1;
}

static void read_features(cp_perf_header *header, const cp_bytes *file, const cp_bytes *bitmap,
			  cp_bytes sections)
{
	/* The bitmap is made of longs of an unstated size. perf always writes the host's name. */
	const size_t long_size = has_feature(bitmap, 4, FEATURE_HOSTNAME) &&
						 !has_feature(bitmap, 8, FEATURE_HOSTNAME)
					 ? 4
					 : 8;

	for (size_t kind = 0; kind < FEATURE_COUNT; kind++) {
		cp_bytes section;

		if (!has_feature(bitmap, long_size, kind)) {
			continue;
		}
		section = read_section(&sections, file);
		if (section.is_overrun) {
			header->is_cut_short = TRUE;
		} else {
			read_feature(header, kind, section);
		}
	}
}

static gboolean read_file_header(cp_perf_header *header, const cp_bytes *file, cp_bytes fields)
{
	const uint64_t entry_size = cp_bytes_read(&fields, 8);
	const cp_bytes attributes = read_section(&fields, file);
	const uint64_t records_offset = cp_bytes_peek(&fields, 0, 8);
	cp_bytes event_types;

	header->records = read_section(&fields, file);
	event_types = read_section(&fields, file);
	if (fields.is_overrun || !read_attributes(header, file, attributes, entry_size)) {
		return FALSE;
	}
	while (event_types.size >= EVENT_TYPE_SIZE) {
		read_event_type(header, cp_bytes_take(&event_types, EVENT_TYPE_SIZE));
	}
	/* perf writes the size of the records, and the features behind them, when it ends. */
	if (header->records.size == 0) {
		header->records = cp_bytes_from(file, records_offset);
		header->is_cut_short = TRUE;
	} else {
		read_features(header, file, &fields,
			      cp_bytes_from(file, records_offset + header->records.size));
	}
	return TRUE;
}

gboolean cp_perf_header_read(cp_perf_header *header, const char *name, cp_bytes file,
			     GError **error)
{
	const cp_bytes magic = cp_bytes_slice(&file, 0, 8);
	g_autofree char *magic_text = cp_bytes_to_text(&magic);
	uint64_t size;

	*header = (cp_perf_header){
		.attributes =
			g_ptr_array_new_with_free_func((GDestroyNotify)cp_perf_attribute_free),
		.counter_of_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
		.build_id_of_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.name_of_config =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
	};
	if (!g_strv_contains((const char *const[]){"PERFILE2", "2ELIFREP", "PERFFILE", NULL},
			     magic_text)) {
		return cp_fail_input(
			error, "%s is not a perf.data file. Give one from `perf record`.", name);
	}
	/* The oldest magic is the same in both byte orders, but the header's size is small. */
	file.is_big_endian = FALSE;
	file.is_big_endian = cp_bytes_peek(&file, 8, 8) > UINT32_MAX;
	size = cp_bytes_peek(&file, 8, 8);
	if (size == PIPE_HEADER_SIZE) {
		header->records = cp_bytes_from(&file, PIPE_HEADER_SIZE);
		return TRUE;
	}
	if (!read_file_header(header, &file,
			      cp_bytes_slice(&file, PIPE_HEADER_SIZE, size - PIPE_HEADER_SIZE))) {
		return cp_fail_input(
			error,
			"The header of %s is damaged or cut short, or has more than %d "
			"events. Copy or record it again.",
			name, MAX_ATTRIBUTES);
	}
	return TRUE;
}

void cp_perf_header_clear(cp_perf_header *header)
{
	cp_file_facts_clear(&header->facts);
	g_clear_pointer(&header->counter_of_id, g_hash_table_unref);
	g_clear_pointer(&header->attributes, g_ptr_array_unref);
	g_clear_pointer(&header->build_id_of_path, g_hash_table_unref);
	g_clear_pointer(&header->name_of_config, g_hash_table_unref);
}
