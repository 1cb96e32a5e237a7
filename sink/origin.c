/* SPDX-License-Identifier: MIT */
#include "sink/origin.h"

static void clear_command_line(void *data)
{
	g_free(((cp_command_line *)data)->text);
}

GArray *cp_command_lines_new(void)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(cp_command_line));

	g_array_set_clear_func(lines, clear_command_line);
	return lines;
}

cp_origin *cp_origin_new(void)
{
	cp_origin *origin = g_new0(cp_origin, 1);

	origin->commands = cp_command_lines_new();
	return origin;
}

void cp_origin_free(cp_origin *origin)
{
	if (origin) {
		g_free(origin->host);
		g_free(origin->date);
		g_free(origin->current);
		g_strfreev(origin->ranges);
		g_array_unref(origin->commands);
		g_free(origin);
	}
}
