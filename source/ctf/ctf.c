/* SPDX-License-Identifier: MIT */
#include "source/ctf/ctf.h"

#include "base/error.h"
#include "source/environment.h"

/* A survey of the inputs sees only the first batch, which in Babeltrace has about this many. */
#define FIRST_RECORD_COUNT 13

/* What the readers of one trace share. The last of them frees it. */
typedef struct {
	const cp_ctf_index *index;
	cp_ctf_pool *pool;
	cp_consumer *consumer;
	/* NULL until the consumer has been told. */
	cp_trace *trace;
	/* From a stream class to its cp_ctf_plans, and from a stream to its cp_stream. */
	GHashTable *plans;
	GHashTable *targets;
} ctf_trace;

typedef struct {
	cp_reader base;
	ctf_trace *shared;
	const cp_ctf_stream *stream;
	/* NULL before the first batch and after the last. */
	cp_ctf_lane *lane;
} ctf_reader;

static const char *look_up(const void *texts, const char *name)
{
	return g_hash_table_lookup((GHashTable *)texts, name);
}

static cp_trace *add_trace(const ctf_trace *shared, const cp_ctf_stream *stream)
{
	const cp_ctf_clock *clock = stream->class->clock;
	g_autofree char *location = g_path_get_dirname(stream->name);
	cp_environment environment = {look_up, shared->index->metadata->texts,
				      .location = location};

	if (clock) {
		environment.has_clock = TRUE;
		environment.clock_name = clock->name;
		environment.clock_description = clock->description;
		environment.counts_from_epoch = clock->counts_from_epoch;
		environment.offset_ns = clock->offset_ns;
	}
	return cp_environment_add_trace(&environment, shared->consumer);
}

static cp_ctf_plans *add_stream_class(const ctf_trace *shared, const cp_ctf_stream_class *class)
{
	cp_ctf_plans *plans = cp_ctf_plans_new(class);

	g_hash_table_insert(shared->plans, (void *)class, plans);
	for (size_t index = 0; index < class->events->len; index++) {
		const cp_ctf_event_class *event = class->events->pdata[index];

		shared->consumer->add_event_name(shared->consumer, shared->trace, event->name);
	}
	return plans;
}

static void open_lane(ctf_reader *reader)
{
	ctf_trace *shared = reader->shared;
	const cp_ctf_stream *stream = reader->stream;
	cp_ctf_source source = {
		.metadata = shared->index->metadata,
		.stream = stream,
		.plans = g_hash_table_lookup(shared->plans, stream->class),
		.target = g_hash_table_lookup(shared->targets, stream),
	};

	shared->trace = shared->trace ? shared->trace : add_trace(shared, stream);
	source.plans = source.plans ? source.plans : add_stream_class(shared, stream->class);
	if (!source.target) {
		source.target =
			shared->consumer->add_stream(shared->consumer, shared->trace, stream->name);
		g_hash_table_insert(shared->targets, (void *)stream, source.target);
	}
	cp_reader_reach(&reader->base, source.target);
	reader->lane = cp_ctf_lane_new(shared->pool, &source);
}

static const cp_event_class *declare(const ctf_reader *reader, uint64_t id)
{
	return cp_ctf_plans_declare(cp_ctf_lane_source(reader->lane)->plans, id,
				    reader->shared->consumer, reader->shared->trace);
}

static cp_flow fill(cp_reader *base, cp_batch *batch, GError **error)
{
	ctf_reader *reader = (ctf_reader *)base;
	const size_t wanted = reader->lane ? 1 : FIRST_RECORD_COUNT;

	if (reader->lane) {
		cp_ctf_lane_share(reader->lane);
	} else {
		open_lane(reader);
	}
	while (batch->count < wanted) {
		const cp_ctf_decoder *decoder = NULL;
		const cp_ctf_progress progress = cp_ctf_lane_take(reader->lane, batch, &decoder);

		if (progress == CP_CTF_NEEDS_CLASS) {
			declare(reader, cp_ctf_decoder_needed_id(decoder));
		} else if (progress == CP_CTF_IS_DAMAGED) {
			cp_fail_input(error, "%s.", cp_ctf_decoder_fault(decoder));
			return CP_FLOW_FAILED;
		} else if (progress == CP_CTF_IS_DONE) {
			*cp_batch_add(batch) =
				(cp_record){.type = CP_RECORD_END_OF_STREAM,
					    .cpu = CP_UNKNOWN,
					    .time_ns = CP_NO_TIME,
					    .stream = cp_ctf_lane_source(reader->lane)->target};
			g_clear_pointer(&reader->lane, cp_ctf_lane_free);
			return CP_FLOW_ENDED;
		}
	}
	return CP_FLOW_GOES_ON;
}

