/* SPDX-License-Identifier: MIT */
#include "source/perf/perf.h"

#include <linux/perf_event.h>

#include "base/error.h"
#include "base/heap.h"
#include "source/open.h"

typedef struct {
	cp_file_reader base;
	char *path;
	cp_perf_header header;
	cp_perf_index index;
	GPtrArray *types;

	/* The runs that have begun and not ended, and the first run and loss still to come. */
	cp_heap *queue;
	size_t next_run;
	size_t next_loss;
	/* The queue's first run, or NULL. It stays first, whatever its key, until `rival_ns`. */
	cp_perf_run *leading;
	uint64_t rival_ns;

	cp_perf_sample sample;
	GHashTable *name_of_thread;
	/* The last look-up there; the name is NULL if that is out of date. */
	int32_t named_tid;
	const char *name;
	/* A set of counter_total: the last reading of each sampled counter. */
	GHashTable *totals;

	cp_perf_watcher watcher;
	void *watcher_data;
} perf_reader;

typedef struct {
	uint64_t id;
	int64_t tid;
	uint64_t total;
} counter_total;

static guint hash_total(const void *key)
{
	return ((const counter_total *)key)->id * 31 + ((const counter_total *)key)->tid;
}

static gboolean totals_match(const void *left_key, const void *right_key)
{
	const counter_total *left = left_key;
	const counter_total *right = right_key;

	return left->id == right->id && left->tid == right->tid;
}

/* How far a sampled counter has advanced. An inherited one has a total for each thread. */
static uint64_t advance_counter(perf_reader *reader, uint64_t id, uint64_t total)
{
	const gboolean is_inherited =
		cp_perf_attribute_has(reader->sample.attribute, CP_PERF_INHERIT);
	const counter_total key = {.id = id, .tid = is_inherited ? reader->sample.values.tid : 0};
	counter_total *last = g_hash_table_lookup(reader->totals, &key);
	uint64_t advance;

	if (!last) {
		last = g_memdup2(&key, sizeof(key));
		g_hash_table_add(reader->totals, last);
	}
	advance = total - last->total;
	last->total = total;
	return advance;
}

static void describe_sample(perf_reader *reader, const cp_perf_attribute *attribute,
			    cp_file_record *record)
{
	const cp_perf_sample *sample = &reader->sample;

	if (!reader->name || reader->named_tid != sample->values.tid) {
		reader->named_tid = sample->values.tid;
		reader->name = g_hash_table_lookup(reader->name_of_thread,
						   GINT_TO_POINTER(sample->values.tid));
	}
	record->type = reader->types->pdata[attribute->index];
	record->time_ns = sample->time_ns;
	record->cpu = sample->cpu;
	record->procname = reader->name ? reader->name : "";
	/* The data is that of the group's leader, and would be misread as a member's. */
	record->areas[CP_AREA_TRACEPOINT] =
		attribute == sample->attribute ? sample->raw : (cp_bytes){0};
	record->areas[CP_AREA_CALLCHAIN] = sample->callchain;
	record->areas[CP_AREA_SAMPLE] = (cp_bytes){
		.data = (const uint8_t *)&sample->values,
		.size = sizeof(sample->values),
		.is_big_endian = G_BYTE_ORDER == G_BIG_ENDIAN,
	};
}

/* As in perf, a sample that reads counters is an event for each one that has advanced. */
static gboolean next_reading(perf_reader *reader, cp_file_record *record)
{
	cp_perf_sample *sample = &reader->sample;

	while (sample->readings.size > 0) {
		const cp_bytes reading = cp_bytes_take(&sample->readings, sample->reading_size);
		const uint64_t id = cp_bytes_peek(&reading, sample->reading_id_offset, 8);
		const cp_perf_counter *counter = cp_perf_header_counter(&reader->header, id);

		sample->values.id = id;
		sample->values.period =
			counter ? advance_counter(reader, id, cp_bytes_peek(&reading, 0, 8)) : 0;
		if (sample->values.period > 0) {
			describe_sample(reader, counter->attribute, record);
			return TRUE;
		}
	}
	return FALSE;
}

