/* SPDX-License-Identifier: MIT */
#pragma once

#include "analysis/repair/paths.h"
#include "analysis/repair/repairs.h"

/* The result of `debug`. It is open, since reports read all of it. */
typedef struct {
	const cp_study *study;
	const cp_space *space;
	const cp_fault *fault;
	cp_surrogates *surrogates;
	/* Of size_t: the study's worst rows. */
	GArray *tail;
	/* Of cp_cause, cp_path and cp_repair. The advised repair comes first. */
	GArray *causes;
	GArray *paths;
	GArray *repairs;
} cp_findings;

/*
 * Borrows the evidence. `measured` has the repairs that a search has run, or is NULL to have the
 * models propose some.
 */
cp_findings *cp_findings_new(const cp_evidence *evidence, const cp_target *targets,
			     const cp_points *measured, uint64_t seed, cp_warnings *warnings);
void cp_findings_free(cp_findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_findings, cp_findings_free)
