/* SPDX-License-Identifier: MIT */

/* Writes the help of each sink as C, so that the plugin has it without the engine. */
#include <stdio.h>
#include <stdlib.h>

#include "jobs/job.h"

int main(void)
{
	for (const cp_job *const *job = cp_jobs(); *job; job++) {
		g_autofree char *help = cp_help_for_sink(&(*job)->synopsis);
		g_autofree char *quoted_help = g_strescape(help, NULL);
		g_autofree char *quoted_summary = g_strescape((*job)->synopsis.summary, NULL);
		const char *name = (*job)->synopsis.name;

		printf("const char cp_%s_description[] = \"%s\";\n", name, quoted_summary);
		printf("const char cp_%s_help[] = \"%s\";\n", name, quoted_help);
	}
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
