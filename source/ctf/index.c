/* SPDX-License-Identifier: MIT */
#include "source/ctf/index.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/ctf/metadata-file.h"
#include "source/ctf/walk.h"

/* LTTng's header and context have 84 bytes. */
#define USUAL_HEADER_BYTES 256
#define MAX_HEADER_BYTES (1 << 20)
/* Far above any file's size, and far below what overflows. */
#define MAX_PACKET_BITS (UINT64_C(1) << 56)

static const char is_cut_short[] = "it ends in the middle of a packet";

typedef struct {
	cp_ctf_index *index;
	/* From the ids of a class and of one of its streams to that stream. */
	GHashTable *stream_of_key;
	/* The streams that have several files. */
	GHashTable *joined;
	GByteArray *buffer;
	cp_batch *batch;
	uint64_t *registers;

	/* The file that is being read, and what its first packet says. */
	int descriptor;
	uint64_t file_size;
	const cp_ctf_stream_class *class;
	uint64_t stream_id;
	/* Why its next packet cannot be read. */
	const char *fault;
} ctf_indexer;

gssize cp_ctf_read_bytes(int descriptor, uint64_t offset, size_t size, GByteArray *buffer)
{
	size_t done = 0;

	if (buffer->len < size + CP_CTF_SLACK_BYTES) {
		g_byte_array_set_size(buffer, size + CP_CTF_SLACK_BYTES);
	}
	while (done < size) {
		const ssize_t count =
			pread(descriptor, buffer->data + done, size - done, (off_t)(offset + done));

		if (count == 0) {
			break;
		}
		if (count < 0 && errno != EINTR) {
			return -1;
		}
		done += MAX(count, 0);
	}
	memset(buffer->data + done, 0, CP_CTF_SLACK_BYTES);
	return (gssize)done;
}

static int32_t cpu_in(const cp_ctf_type *context, const cp_field *fields)
{
	for (size_t index = 0; context && index < context->count; index++) {
		if (g_str_equal(context->names[index], "cpu_id")) {
			return (int32_t)cp_field_integer(&fields[index], CP_UNKNOWN);
		}
	}
	return CP_UNKNOWN;
}

/* Either size stands for the other, and without both the packet is all of the file. */
static void take_sizes(const ctf_indexer *indexer, const cp_ctf_cursor *cursor,
		       cp_ctf_packet *packet)
{
	const gboolean has_size = cursor->roles & CP_CTF_BIT(CP_CTF_PACKET_SIZE);
	const gboolean has_content = cursor->roles & CP_CTF_BIT(CP_CTF_CONTENT_SIZE);

	packet->size = has_size      ? cursor->values[CP_CTF_PACKET_SIZE]
		       : has_content ? cursor->values[CP_CTF_CONTENT_SIZE]
				     : 8 * (indexer->file_size - packet->offset);
	packet->content_size = has_content ? cursor->values[CP_CTF_CONTENT_SIZE] : packet->size;
	packet->header_size = cursor->position;
}

static const char *check_packet(const ctf_indexer *indexer, const cp_ctf_stream_class *class,
				const cp_ctf_packet *packet)
{
	if (class != indexer->class) {
		return "its packets are of different streams";
	}
	if (packet->size % 8 != 0 || packet->size == 0 || packet->size > MAX_PACKET_BITS ||
	    packet->content_size > packet->size || packet->content_size < packet->header_size) {
		return "a packet has an impossible size";
	}
	return NULL;
}

/* Reads the header at the packet's offset, or else sets the fault. */
static gboolean read_packet(ctf_indexer *indexer, cp_ctf_packet *packet)
{
	const cp_ctf_stream_class *class = NULL;
	const cp_field *context = NULL;
	cp_ctf_cursor cursor;

	for (size_t size = USUAL_HEADER_BYTES; !class; size *= 16) {
		const gssize count = cp_ctf_read_bytes(indexer->descriptor, packet->offset, size,
						       indexer->buffer);

		if (count < 0) {
			indexer->fault = g_strerror(errno);
			return FALSE;
		}
		cp_batch_empty(indexer->batch);
		cursor = cp_ctf_cursor_of(indexer->buffer->data, 8 * count, indexer->registers,
					  indexer->batch);
		class = cp_ctf_walk_packet(&cursor, indexer->index->metadata, &context);
		if (!class && (cursor.fault || (size_t)count < size || size >= MAX_HEADER_BYTES)) {
			indexer->fault = cursor.fault ? cursor.fault : is_cut_short;
			return FALSE;
		}
	}
	if (packet->offset == 0) {
		indexer->class = class;
		indexer->stream_id = cursor.values[CP_CTF_STREAM_ID];
	}
	take_sizes(indexer, &cursor, packet);
	packet->cpu = cpu_in(class->packet_context, context);
	packet->roles = cursor.roles;
	packet->begin_cycles = cursor.cycles;
	packet->end_cycles = cursor.values[CP_CTF_END_TIME];
	packet->lost_events = cursor.values[CP_CTF_LOST_EVENTS];
	packet->sequence_number = cursor.values[CP_CTF_SEQUENCE_NUMBER];
	indexer->fault = check_packet(indexer, class, packet);
	return !indexer->fault;
}

