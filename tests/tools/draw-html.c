/* SPDX-License-Identifier: MIT */

/* draw-html <DOCUMENT.json >PAGE.html */
#include <stdio.h>
#include <stdlib.h>

#include "report/html/html.h"

int main(void)
{
	json_error_t error;
	g_autoptr(json_t) document = json_loadf(stdin, 0, &error);
	g_autoptr(GString) page = g_string_new(NULL);

	if (!document) {
		fprintf(stderr, "draw-html: line %d: %s\n", error.line, error.text);
		return EXIT_FAILURE;
	}
	cp_html_append(page, document);
	return fputs(page->str, stdout) == EOF ? EXIT_FAILURE : EXIT_SUCCESS;
}
