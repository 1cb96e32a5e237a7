/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/requests/capacity.h"
#include "report/document.h"

void cp_draw_against_load(cp_document *document, const cp_traced_load *load,
			  const cp_capacity *capacity);
/* The bottleneck may be NULL. */
void cp_draw_tasks(cp_document *document, const cp_lqn *network, const cp_resource *bottleneck);
