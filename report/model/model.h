/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/requests/capacity.h"
#include "base/json.h"
#include "report/document.h"

/* The ways to write a queueing model. */

void cp_model_describe(cp_document *document, const cp_extraction *extraction,
		       const cp_capacity *capacity);
json_t *cp_model_to_json(const cp_extraction *extraction, const cp_capacity *capacity,
			 const cp_warnings *warnings);
void cp_model_append_dot(GString *dot, const cp_lqn *network);

/* The two input formats of the LQNS tools, in milliseconds. Both warn of what they cannot hold. */
void cp_model_append_lqn(GString *text, const cp_lqn *network, cp_warnings *warnings);
void cp_model_append_lqnx(GString *xml, const cp_lqn *network, cp_warnings *warnings);

void cp_draw_against_load(cp_document *document, const cp_traced_load *load,
			  const cp_capacity *capacity);
/* The bottleneck may be NULL. */
void cp_draw_tasks(cp_document *document, const cp_lqn *network, const cp_resource *bottleneck);
