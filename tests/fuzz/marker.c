/* SPDX-License-Identifier: MIT */
/* Any text gives a marker or an error, and a marker's pairs survive being written out. */
#include "base/marker.h"
#include "tests/fuzz/target.h"

static void check_writing(const cp_config *pairs)
{
	g_autofree char *text = cp_config_to_text(pairs);
	g_autoptr(GError) error = NULL;
	g_autoptr(cp_config) again = cp_config_parse(text, &error);

	g_assert_no_error(error);
	g_assert_cmpuint(cp_config_count(again), ==, cp_config_count(pairs));
	for (size_t index = 0; index < cp_config_count(pairs); index++) {
		g_assert_cmpstr(cp_config_name(again, index), ==, cp_config_name(pairs, index));
		g_assert_cmpstr(cp_config_value(again, index), ==, cp_config_value(pairs, index));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(GError) error = NULL;
	g_auto(cp_marker) marker = {0};

	if (!cp_text_is_marker(text)) {
		return 0;
	}
	if (cp_marker_parse(&marker, text, &error)) {
		check_writing(marker.pairs);
	} else {
		g_assert_nonnull(error);
	}
	return 0;
}