/* How many packets at the start are wholly before this time. Some tracers' events pass the end. */
static size_t count_packets_before(const cp_ctf_stream *stream, int64_t time_ns)
{
	const cp_ctf_packet *packets = (const cp_ctf_packet *)stream->packets->data;
	const cp_ctf_clock *clock = stream->class->clock;
	size_t count = 0;

	for (; count + 1 < stream->packets->len; count++) {
		const uint64_t last =
			MAX(packets[count].end_cycles, packets[count + 1].begin_cycles);

		if (!(packets[count + 1].roles & CP_CTF_BIT(CP_CTF_TIME)) ||
		    last < packets[count].begin_cycles || last > clock->max_cycles ||
		    cp_ctf_time_ns(clock, last) >= time_ns) {
			break;
		}
	}
	return count;
}

/* Whether a packet has an event of one of these classes. All classes must have been declared. */
static gboolean has_any(const ctf_reader *reader, size_t packet, GHashTable *classes)
{
	cp_ctf_decoder *decoder =
		cp_ctf_decoder_new(cp_ctf_lane_source(reader->lane), packet, 0, FALSE);
	g_autoptr(GByteArray) buffer = g_byte_array_new();
	cp_ctf_progress progress = CP_CTF_HAS_MORE;
	cp_batch *batch = cp_batch_new();
	gboolean is_found = FALSE;

	for (; !is_found && progress == CP_CTF_HAS_MORE; cp_batch_empty(batch)) {
		progress = cp_ctf_decode(decoder, buffer, batch);
		for (size_t index = 0; !is_found && index < batch->count; index++) {
			is_found = batch->records[index].type == CP_RECORD_EVENT &&
				   g_hash_table_contains(classes, batch->records[index].class);
		}
	}
	cp_batch_free(batch);
	cp_ctf_decoder_free(decoder);
	return is_found;
}

static void skip(cp_reader *base, int64_t until_ns)
{
	const ctf_reader *reader = (ctf_reader *)base;
	const GPtrArray *events = reader->stream->class->events;
	cp_consumer *consumer = reader->shared->consumer;
	g_autoptr(GHashTable) lasting = g_hash_table_new(NULL, NULL);
	size_t count = reader->lane ? count_packets_before(reader->stream, until_ns) : 0;

	for (size_t index = 0; count > 0 && index < events->len; index++) {
		const cp_event_class *class =
			declare(reader, ((const cp_ctf_event_class *)events->pdata[index])->id);
		const cp_history_need need = consumer->need_of(consumer, class);

		if (need == CP_NEEDS_LATEST) {
			g_hash_table_add(lasting, (void *)class);
		}
		count = need == CP_NEEDS_ALL ? 0 : count;
	}
	if (count > 0 && g_hash_table_size(lasting) > 0) {
		do {
			count--;
		} while (count > 0 && !has_any(reader, count, lasting));
	}
	if (count > 0) {
		cp_ctf_lane_skip(reader->lane, count);
	}
}

static void release_trace(void *data)
{
	const ctf_trace *shared = data;

	g_hash_table_unref(shared->plans);
	g_hash_table_unref(shared->targets);
}

static void free_reader(cp_reader *base)
{
	ctf_reader *reader = (ctf_reader *)base;

	g_clear_pointer(&reader->lane, cp_ctf_lane_free);
	g_rc_box_release_full(reader->shared, release_trace);
	g_free(reader);
}

static cp_reader *duplicate(cp_reader *base)
{
	const ctf_reader *original = (ctf_reader *)base;
	ctf_reader *reader = g_new0(ctf_reader, 1);

	reader->base = (cp_reader){
		.fill = fill, .duplicate = duplicate, .skip = skip, .free = free_reader};
	reader->shared = g_rc_box_acquire(original->shared);
	reader->stream = original->stream;
	return &reader->base;
}

GPtrArray *cp_ctf_readers_new(const cp_ctf_index *index, cp_ctf_pool *pool, cp_consumer *consumer)
{
	GPtrArray *readers = g_ptr_array_new();
	ctf_reader model = {.shared = g_rc_box_new0(ctf_trace)};

	*model.shared = (ctf_trace){
		index,
		pool,
		consumer,
		.plans = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cp_ctf_plans_free),
		.targets = g_hash_table_new(NULL, NULL),
	};
	for (size_t place = 0; place < index->streams->len; place++) {
		model.stream = index->streams->pdata[place];
		cp_ctf_pool_expect(pool, model.stream);
		g_ptr_array_add(readers, duplicate(&model.base));
	}
	g_rc_box_release_full(model.shared, release_trace);
	return readers;
}
