/* SPDX-License-Identifier: MIT */
#include "report/commands.h"

#include "report/each.h"

GArray *cp_changed_commands(const cp_origin *origin, const cp_config *changes,
			    const cp_config *whole)
{
	g_autoptr(cp_config) nothing = cp_config_new();
	GArray *lines = cp_command_lines_new();

	CP_EACH (cp_command_line, line, origin->commands) {
		g_autofree char *bare = origin->expand(line->text, nothing);
		g_autofree char *changed = origin->expand(line->text, changes);

		if (!g_str_equal(bare, changed)) {
			const cp_command_line adopted = {line->label,
							 origin->expand(line->text, whole)};

			g_array_append_val(lines, adopted);
		}
	}
	return lines;
}
