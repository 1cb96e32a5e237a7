/* SPDX-License-Identifier: MIT */
#include "source/ctf/pool.h"

/* And not GLib's locks, which ThreadSanitizer cannot see. */
#include <pthread.h>

/* A part and its records fit a core's cache. With many streams, parts are smaller. */
#define MAX_PART_BYTES (64 << 10)
#define MIN_PART_BYTES 4096
#define ALL_PARTS_BYTES (512 << 10)
/* Below this, starting threads costs more than they save. */
#define MIN_BYTES_FOR_THREADS (4 << 20)
/* The consumer cannot keep up with more. */
#define MAX_HELPERS 7
/* How many batches may wait: next in a stream, and in all of the packets that come later. */
#define MAX_NEAR_BATCHES 8
#define FAR_BATCHES_PER_THREAD 16
#define MAX_OPEN_PACKETS 32

typedef struct {
	cp_ctf_lane *lane;
	cp_ctf_decoder *decoder;
	/* Of cp_batch. */
	GQueue batches;
	/* What follows them. */
	cp_ctf_progress progress;
	gboolean is_running;
	/* Where its next part begins. */
	int64_t due_ns;
} packet_job;

struct cp_ctf_lane {
	cp_ctf_pool *pool;
	cp_ctf_source source;
	/* Of packet_job, in order. */
	GQueue jobs;
	size_t next_packet;
	size_t first_kept_packet;
	uint64_t cycles;
	size_t waiting_count;
	gboolean is_shared;
};

/* The lock guards all of this, the lanes and the jobs, but not a running job's decoder. */
struct cp_ctf_pool {
	pthread_mutex_t lock;
	pthread_cond_t has_room;
	pthread_cond_t has_result;
	pthread_t helpers[MAX_HELPERS];
	unsigned wanted_count;
	unsigned helper_count;
	unsigned idle_count;
	gboolean is_closing;

	size_t stream_count;
	uint64_t byte_count;
	GPtrArray *shared_lanes;
	/* Of cp_batch: empty ones. */
	GPtrArray *spares;
	size_t waiting_count;
	/* For the consumer's thread. */
	GByteArray *buffer;
};

cp_ctf_pool *cp_ctf_pool_new(unsigned thread_count)
{
	cp_ctf_pool *pool = g_new0(cp_ctf_pool, 1);

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->has_room, NULL);
	pthread_cond_init(&pool->has_result, NULL);
	pool->wanted_count = MIN(MAX(thread_count, 1) - 1, MAX_HELPERS);
	pool->shared_lanes = g_ptr_array_new();
	pool->spares = g_ptr_array_new_with_free_func((GDestroyNotify)cp_batch_free);
	pool->buffer = g_byte_array_new();
	return pool;
}

void cp_ctf_pool_free(cp_ctf_pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->is_closing = TRUE;
	pthread_cond_broadcast(&pool->has_room);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned index = 0; index < pool->helper_count; index++) {
		pthread_join(pool->helpers[index], NULL);
	}
	pthread_mutex_destroy(&pool->lock);
	pthread_cond_destroy(&pool->has_room);
	pthread_cond_destroy(&pool->has_result);
	g_ptr_array_unref(pool->shared_lanes);
	g_ptr_array_unref(pool->spares);
	g_byte_array_unref(pool->buffer);
	g_free(pool);
}

static const cp_ctf_packet *packet_at(const cp_ctf_stream *stream, size_t index)
{
	return &g_array_index(stream->packets, cp_ctf_packet, index);
}

void cp_ctf_pool_expect(cp_ctf_pool *pool, const cp_ctf_stream *stream)
{
	pool->stream_count++;
	for (size_t index = 0; index < stream->packets->len; index++) {
		pool->byte_count += packet_at(stream, index)->content_size / 8;
	}
}

static int64_t time_in(const cp_ctf_lane *lane, uint64_t cycles)
{
	const cp_ctf_clock *clock = lane->source.stream->class->clock;

	return clock ? cp_ctf_time_ns(clock, MIN(cycles, clock->max_cycles)) : 0;
}

static packet_job *add_job(cp_ctf_lane *lane)
{
	packet_job *job = g_new0(packet_job, 1);

	job->lane = lane;
	job->decoder = cp_ctf_decoder_new(&lane->source, lane->next_packet, lane->cycles,
					  lane->next_packet < lane->first_kept_packet);
	job->due_ns = time_in(lane, cp_ctf_decoder_cycles(job->decoder));
	lane->next_packet++;
	g_queue_push_tail(&lane->jobs, job);
	return job;
}

static void free_job(void *data)
{
	packet_job *job = data;

	g_queue_clear_full(&job->batches, (GDestroyNotify)cp_batch_free);
	cp_ctf_decoder_free(job->decoder);
	g_free(job);
}

