/* SPDX-License-Identifier: MIT */
#include "sink/calls/binaries.h"

#include <string.h>

struct cp_binaries {
	GStrv paths;
	cp_warnings *warnings;
	/* From a build ID to a file among the paths; NULL until it is needed. */
	GHashTable *offered;
};

cp_binaries *cp_binaries_new(const char *const *paths, cp_warnings *warnings)
{
	cp_binaries *binaries = g_new0(cp_binaries, 1);

	binaries->paths = g_strdupv((char **)paths);
	binaries->warnings = warnings;
	return binaries;
}

void cp_binaries_free(cp_binaries *binaries)
{
	if (binaries) {
		g_strfreev(binaries->paths);
		g_clear_pointer(&binaries->offered, g_hash_table_unref);
		g_free(binaries);
	}
}

static void offer_file(cp_binaries *binaries, const char *path)
{
	g_autoptr(cp_binary) binary = cp_binary_open(path);
	const char *build_id = binary ? cp_binary_build_id(binary) : "";

	if (*build_id && !g_hash_table_contains(binaries->offered, build_id)) {
		g_hash_table_insert(binaries->offered, g_strdup(build_id), g_strdup(path));
	}
}

static void offer_path(cp_binaries *binaries, const char *path)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	const char *name;

	if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
		cp_warn(binaries->warnings, "no-symbols", "--symbols: \"%s\" does not exist.",
			path);
	}
	offer_file(binaries, path);
	while (folder && (name = g_dir_read_name(folder))) {
		g_autofree char *file = g_build_filename(path, name, NULL);

		offer_file(binaries, file);
	}
}

const char *cp_binaries_offered_path(cp_binaries *binaries, const char *build_id)
{
	if (!binaries->offered) {
		binaries->offered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
		for (char **path = binaries->paths; path && *path; path++) {
			offer_path(binaries, *path);
		}
	}
	return g_hash_table_lookup(binaries->offered, build_id);
}

char *cp_perf_cache_path(const char *build_id, const char *kind)
{
	return g_strdup_printf("%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir(), build_id,
			       build_id + MIN(strlen(build_id), 2), kind);
}

/* perf before 5.10 pads a short ID with zeros, and none keeps more than 20 bytes. */
static gboolean is_build(const cp_binary *binary, const char *wanted)
{
	const char *own = cp_binary_build_id(binary);
	const size_t length = MIN(strlen(own), strlen(wanted));

	return !*wanted || (*own && strncmp(own, wanted, length) == 0 &&
			    wanted[length + strspn(wanted + length, "0")] == '\0');
}

cp_binary *cp_binaries_open(cp_binaries *binaries, const char *path, const char *build_id)
{
	g_autofree char *cached =
		cp_perf_cache_path(build_id, g_str_equal(path, "[vdso]") ? "vdso" : "elf");
	const char *const candidates[] = {cp_binaries_offered_path(binaries, build_id), path,
					  *build_id ? cached : NULL};

	for (size_t index = 0; index < G_N_ELEMENTS(candidates); index++) {
		g_autoptr(cp_binary) binary =
			candidates[index] ? cp_binary_open(candidates[index]) : NULL;

		/* Another build's symbols would give every function a wrong name. */
		if (binary && is_build(binary, build_id)) {
			return g_steal_pointer(&binary);
		}
	}
	return NULL;
}
