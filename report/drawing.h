/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "report/document.h"
#include "sink/origin.h"

/* The ways to draw a document, a file each. All append to `text`. */

/* To be written to `descriptor`, whose width and colours it takes; a file is -1. */
void cp_draw_text(GString *text, const cp_document *document, int descriptor);

/* One page that has no script and loads nothing. `origin` may be NULL. */
void cp_draw_html(GString *text, const cp_document *document, const cp_warnings *warnings,
		  const cp_origin *origin);

/* For a pull request. Text that Markdown or a forge would act on is set as code. */
void cp_draw_markdown(GString *text, const cp_document *document, const cp_warnings *warnings);
