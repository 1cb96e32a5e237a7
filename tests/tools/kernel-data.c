/* SPDX-License-Identifier: MIT */
#include "tests/tools/kernel-data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMMON_FIELDS                                                                              \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"                     \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"                     \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"             \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

static const char print_format[] = "name: print\nID: 5\nformat:\n" COMMON_FIELDS
				   "\tfield:u64 ip;\toffset:8;\tsize:8;\tsigned:0;\n"
				   "\tfield:char buf[];\toffset:16;\tsize:0;\tsigned:1;\n\n"
				   "print fmt: \"%s\", REC->buf\n";

static const char request_format[] =
	"name: request\nID: 700\nformat:\n" COMMON_FIELDS
	"\tfield:u64 bytes;\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:char verb[4];\toffset:16;\tsize:4;\tsigned:1;\n"
	"\tfield:short delta;\toffset:20;\tsize:2;\tsigned:1;\n"
	"\tfield:__u8 peer[sizeof(struct in_addr)];\toffset:24;\tsize:4;\tsigned:0;\n"
	"\tfield:__data_loc char[] path;\toffset:28;\tsize:4;\tsigned:1;\n"
	"\tfield:__rel_loc char[] note;\toffset:32;\tsize:4;\tsigned:1;\n"
	"\tfield:u32 sizes[1];\toffset:48;\tsize:4;\tsigned:0;\n\n"
	"print fmt: \"delta=%d\", REC->delta\n";

writer writer_new(machine from)
{
	return (writer){g_string_new(NULL), from};
}

void writer_clear(writer *out)
{
	g_string_free(out->bytes, TRUE);
}

size_t long_size(const writer *out)
{
	return out->from.has_32_bits ? 4 : 8;
}

void patch(writer *out, size_t offset, size_t size, uint64_t value)
{
	for (size_t index = 0; index < size; index++) {
		const size_t place = out->from.is_big_endian ? size - 1 - index : index;

		out->bytes->str[offset + place] = (char)(value >> (8 * index));
	}
}

void put(writer *out, size_t size, uint64_t value)
{
	g_string_set_size(out->bytes, out->bytes->len + size);
	patch(out, out->bytes->len - size, size, value);
}

void pad(writer *out, size_t alignment)
{
	while (out->bytes->len % alignment != 0) {
		put(out, 1, 0);
	}
}

void put_text(writer *out, const char *text, size_t alignment)
{
	g_string_append(out->bytes, text);
	for (size_t zeros = alignment - strlen(text) % alignment; zeros > 0; zeros--) {
		put(out, 1, 0);
	}
}

void put_counted(writer *out, size_t length_size, const char *text)
{
	put(out, length_size, strlen(text));
	g_string_append(out->bytes, text);
}

void put_all(writer *out, const writer *part)
{
	g_string_append_len(out->bytes, part->bytes->str, part->bytes->len);
}

void put_tracing_data(writer *out, const char *version)
{
	g_autofree char *page =
		g_strdup_printf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				"\tfield: local_t commit;\toffset:8;\tsize:%zu;\tsigned:1;\n"
				"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				"\tfield: char data;\toffset:%zu;\tsize:%zu;\tsigned:1;\n",
				long_size(out), 8 + long_size(out), 4088 - long_size(out));

	g_string_append(out->bytes, "\027\010\104tracing");
	put_text(out, version, 1);
	put(out, 1, out->from.is_big_endian);
	put(out, 1, long_size(out));
	put(out, 4, 4096);
	put_text(out, "header_page", 1);
	put_counted(out, 8, page);
	put_text(out, "header_event", 1);
	put_counted(out, 8, "# compressed entry header\n");
	put(out, 4, 1);
	put_counted(out, 8, print_format);
	put(out, 4, 1);
	put_text(out, "demo", 1);
	put(out, 4, 1);
	put_counted(out, 8, request_format);
	put_counted(out, 4, "");
	put_counted(out, 4, "");
	put_counted(out, 8, "42 server\n");
}

void put_request(writer *out, int number)
{
	put(out, 2, REQUEST_ID);
	put(out, 2, 0);
	put(out, 4, SERVER_TID);
	put(out, 8, 5000000000);
	/* POST fills its array and has no NUL, which perf's own conversion fails on. */
	g_string_append_len(out->bytes, number < 10 ? "POST" : "GET", 4);
	put(out, 2, -number);
	put(out, 2, 0);
	g_string_append_len(out->bytes, "\x0a\0\0\x01", 4);
	put(out, 4, 4 << 16 | 40);
	put(out, 4, 4 << 16 | 8);
	put(out, 4, 0);
	put_text(out, "/a", 4);
	put_text(out, "ok", 4);
	put(out, 4, 70000);
}

void parse_flags(int argc, char **argv, const GOptionEntry *entries, machine *from)
{
	const GOptionEntry shared[] = {
		{.long_name = "big-endian", .arg_data = &from->is_big_endian},
		{.long_name = "32-bit", .arg_data = &from->has_32_bits},
		{0},
	};
	g_autoptr(GOptionContext) context = g_option_context_new(">FILE");
	g_autoptr(GError) error = NULL;

	g_option_context_add_main_entries(context, shared, NULL);
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error)) {
		g_printerr("%s\n", error->message);
		exit(EXIT_FAILURE);
	}
}

int finish(const writer *out)
{
	return fwrite(out->bytes->str, out->bytes->len, 1, stdout) == 1 && fflush(stdout) == 0
		       ? EXIT_SUCCESS
		       : EXIT_FAILURE;
}
