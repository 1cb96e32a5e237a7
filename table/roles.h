/* SPDX-License-Identifier: MIT */
#pragma once

#include "table/table.h"

/* What the user says of the columns. Each list is NULL-terminated, or NULL. */
typedef struct {
	const char *const *minimize;
	const char *const *maximize;
	const char *const *options;
	const char *const *fixed;
	/* Options that can be varied alone, however the table has them; by name or header. */
	const char *const *independent;
	/* Options that were recorded over a range, each NAME=RANGE. */
	const char *const *ranges;
	/* The values of the status that mean success; without any, the usual ones. */
	const char *const *success;
	/* Whether a study without any objective will do, as it does for a graph. */
	gboolean objective_is_optional;
} cp_roles;

/* A copy of a table with the roles that the user gave, before any row is dropped. */
typedef struct {
	cp_table *table;
	GHashTable *named_columns;
	/* Those to minimize, then those to maximize. */
	GPtrArray *objectives;
	size_t minimized_count;
} cp_casting;

/* Fills `cast`, which must be cleared even after a failure. */
gboolean cp_cast_roles(cp_casting *cast, const cp_table *table, const cp_roles *roles,
		       GError **error);
void cp_casting_clear(cp_casting *cast);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cp_casting, cp_casting_clear)
