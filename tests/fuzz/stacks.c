/* SPDX-License-Identifier: MIT */
/* Any bytes, read as a perf.data, give an error or call chains that fold into a readable file. */
#include <sys/mman.h>
#include <unistd.h>

#include "sink/samples/resolver.h"
#include "tests/fuzz/target.h"

static void fold(cp_stack_reader *reader)
{
	g_autoptr(cp_folded) folded = cp_stack_reader_new_folded(reader);
	g_autoptr(cp_folded) again = NULL;
	g_autoptr(GString) text = NULL;
	g_autoptr(GError) error = NULL;

	while (cp_stack_reader_next(reader, NULL)) {
		cp_stack_reader_add(reader, folded);
	}
	if (g_hash_table_size(folded->stacks) == 0) {
		return;
	}
	cp_stack_reader_count_flaws(reader, folded->flaws);
	text = cp_folded_format(folded);
	again = cp_folded_parse("output", text->str, text->len, &error);
	g_assert_no_error(error);
	g_assert_cmpuint(g_hash_table_size(again->stacks), <=, g_hash_table_size(folded->stacks));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int file = memfd_create("perf.data", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
	g_autoptr(cp_resolver) resolver = cp_resolver_new(NULL);
	g_autoptr(cp_stack_reader) reader = NULL;
	g_autoptr(GError) error = NULL;

	g_assert_cmpint(write(file, data, size), ==, size);
	cp_perf_content_of(path);
	reader = cp_stack_reader_open(resolver, path, &error);
	g_assert_true(!reader != !error);
	if (reader) {
		fold(reader);
	}
	close(file);
	return 0;
}
