/* SPDX-License-Identifier: MIT */
#include "source/perf/unpack.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#include "base/error.h"

/* Samples with copies of the stack pack best, at about 100 to 1. */
#define MAX_RATIO 2000
#define BLOCK_SIZE (1 << 17)

struct cp_perf_unpacker {
	char *name;
	ZSTD_DStream *stream;
	FILE *output;
	/* Why `output` could not be written, or 0. */
	int output_errno;
	uint64_t packed_size;
	uint64_t unpacked_size;
	uint8_t block[BLOCK_SIZE];
};

static void fail_to_store(const char *name, const char *cause, GError **error)
{
	cp_fail_input(error, "Cannot unpack %s into %s: %s. Set TMPDIR to a folder with room.",
		      name, g_get_tmp_dir(), cause);
}

cp_perf_unpacker *cp_perf_unpacker_new(const char *name, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autofree char *path = NULL;
	const int file = g_file_open_tmp("causalperf-XXXXXX", &path, &cause);
	cp_perf_unpacker *unpacker;

	if (file < 0) {
		fail_to_store(name, cause->message, error);
		return NULL;
	}
	unlink(path);
	unpacker = g_new0(cp_perf_unpacker, 1);
	unpacker->name = g_strdup(name);
	unpacker->stream = ZSTD_createDStream();
	unpacker->output = fdopen(file, "w+b");
	g_assert(unpacker->stream && unpacker->output);
	return unpacker;
}

void cp_perf_unpacker_free(cp_perf_unpacker *unpacker)
{
	if (unpacker) {
		fclose(unpacker->output);
		ZSTD_freeDStream(unpacker->stream);
		g_free(unpacker->name);
		g_free(unpacker);
	}
}

gboolean cp_perf_unpacker_add(cp_perf_unpacker *unpacker, const cp_perf_record *record)
{
	cp_bytes body = record->body;
	/* The second form is padded, and so states its length. */
	const cp_bytes packed =
		record->type == CP_PERF_RECORD_COMPRESSED2 ? cp_bytes_take_counted(&body, 8) : body;
	ZSTD_inBuffer input = {packed.data, packed.size, 0};
	ZSTD_outBuffer output;

	unpacker->packed_size += packed.size;
	do {
		output = (ZSTD_outBuffer){unpacker->block, BLOCK_SIZE, 0};
		if (ZSTD_isError(ZSTD_decompressStream(unpacker->stream, &output, &input))) {
			return FALSE;
		}
		unpacker->unpacked_size += output.pos;
		if (unpacker->unpacked_size > MAX_RATIO * unpacker->packed_size + BLOCK_SIZE) {
			return FALSE;
		}
		if (fwrite(unpacker->block, 1, output.pos, unpacker->output) != output.pos) {
			unpacker->output_errno = errno;
			return FALSE;
		}
	} while (input.pos < input.size || output.pos == output.size);
	return !body.is_overrun;
}

GMappedFile *cp_perf_unpacker_finish(cp_perf_unpacker *unpacker, GError **error)
{
	g_autoptr(GError) cause = NULL;
	GMappedFile *file;

	if (unpacker->output_errno || fflush(unpacker->output) != 0) {
		fail_to_store(unpacker->name,
			      g_strerror(unpacker->output_errno ? unpacker->output_errno : errno),
			      error);
		return NULL;
	}
	file = g_mapped_file_new_from_fd(fileno(unpacker->output), FALSE, &cause);
	if (!file) {
		fail_to_store(unpacker->name, cause->message, error);
	}
	return file;
}
