/* SPDX-License-Identifier: MIT */
/* Any bytes, plain or in packets, give metadata or an error. */
#include "source/ctf/metadata-file.h"
#include "source/ctf/parsers.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
	g_autoptr(cp_ctf_metadata) metadata = cp_ctf_metadata_parse("trace", data, size, &error);

	g_assert_true(!metadata != !error);
	g_free(cp_tsdl_identity(text->str, text->len));
	return 0;
}
