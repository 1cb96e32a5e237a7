/* SPDX-License-Identifier: MIT */
#include "source/formats.h"

gboolean cp_tracing_read_preamble(cp_bytes *bytes, cp_tracing_preamble *preamble)
{
	const cp_bytes magic = cp_bytes_take(bytes, strlen(CP_TRACING_MAGIC));

	if (magic.is_overrun || memcmp(magic.data, CP_TRACING_MAGIC, magic.size) != 0) {
		return FALSE;
	}
	preamble->version = g_ascii_strtoull(cp_bytes_read_string(bytes), NULL, 10);
	bytes->is_big_endian = cp_bytes_read(bytes, 1) != 0;
	preamble->long_size = cp_bytes_read(bytes, 1);
	cp_bytes_read(bytes, 4);
	return !bytes->is_overrun;
}

static void read_system(cp_bytes *bytes, const char *system, cp_format_visitor visit, void *data)
{
	for (uint64_t left = cp_bytes_read(bytes, 4); left > 0 && !bytes->is_overrun; left--) {
		const cp_bytes text = cp_bytes_take_counted(bytes, 8);

		if (visit && text.size > 0) {
			visit(system, text, data);
		}
	}
}

void cp_tracing_read_formats(cp_bytes *bytes, cp_format_visitor visit, void *data)
{
	/* "header_page" and "header_event" describe ftrace's ring buffer. */
	for (int header = 0; header < 2; header++) {
		cp_bytes_read_string(bytes);
		cp_bytes_take_counted(bytes, 8);
	}
	read_system(bytes, "ftrace", visit, data);
	for (uint64_t left = cp_bytes_read(bytes, 4); left > 0 && !bytes->is_overrun; left--) {
		const char *system = cp_bytes_read_string(bytes);

		read_system(bytes, system, visit, data);
	}
}
