/* SPDX-License-Identifier: MIT */
/* Any text, taken for CTF 2, gives metadata or an error. */
#include "source/ctf/parsers.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
	g_autoptr(cp_ctf_metadata) metadata = cp_ctf_metadata_new();
	const gboolean is_read = cp_fragments_parse(metadata, text->str, text->len, &error) &&
				 cp_ctf_resolve(metadata, &error);

	g_assert_true(is_read == !error);
	g_free(cp_fragments_identity(text->str, text->len));
	return 0;
}
