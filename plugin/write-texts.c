/* SPDX-License-Identifier: MIT */

/* Writes the help of each sink as C, so that the plugin has it without the engine. */
#include <stdio.h>
#include <stdlib.h>

#include "jobs/job.h"

static void write_texts(const char *name, const char *description, const char *help)
{
	g_autofree char *quoted_description = g_strescape(description, NULL);
	g_autofree char *quoted_help = g_strescape(help, NULL);

	printf("const char cp_%s_description[] = \"%s\";\n", name, quoted_description);
	printf("const char cp_%s_help[] = \"%s\";\n", name, quoted_help);
}

int main(void)
{
	for (const cp_job *const *job = cp_jobs(); *job; job++) {
		g_autofree char *help = cp_help_for_sink(&(*job)->synopsis);

		write_texts((*job)->synopsis.name, (*job)->synopsis.summary, help);
	}
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
