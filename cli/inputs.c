/* SPDX-License-Identifier: MIT */
#include "cli/inputs.h"

#include "analysis/core/error.h"
#include "analysis/table/read.h"

cp_recording *cp_inputs_read(const char *const *paths, G_GNUC_UNUSED const cp_settings *settings,
			     G_GNUC_UNUSED const cp_job *job, GError **error)
{
	g_autoptr(cp_table) merged = cp_table_new();
	g_autoptr(cp_warnings) warnings = cp_warnings_new();

	if (!*paths) {
		cp_fail_usage(error, "Name at least one trace or table.");
		return NULL;
	}
	for (; *paths; paths++) {
		g_autoptr(cp_table) table = cp_table_read(*paths, warnings, error);

		if (!table) {
			return NULL;
		}
		cp_table_append(merged, table);
	}
	return cp_recording_new(g_steal_pointer(&merged), g_steal_pointer(&warnings));
}