static void name_thread(perf_reader *reader, const cp_perf_record *record)
{
	const gboolean is_fork = record->type == PERF_RECORD_FORK;
	const int32_t tid = cp_bytes_peek(&record->body, is_fork ? 8 : 4, 4);
	const int32_t parent = cp_bytes_peek(&record->body, 12, 4);
	const cp_bytes text = cp_bytes_from(&record->body, 8);
	char *name = is_fork ? g_strdup(g_hash_table_lookup(reader->name_of_thread,
							    GINT_TO_POINTER(parent)))
			     : cp_bytes_to_text(&text);

	if (name) {
		reader->name = NULL;
		g_hash_table_insert(reader->name_of_thread, GINT_TO_POINTER(tid), name);
	}
}

static void see_other(perf_reader *reader, const cp_perf_record *record)
{
	if (record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK) {
		name_thread(reader, record);
	}
	if (reader->watcher) {
		reader->watcher(reader->watcher_data, record);
	}
}

static cp_perf_run *run_at(const perf_reader *reader, size_t index)
{
	return &g_array_index(reader->index.runs, cp_perf_run, index);
}

/* Finds the run of the earliest record, once every run that could hold it is in the queue. */
static void find_leading_run(perf_reader *reader)
{
	const cp_heap_item *first = cp_heap_first(reader->queue);

	reader->rival_ns = UINT64_MAX;
	while (reader->next_run < reader->index.runs->len) {
		const uint64_t start_ns = run_at(reader, reader->next_run)->time_ns;

		if (first && (uint64_t)first->key < start_ns) {
			reader->rival_ns = start_ns;
			break;
		}
		cp_heap_push(reader->queue,
			     (cp_heap_item){.key = (int64_t)start_ns, .order = reader->next_run++});
		first = cp_heap_first(reader->queue);
	}
	reader->leading = first ? run_at(reader, first->order) : NULL;
	reader->rival_ns = MIN(reader->rival_ns, (uint64_t)cp_heap_second_key(reader->queue));
}

/* Takes the first record of the leading run, and finds the run that leads after it. */
static void take_earliest(perf_reader *reader, cp_perf_record *taken)
{
	cp_perf_run *run = reader->leading;

	cp_perf_index_count_record(&reader->index);
	cp_perf_take_record(&run->records, taken);
	if (!cp_perf_skip_to_ordered(&run->records, &reader->header, &run->time_ns)) {
		cp_heap_pop(reader->queue);
		find_leading_run(reader);
	} else if (run->time_ns >= reader->rival_ns) {
		cp_heap_postpone(reader->queue, (int64_t)run->time_ns);
		find_leading_run(reader);
	}
}

/* A loss comes after the samples of its first instant, since the last of those marks it. */
static gboolean next_loss(perf_reader *reader, cp_file_record *record)
{
	const GArray *losses = reader->index.losses;

	if (reader->next_loss == losses->len ||
	    (reader->leading &&
	     reader->leading->time_ns <=
		     g_array_index(losses, cp_file_record, reader->next_loss).time_ns)) {
		return FALSE;
	}
	*record = g_array_index(losses, cp_file_record, reader->next_loss++);
	return TRUE;
}

static gboolean next_record(cp_file_reader *base, cp_file_record *record, GError **error)
{
	perf_reader *reader = (perf_reader *)base;

	while (!next_reading(reader, record)) {
		const uint64_t time_ns = reader->leading ? reader->leading->time_ns : 0;
		cp_perf_record taken = {0};

		if (next_loss(reader, record)) {
			return TRUE;
		}
		if (!reader->leading) {
			if (reader->index.damage) {
				g_propagate_error(error, g_error_copy(reader->index.damage));
			}
			return FALSE;
		}
		take_earliest(reader, &taken);
		if (taken.type != PERF_RECORD_SAMPLE) {
			see_other(reader, &taken);
			continue;
		}
		if (!cp_perf_sample_read(&reader->sample, &reader->header, &taken)) {
			return cp_fail_input(
				error,
				"%s is damaged: a sample is too short for its event. Copy "
				"or record it again.",
				reader->path);
		}
		reader->sample.time_ns = time_ns;
		if (reader->sample.readings.size == 0) {
			describe_sample(reader, reader->sample.attribute, record);
			return TRUE;
		}
	}
	return TRUE;
}