static GArray *read_packets(ctf_indexer *indexer, const char *path)
{
	GArray *packets = g_array_new(FALSE, FALSE, sizeof(cp_ctf_packet));
	cp_ctf_packet packet = {.path = path};

	indexer->fault = NULL;
	while (packet.offset < indexer->file_size && read_packet(indexer, &packet)) {
		g_array_append_val(packets, packet);
		packet.offset += packet.size / 8;
	}
	if (packet.offset > indexer->file_size) {
		indexer->fault = is_cut_short;
	}
	if (packets->len > 0) {
		g_array_index(packets, cp_ctf_packet, packets->len - 1).fault = indexer->fault;
	}
	return packets;
}

/* Takes the packets. Files that name one stream and have times are parts of it. */
static cp_ctf_stream *add_packets(ctf_indexer *indexer, GArray *packets)
{
	const unsigned needed = CP_CTF_BIT(CP_CTF_STREAM_ID) | CP_CTF_BIT(CP_CTF_TIME);
	const cp_ctf_packet *first = (const cp_ctf_packet *)packets->data;
	g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
					       indexer->class->id, indexer->stream_id);
	const gboolean is_part = (first->roles & needed) == needed;
	cp_ctf_stream *stream = is_part ? g_hash_table_lookup(indexer->stream_of_key, key) : NULL;

	if (stream) {
		g_array_append_vals(stream->packets, packets->data, packets->len);
		g_array_unref(packets);
		g_hash_table_add(indexer->joined, stream);
		return stream;
	}
	stream = g_memdup2(&(cp_ctf_stream){indexer->class, first->path, packets}, sizeof(*stream));
	g_ptr_array_add(indexer->index->streams, stream);
	if (is_part) {
		g_hash_table_insert(indexer->stream_of_key, g_steal_pointer(&key), stream);
	}
	return stream;
}

static gboolean add_file(ctf_indexer *indexer, const char *given_path, GError **error)
{
	g_autofree char *path = g_canonicalize_filename(given_path, NULL);
	cp_ctf_cut cut = {0};
	struct stat status;
	GArray *packets;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
		return TRUE;
	}
	indexer->file_size = status.st_size;
	indexer->descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (indexer->descriptor < 0) {
		return cp_ctf_refuse(error, "%s cannot be opened (%s)", given_path,
				     g_strerror(errno));
	}
	packets = read_packets(indexer,
			       cp_ctf_keep_text(indexer->index->metadata, path, strlen(path)));
	close(indexer->descriptor);
	if (packets->len > 0) {
		cut.stream = add_packets(indexer, packets);
	} else {
		g_array_unref(packets);
	}
	if (!cut.stream || indexer->fault == is_cut_short) {
		cut.path = g_strdup(given_path);
		g_array_append_val(indexer->index->cuts, cut);
	}
	return TRUE;
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static gboolean add_folder(ctf_indexer *indexer, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	const char *name;

	if (!entries) {
		return cp_ctf_refuse(error, "%s cannot be listed (%s)", folder, g_strerror(errno));
	}
	while ((name = g_dir_read_name(entries))) {
		if (*name != '.' && !g_str_equal(name, "metadata")) {
			g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
		}
	}
	g_ptr_array_sort(paths, compare_texts);
	for (size_t index = 0; index < paths->len; index++) {
		if (!add_file(indexer, paths->pdata[index], error)) {
			return FALSE;
		}
	}
	return TRUE;
}

static int compare_packets(const void *left_packet, const void *right_packet)
{
	const cp_ctf_packet *left = left_packet;
	const cp_ctf_packet *right = right_packet;
	const uint64_t keys[][2] = {
		{left->begin_cycles, right->begin_cycles},
		{left->sequence_number, right->sequence_number},
		{left->end_cycles, right->end_cycles},
		{left->size, right->size},
	};

	for (size_t index = 0; index < G_N_ELEMENTS(keys); index++) {
		if (keys[index][0] != keys[index][1]) {
			return keys[index][0] < keys[index][1] ? -1 : 1;
		}
	}
	return 0;
}

