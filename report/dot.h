/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>

/* Appends text for the inside of a quoted label, where Graphviz would read escapes and entities. */
void cp_dot_append_label(GString *dot, const char *text);

/* Runs Graphviz's `dot` on a whole graph. */
gboolean cp_dot_append_svg(GString *svg, const char *dot, GError **error);
