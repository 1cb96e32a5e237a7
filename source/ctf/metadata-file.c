/* SPDX-License-Identifier: MIT */
#include "source/ctf/metadata-file.h"

#include <sys/stat.h>

#include "source/bytes.h"
#include "source/ctf/parsers.h"

/* The header of a packet of metadata: CTF 1.8, section 7.1. CTF 2 adds its own size at the end. */
#define PACKET_MAGIC 0x75D11D57
#define CONTENT_SIZE_OFFSET 24
#define PACKET_SIZE_OFFSET 28
#define SCHEMES_OFFSET 32
#define MAJOR_OFFSET 35
#define HEADER_BYTES 37
#define HEADER_SIZE_OFFSET 40
#define LONG_HEADER_BYTES 44
/* A kernel with all its events has under one megabyte. */
#define MAX_FILE_BYTES (256 << 20)

static gboolean fail_cut(GError **error)
{
	g_set_error_literal(error, CP_CTF_ERROR, CP_CTF_ERROR_CUT, "");
	return FALSE;
}

/* Babeltrace 2.0 never returns from a packet that is cut short. */
static gboolean take_packet(cp_bytes *rest, GString *text, GError **error)
{
	const size_t content = cp_bytes_peek(rest, CONTENT_SIZE_OFFSET, 4) / 8;
	const size_t total = cp_bytes_peek(rest, PACKET_SIZE_OFFSET, 4) / 8;
	const gboolean is_long =
		cp_bytes_peek(rest, MAJOR_OFFSET, 1) == 2 &&
		cp_bytes_peek(rest, HEADER_SIZE_OFFSET, 4) / 8 == LONG_HEADER_BYTES;
	const size_t header = is_long ? LONG_HEADER_BYTES : HEADER_BYTES;

	if (rest->size < header || content > rest->size) {
		return fail_cut(error);
	}
	if (cp_bytes_peek(rest, 0, 4) != PACKET_MAGIC || content < header || total < content) {
		return cp_ctf_refuse(error, "a packet of its metadata is damaged");
	}
	if (cp_bytes_peek(rest, SCHEMES_OFFSET, 2) || cp_bytes_peek(rest, SCHEMES_OFFSET + 2, 1)) {
		return cp_ctf_refuse(error, "its metadata is compressed, encrypted or checksummed");
	}
	g_string_append_len(text, (const char *)rest->data + header, (gssize)(content - header));
	cp_bytes_take(rest, total);
	return TRUE;
}

static GString *unpack(const void *data, size_t size, GError **error)
{
	cp_bytes rest = {.data = data, .size = size};
	g_autoptr(GString) text = g_string_sized_new(size);

	rest.is_big_endian = cp_bytes_peek(&rest, 0, 4) != PACKET_MAGIC;
	if (cp_bytes_peek(&rest, 0, 4) != PACKET_MAGIC) {
		return g_string_append_len(g_steal_pointer(&text), data, (gssize)size);
	}
	while (rest.size > 0) {
		if (!take_packet(&rest, text, error)) {
			return NULL;
		}
	}
	return g_steal_pointer(&text);
}

cp_ctf_metadata *cp_ctf_metadata_parse(const char *folder, const void *bytes, size_t size,
				       GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autoptr(GString) text = unpack(bytes, size, &cause);
	g_autoptr(cp_ctf_metadata) metadata = cp_ctf_metadata_new();

	if (text &&
	    (*text->str == CP_CTF_SEPARATOR ? cp_fragments_parse : cp_tsdl_parse)(
		    metadata, text->str, text->len, &cause) &&
	    cp_ctf_resolve(metadata, &cause)) {
		return g_steal_pointer(&metadata);
	}
	if (size == 0 || cause->code == CP_CTF_ERROR_CUT) {
		g_set_error(error, CP_CTF_ERROR, CP_CTF_ERROR_CUT,
			    "%s/metadata is cut short. Copy or record it again.", folder);
	} else {
		g_propagate_error(error, g_steal_pointer(&cause));
	}
	return NULL;
}

static char *read_file(const char *folder, size_t *size, GError **error)
{
	g_autofree char *path = g_build_filename(folder, "metadata", NULL);
	g_autoptr(GError) cause = NULL;
	char *bytes = NULL;
	struct stat status;

	if (stat(path, &status) == 0 && status.st_size > MAX_FILE_BYTES) {
		cp_ctf_refuse(error, "its metadata is larger than %d MiB", MAX_FILE_BYTES >> 20);
	} else if (!g_file_get_contents(path, &bytes, size, &cause)) {
		cp_ctf_refuse(error, "its metadata cannot be read (%s)", cause->message);
	}
	return bytes;
}

cp_ctf_metadata *cp_ctf_metadata_read(const char *folder, GError **error)
{
	size_t size = 0;
	g_autofree char *bytes = read_file(folder, &size, error);

	return bytes ? cp_ctf_metadata_parse(folder, bytes, size, error) : NULL;
}

char *cp_ctf_identity(const char *folder)
{
	size_t size = 0;
	g_autofree char *bytes = read_file(folder, &size, NULL);
	g_autoptr(GString) text = bytes ? unpack(bytes, size, NULL) : NULL;

	if (!text) {
		return NULL;
	}
	return *text->str == CP_CTF_SEPARATOR ? cp_fragments_identity(text->str, text->len)
					      : cp_tsdl_identity(text->str, text->len);
}