static void free_reader(cp_file_reader *base)
{
	perf_reader *reader = (perf_reader *)base;

	cp_file_facts_clear(&base->facts);
	cp_perf_index_clear(&reader->index);
	cp_perf_header_clear(&reader->header);
	g_clear_pointer(&reader->types, g_ptr_array_unref);
	cp_heap_free(reader->queue);
	g_hash_table_unref(reader->name_of_thread);
	g_hash_table_unref(reader->totals);
	g_free(reader->path);
	g_free(reader);
}

static void take_facts(perf_reader *reader)
{
	cp_file_facts *facts = &reader->base.facts;

	*facts = reader->header.facts;
	reader->header.facts = (cp_file_facts){0};
	for (size_t index = 0; index < reader->header.attributes->len; index++) {
		const cp_perf_attribute *attribute = reader->header.attributes->pdata[index];

		facts->counts_nanoseconds |= (attribute->sample_type & PERF_SAMPLE_TIME) != 0;
		if (!facts->clock) {
			facts->clock = g_strdup(cp_perf_attribute_clock(attribute));
		}
	}
}

static cp_file_reader *open_reader(const char *path, cp_bytes bytes, GMappedFile *file,
				   GError **error)
{
	perf_reader *reader = g_new0(perf_reader, 1);
	g_autoptr(cp_file_reader) base = &reader->base;

	base->next = next_record;
	base->free = free_reader;
	reader->path = g_strdup(path);
	reader->queue = cp_heap_new();
	reader->totals = g_hash_table_new_full(hash_total, totals_match, g_free, NULL);
	reader->name_of_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_hash_table_insert(reader->name_of_thread, GINT_TO_POINTER(0), g_strdup("swapper"));

	if (!cp_perf_header_read(&reader->header, path, bytes, error) ||
	    !cp_perf_index_build(&reader->index, path, file, &reader->header, error)) {
		return NULL;
	}
	if (reader->header.is_from_perf_stat) {
		cp_fail_input(
			error,
			"%s comes from `perf stat record`, and holds no events. Give the output "
			"of `perf stat -x,` instead.",
			path);
		return NULL;
	}
	reader->types = cp_perf_event_types(&reader->header);
	take_facts(reader);
	find_leading_run(reader);
	return g_steal_pointer(&base);
}

cp_file_reader *cp_perf_open_bytes(const char *path, cp_bytes bytes, GError **error)
{
	return open_reader(path, bytes, NULL, error);
}

cp_file_reader *cp_perf_open_file(const char *path, GError **error)
{
	g_autoptr(GMappedFile) file = cp_map_file(path, error);

	return file ? open_reader(path, cp_bytes_of_file(file, FALSE), file, error) : NULL;
}

cp_reader *cp_perf_open(const char *path, cp_consumer *consumer, GError **error)
{
	return cp_file_batches_new(cp_perf_open_file(path, error), path, CP_TRACER_PERF, consumer);
}

cp_perf_state cp_perf_state_of(const cp_file_reader *base)
{
	const perf_reader *reader = (const perf_reader *)base;

	return (cp_perf_state){&reader->header, &reader->index, &reader->sample};
}

void cp_perf_watch(cp_file_reader *base, cp_perf_watcher watcher, void *data)
{
	((perf_reader *)base)->watcher = watcher;
	((perf_reader *)base)->watcher_data = data;
}