/*
 * Whether the lane has a part that is worth decoding now. Sets its time, and `found` to its job or
 * to NULL for the next packet. Later packets are begun only while the nearest is being worked on.
 */
static gboolean find_part(const cp_ctf_lane *lane, packet_job **found, int64_t *due_ns)
{
	const cp_ctf_pool *pool = lane->pool;
	const cp_ctf_stream *stream = lane->source.stream;
	const gboolean has_far_room =
		pool->waiting_count < pool->shared_lanes->len * MAX_NEAR_BATCHES +
					      (size_t)pool->helper_count * FAR_BATCHES_PER_THREAD;
	gboolean is_far = FALSE;
	size_t near_count = 0;

	for (const GList *link = lane->jobs.head; link; link = link->next) {
		packet_job *job = link->data;

		near_count += is_far ? 0 : job->batches.length;
		if (near_count >= MAX_NEAR_BATCHES || (is_far && !has_far_room) ||
		    job->progress == CP_CTF_NEEDS_CLASS || job->progress == CP_CTF_IS_DAMAGED) {
			return FALSE;
		}
		if (job->progress == CP_CTF_HAS_MORE && !job->is_running) {
			*found = job;
			*due_ns = job->due_ns;
			return TRUE;
		}
		is_far |= job->is_running;
	}
	if ((is_far && !has_far_room) || lane->jobs.length >= MAX_OPEN_PACKETS ||
	    lane->next_packet == stream->packets->len) {
		return FALSE;
	}
	*found = NULL;
	*due_ns = time_in(lane, packet_at(stream, lane->next_packet)->begin_cycles);
	/* Without a time of its own, a packet needs that at which the one before ended. */
	return packet_at(stream, lane->next_packet)->roles & CP_CTF_BIT(CP_CTF_TIME) ||
	       !stream->class->clock;
}

/* The job whose next part will be needed first, or NULL. */
static packet_job *choose_job(const cp_ctf_pool *pool)
{
	cp_ctf_lane *best_lane = NULL;
	packet_job *best = NULL;
	int64_t best_ns = 0;

	for (size_t index = 0; index < pool->shared_lanes->len; index++) {
		cp_ctf_lane *lane = pool->shared_lanes->pdata[index];
		packet_job *job;
		int64_t due_ns;

		if (find_part(lane, &job, &due_ns) && (!best_lane || due_ns < best_ns)) {
			best_lane = lane;
			best = job;
			best_ns = due_ns;
		}
	}
	return best || !best_lane ? best : add_job(best_lane);
}

/* Gives up the lock meanwhile. */
static void decode(packet_job *job, GByteArray *buffer, cp_batch *batch)
{
	cp_ctf_pool *pool = job->lane->pool;
	cp_ctf_progress progress;

	job->is_running = TRUE;
	pthread_mutex_unlock(&pool->lock);
	progress = cp_ctf_decode(job->decoder, buffer, batch);
	pthread_mutex_lock(&pool->lock);
	job->is_running = FALSE;
	job->progress = progress;
	job->due_ns = time_in(job->lane, cp_ctf_decoder_cycles(job->decoder));
}

/* FALSE if there is nothing to do. */
static gboolean decode_ahead(cp_ctf_pool *pool, GByteArray *buffer)
{
	packet_job *job = choose_job(pool);
	cp_batch *batch;

	if (!job) {
		return FALSE;
	}
	batch = pool->spares->len > 0 ? g_ptr_array_steal_index(pool->spares, pool->spares->len - 1)
				      : cp_batch_new();
	decode(job, buffer, batch);
	g_queue_push_tail(&job->batches, batch);
	job->lane->waiting_count++;
	pool->waiting_count++;
	return TRUE;
}

