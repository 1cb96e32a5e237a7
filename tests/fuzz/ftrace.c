/* SPDX-License-Identifier: MIT */
/* Any bytes give the facts of a trace.dat or an error. The rest of the file is libtracecmd's. */
#include "source/ftrace/header.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	cp_file_facts facts = {0};
	const gboolean is_read = cp_ftrace_read_header(
		"trace.dat", (cp_bytes){.data = data, .size = size}, &facts, &error);

	g_assert_true(is_read == !error);
	cp_file_facts_clear(&facts);
	return 0;
}
