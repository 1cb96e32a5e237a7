/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/markers.h"

#include <dlfcn.h>

#include "analysis/core/error.h"

#define LIBRARY "libcausalperf-mark.so.1"

/* The build tree's library for the build tree's program, and else the installed one. */
static char *find_library(void)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(program ? program : "/");
	g_autofree char *libdir = g_path_get_dirname(CP_PKGLIBDIR);
	const char *const places[][2] = {{folder, ".libs"}, {libdir, "."}, {folder, "../lib"}};

	for (size_t index = 0; index < G_N_ELEMENTS(places); index++) {
		g_autofree char *path =
			g_build_filename(places[index][0], places[index][1], LIBRARY, NULL);

		if (g_file_test(path, G_FILE_TEST_EXISTS)) {
			return g_steal_pointer(&path);
		}
	}
	return g_strdup(LIBRARY);
}

gboolean cp_markers_load(cp_markers *markers, GError **error)
{
	g_autofree char *path = find_library();
	void *library = dlopen(path, RTLD_NOW | RTLD_NODELETE);

	if (!library) {
		return cp_fail_input(
			error, "Cannot load the marker library: %s. Install causalperf again.",
			dlerror());
	}
	*markers = (cp_markers){
		.begin = dlsym(library, "causalperf_begin_with_id"),
		.metric = dlsym(library, "causalperf_metric"),
		.counter = dlsym(library, "causalperf_counter"),
		.end = dlsym(library, "causalperf_end"),
		.describe = dlsym(library, "causalperf_describe"),
		.is_recording = dlsym(library, "causalperf_is_recording"),
	};
	return TRUE;
}
