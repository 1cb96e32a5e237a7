/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/relate/relations.h"
#include "report/output.h"

/* What the reports of function traces and of samples share. */

#define CP_CANDIDATES_HEADING "the best candidates, which may be noise"

typedef struct {
	/* It goes into JSON too, so its names stand between backticks in plain text. */
	char *sentence;
	cp_location location;
	/* Names, the nearest first. */
	GPtrArray *callers;
	/* What other callers there are, in words; or NULL. */
	char *other_callers;
} cp_relate_finding;

void cp_relate_finding_clear(cp_relate_finding *finding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_relate_finding, cp_relate_finding_clear)
/* An array that clears its findings. */
GArray *cp_relate_findings_new(void);
/* The names of a node and of those above it. */
GPtrArray *cp_relate_callers(const cp_call_tree *tree, guint32 node);
/* "rows.c:35", or NULL. */
char *cp_relate_describe_place(const cp_relate_finding *finding);

/* Sets `file`, `line`, `callers` and `text`. */
void cp_relate_finding_to_json(json_t *object, const cp_relate_finding *finding);

typedef struct {
	const char *source;
	/* NULL for time. */
	const char *symptom;
	/* Per side: its windows, and the symptom in each. */
	const size_t *counts;
	const double *amounts;
	double pace;
	const cp_call_tree *tree;
	const GArray *differences;
} cp_relate_summary;

/* A result with all but its lists of findings. */
json_t *cp_relate_json_new(const cp_relate_summary *summary, const cp_warnings *warnings);

/* A page begins with the first cause. */
void cp_relate_write_answer(cp_document *document, const GArray *causes);
void cp_relate_write_totals(cp_document *document, const char *what, cp_unit unit,
			    const size_t counts[CP_SIDE_COUNT],
			    const double amounts[CP_SIDE_COUNT]);
void cp_relate_write_findings(cp_document *document, const GArray *findings, size_t limit,
			      const char *heading);
