/* SPDX-License-Identifier: MIT */
#include "report/dot.h"

#include <glib/gstdio.h>
#include <unistd.h>

#include "base/error.h"

void cp_dot_append_label(GString *dot, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	for (const char *letter = valid; *letter; letter++) {
		if (*letter == '&') {
			g_string_append(dot, "&amp;");
		} else if (*letter == '"' || *letter == '\\') {
			g_string_append_printf(dot, "\\%c", *letter);
		} else {
			g_string_append_c(dot, g_ascii_iscntrl(*letter) ? ' ' : *letter);
		}
	}
}

gboolean cp_dot_append_svg(GString *svg, const char *dot, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_autofree char *path = NULL;
	g_autofree char *picture = NULL;
	const int descriptor = g_file_open_tmp("causalperf-XXXXXX.dot", &path, &cause);
	int status = 0;

	if (descriptor >= 0) {
		close(descriptor);
		if (g_file_set_contents(path, dot, -1, &cause) &&
		    g_spawn_sync(NULL, (char *[]){"dot", "-Tsvg", path, NULL}, NULL,
				 G_SPAWN_SEARCH_PATH, NULL, NULL, &picture, NULL, &status,
				 &cause)) {
			g_string_append(svg, picture);
		}
		g_unlink(path);
	}
	if (cause || status != 0) {
		return cp_fail_input(error,
				     "Cannot draw the graph with Graphviz: %s. Install it (Debian: "
				     "graphviz), or use --format dot.",
				     cause ? cause->message : "dot failed");
	}
	return TRUE;
}
