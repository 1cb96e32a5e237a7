/* SPDX-License-Identifier: MIT */
#include "cli/filter-check.h"

#include "base/error.h"
#include "lttng-sessions/template.h"
#include "sink/calls/binary.h"

static gboolean refuse(const char *path, const cp_binary *binary, GError **error)
{
	return cp_fail_input(
		error,
		"The profile picks functions by address, and was made for another build than %s "
		"(build ID %.12s), where it traces the wrong ones. Run `prune` on this build, or "
		"give it --compiler-flags, which fit every build.",
		path, cp_binary_build_id(binary));
}

gboolean cp_check_filtered_builds(const cp_profile *profile, const char *const *program,
				  const cp_config *config, GError **error)
{
	GHashTable *path_of_id = cp_profile_filtered_builds(profile);
	g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) words = cp_template_expand_words(program, config);
	GHashTableIter iterator;
	void *id;
	void *old_path;

	for (size_t index = 0; g_hash_table_size(path_of_id) > 0 && words[index]; index++) {
		g_autofree char *found = index == 0 ? g_find_program_in_path(words[0]) : NULL;
		g_autoptr(cp_binary) binary = cp_binary_open(found ? found : words[index]);

		if (binary && g_hash_table_contains(path_of_id, cp_binary_build_id(binary))) {
			g_hash_table_add(named, g_strdup(cp_binary_build_id(binary)));
		} else if (binary && cp_binary_is_instrumented(binary)) {
			return refuse(words[index], binary, error);
		}
	}
	/* A library, or a program that a script starts, is most likely where it was. */
	g_hash_table_iter_init(&iterator, path_of_id);
	while (g_hash_table_iter_next(&iterator, &id, &old_path)) {
		g_autoptr(cp_binary) binary =
			g_hash_table_contains(named, id) ? NULL : cp_binary_open(old_path);

		if (binary && !g_str_equal(cp_binary_build_id(binary), id)) {
			return refuse(old_path, binary, error);
		}
	}
	return TRUE;
}