static void *help(void *data)
{
	g_autoptr(GByteArray) buffer = g_byte_array_new();
	cp_ctf_pool *pool = data;

	pthread_mutex_lock(&pool->lock);
	while (!pool->is_closing) {
		if (decode_ahead(pool, buffer)) {
			pthread_cond_signal(&pool->has_result);
		} else {
			pool->idle_count++;
			pthread_cond_wait(&pool->has_room, &pool->lock);
			pool->idle_count--;
		}
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

cp_ctf_lane *cp_ctf_lane_new(cp_ctf_pool *pool, const cp_ctf_source *source)
{
	cp_ctf_lane *lane = g_new0(cp_ctf_lane, 1);

	lane->pool = pool;
	lane->source = *source;
	lane->source.part_bytes =
		CLAMP(ALL_PARTS_BYTES / MAX(pool->stream_count, 1), MIN_PART_BYTES, MAX_PART_BYTES);
	return lane;
}

void cp_ctf_lane_free(cp_ctf_lane *lane)
{
	cp_ctf_pool *pool = lane->pool;

	pthread_mutex_lock(&pool->lock);
	g_ptr_array_remove_fast(pool->shared_lanes, lane);
	for (const GList *link = lane->jobs.head; link; link = link->next) {
		while (((const packet_job *)link->data)->is_running) {
			pthread_cond_wait(&pool->has_result, &pool->lock);
		}
	}
	pool->waiting_count -= lane->waiting_count;
	pthread_mutex_unlock(&pool->lock);
	g_queue_clear_full(&lane->jobs, free_job);
	g_free(lane);
}

const cp_ctf_source *cp_ctf_lane_source(const cp_ctf_lane *lane)
{
	return &lane->source;
}

void cp_ctf_lane_share(cp_ctf_lane *lane)
{
	cp_ctf_pool *pool = lane->pool;

	if (lane->is_shared || pool->wanted_count == 0 ||
	    pool->byte_count < MIN_BYTES_FOR_THREADS) {
		return;
	}
	pthread_mutex_lock(&pool->lock);
	lane->is_shared = TRUE;
	g_ptr_array_add(pool->shared_lanes, lane);
	while (pool->helper_count < pool->wanted_count &&
	       pthread_create(&pool->helpers[pool->helper_count], NULL, help, pool) == 0) {
		pool->helper_count++;
	}
	pool->wanted_count = pool->helper_count;
	pthread_mutex_unlock(&pool->lock);
}

/* Exchanges the content of the consumer's empty batch with that of the job's first. */
static void hand_over(packet_job *job, cp_batch *batch)
{
	cp_batch *full = g_queue_pop_head(&job->batches);
	const cp_batch empty = *batch;

	*batch = *full;
	*full = empty;
	g_ptr_array_add(job->lane->pool->spares, full);
	job->lane->waiting_count--;
	job->lane->pool->waiting_count--;
}

static cp_ctf_progress take(cp_ctf_lane *lane, cp_batch *batch, const cp_ctf_decoder **decoder)
{
	cp_ctf_pool *pool = lane->pool;

	for (;;) {
		packet_job *job = g_queue_peek_head(&lane->jobs);

		if (!job && lane->next_packet == lane->source.stream->packets->len) {
			return CP_CTF_IS_DONE;
		}
		job = job ? job : add_job(lane);
		if (job->batches.length > 0) {
			hand_over(job, batch);
			return CP_CTF_HAS_MORE;
		}
		if (job->is_running) {
			if (!decode_ahead(pool, pool->buffer)) {
				pthread_cond_wait(&pool->has_result, &pool->lock);
			}
		} else if (job->progress == CP_CTF_HAS_MORE) {
			decode(job, pool->buffer, batch);
			return CP_CTF_HAS_MORE;
		} else if (job->progress == CP_CTF_IS_DONE) {
			lane->cycles = cp_ctf_decoder_cycles(job->decoder);
			free_job(g_queue_pop_head(&lane->jobs));
		} else if (job->progress == CP_CTF_NEEDS_CLASS &&
			   lane->source.plans->by_id[cp_ctf_decoder_needed_id(job->decoder)]
				   .is_ready) {
			job->progress = CP_CTF_HAS_MORE;
		} else {
			*decoder = job->decoder;
			return job->progress;
		}
	}
}

/* The batches that wait before the first part that is yet to be decoded. */
static size_t count_near_batches(const cp_ctf_lane *lane)
{
	size_t count = 0;

	for (const GList *link = lane->jobs.head; link; link = link->next) {
		const packet_job *job = link->data;

		count += job->batches.length;
		if (job->progress != CP_CTF_IS_DONE) {
			break;
		}
	}
	return count;
}

cp_ctf_progress cp_ctf_lane_take(cp_ctf_lane *lane, cp_batch *batch, const cp_ctf_decoder **decoder)
{
	cp_ctf_pool *pool = lane->pool;
	cp_ctf_progress progress;
	gboolean wakes;

	pthread_mutex_lock(&pool->lock);
	progress = take(lane, batch, decoder);
	/* Waking a thread costs as much as a tenth of a part, so it is for several. */
	wakes = pool->idle_count > 0 && lane->is_shared && progress == CP_CTF_HAS_MORE &&
		count_near_batches(lane) <= MAX_NEAR_BATCHES / 2;
	pthread_mutex_unlock(&pool->lock);
	if (wakes) {
		pthread_cond_signal(&pool->has_room);
	}
	return progress;
}

void cp_ctf_lane_skip(cp_ctf_lane *lane, size_t packet)
{
	pthread_mutex_lock(&lane->pool->lock);
	lane->first_kept_packet = packet;
	pthread_mutex_unlock(&lane->pool->lock);
}
