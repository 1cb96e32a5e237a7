/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/causal/graph/learn.h"

/* A study as the learners see it: a node for each column that varies and is not a copy. */
typedef struct {
	/* The nodes and the omissions, without edges. */
	cp_graph *nodes;
	size_t row_count;
	/* The first column of each node, then the number of columns. */
	size_t *first;
	/* One centred column after another, with no missing cell. */
	double *values;
} cp_variables;

/* Screening spares the columns in `spared`. */
cp_variables *cp_variables_new(const cp_study *study, const cp_learning *learning,
			       GHashTable *spared, cp_warnings *warnings);
void cp_variables_free(cp_variables *variables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_variables, cp_variables_free)
