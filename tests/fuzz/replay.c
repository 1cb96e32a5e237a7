/* SPDX-License-Identifier: MIT */
/* Makes a fuzz target a test: it runs each input kept in the corpus of the program's name. */
#include <glib.h>
#include <string.h>

#include "tests/fuzz/target.h"

static void replay(const void *path)
{
	g_autofree char *bytes = NULL;
	size_t size;

	g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	g_assert_cmpint(LLVMFuzzerTestOneInput((const uint8_t *)bytes, size), ==, 0);
}

int main(int argc, char **argv)
{
	const char *target;
	g_autofree char *corpus = NULL;
	g_autoptr(GDir) folder = NULL;
	const char *name;

	g_test_init(&argc, &argv, NULL);
	target = strrchr(argv[0], '/') ? strrchr(argv[0], '/') + 1 : argv[0];
	corpus = g_test_build_filename(G_TEST_DIST, "tests", "fuzz", "corpus", target, NULL);
	folder = g_dir_open(corpus, 0, NULL);
	g_assert_nonnull(folder);
	while ((name = g_dir_read_name(folder))) {
		g_autofree char *test = g_strdup_printf("/fuzz/%s/%s", target, name);

		g_test_add_data_func_full(test, g_build_filename(corpus, name, NULL), replay,
					  g_free);
	}
	return g_test_run();
}
