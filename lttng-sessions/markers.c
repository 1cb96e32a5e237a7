/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/markers.h"

#include <dlfcn.h>

#include "base/error.h"
#include "lttng-sessions/files.h"

#define LIBRARY "libcausalperf-mark.so.1"

gboolean cp_markers_load(cp_markers *markers, GError **error)
{
	g_autofree char *libdir = g_path_get_dirname(CP_PKGLIBDIR);
	g_autofree char *installed = g_build_filename(libdir, LIBRARY, NULL);
	g_autofree char *path = cp_find_own_file(".libs/" LIBRARY, installed);
	void *library = dlopen(g_file_test(path, G_FILE_TEST_EXISTS) ? path : LIBRARY,
			       RTLD_NOW | RTLD_NODELETE);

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