/* Snapshots that overlap, and copies of a trace, hold the same packets again. */
static void order_packets(void *data, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *unused)
{
	cp_ctf_stream *stream = data;
	cp_ctf_packet *packets = (cp_ctf_packet *)stream->packets->data;
	size_t count = 1;

	g_array_sort(stream->packets, compare_packets);
	for (size_t index = 1; index < stream->packets->len; index++) {
		if (compare_packets(&packets[count - 1], &packets[index]) != 0 ||
		    packets[count - 1].path == packets[index].path) {
			packets[count++] = packets[index];
		}
	}
	g_array_set_size(stream->packets, count);
	stream->name = packets[0].path;
}

static int compare_streams(const void *left, const void *right)
{
	return strcmp((*(const cp_ctf_stream *const *)left)->name,
		      (*(const cp_ctf_stream *const *)right)->name);
}

static gboolean add_folders(cp_ctf_index *index, const GPtrArray *folders, GError **error)
{
	g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) joined = g_hash_table_new(NULL, NULL);
	g_autoptr(GByteArray) buffer = g_byte_array_new();
	g_autofree uint64_t *registers = g_new0(uint64_t, index->metadata->register_count + 1);
	ctf_indexer indexer = {index, keys, joined, buffer, cp_batch_new(), .registers = registers};
	gboolean is_read = TRUE;

	for (size_t place = 0; is_read && place < folders->len; place++) {
		is_read = add_folder(&indexer, folders->pdata[place], error);
	}
	cp_batch_free(indexer.batch);
	g_hash_table_foreach(joined, order_packets, NULL);
	g_ptr_array_sort(index->streams, compare_streams);
	return is_read;
}

static size_t count_classes(const cp_ctf_metadata *metadata)
{
	return metadata->stream_classes->len + metadata->events->len;
}

/* Metadata only grows, so that of one chunk describes them all. */
static gboolean read_metadata(cp_ctf_index *index, const GPtrArray *folders, GError **error)
{
	for (size_t place = 0; place < folders->len; place++) {
		g_autoptr(cp_ctf_metadata) metadata =
			cp_ctf_metadata_read(folders->pdata[place], error);

		if (!metadata) {
			return FALSE;
		}
		if (!index->metadata || count_classes(metadata) > count_classes(index->metadata)) {
			cp_ctf_metadata_free(index->metadata);
			index->metadata = g_steal_pointer(&metadata);
		}
	}
	return index->metadata != NULL;
}

static void free_stream(void *data)
{
	g_array_unref(((cp_ctf_stream *)data)->packets);
	g_free(data);
}

static void clear_cut(void *data)
{
	g_free(((cp_ctf_cut *)data)->path);
}

cp_ctf_index *cp_ctf_index_new(const GPtrArray *folders, GError **error)
{
	g_autoptr(cp_ctf_index) index = g_new0(cp_ctf_index, 1);
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	index->streams = g_ptr_array_new_with_free_func(free_stream);
	index->cuts = g_array_new(FALSE, FALSE, sizeof(cp_ctf_cut));
	g_array_set_clear_func(index->cuts, clear_cut);
	g_ptr_array_extend(sorted, (GPtrArray *)folders, NULL, NULL);
	g_ptr_array_sort(sorted, compare_texts);
	return read_metadata(index, sorted, error) && add_folders(index, sorted, error)
		       ? g_steal_pointer(&index)
		       : NULL;
}

void cp_ctf_index_free(cp_ctf_index *index)
{
	if (index) {
		g_ptr_array_unref(index->streams);
		g_array_unref(index->cuts);
		cp_ctf_metadata_free(index->metadata);
		g_free(index);
	}
}

int64_t cp_ctf_index_end_ns(const cp_ctf_index *index)
{
	int64_t end_ns = INT64_MIN;

	for (size_t place = 0; place < index->streams->len; place++) {
		const cp_ctf_stream *stream = index->streams->pdata[place];
		const cp_ctf_packet *last =
			&g_array_index(stream->packets, cp_ctf_packet, stream->packets->len - 1);

		/* A tracer that crashed leaves an end of 0. */
		if (last->fault || !(last->roles & CP_CTF_BIT(CP_CTF_END_TIME)) ||
		    last->end_cycles < last->begin_cycles ||
		    last->end_cycles > stream->class->clock->max_cycles) {
			return INT64_MAX;
		}
		end_ns = MAX(end_ns, cp_ctf_time_ns(stream->class->clock, last->end_cycles));
	}
	return end_ns;
}
