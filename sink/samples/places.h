/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/warnings.h"
#include "sink/samples/unwind.h"

/* What is known of sampled addresses. It is kept for as many recordings as share a binary. */
typedef struct cp_places cp_places;

/* An address in some code. It lives as long as the places. */
typedef struct {
	/*
	 * Its function, then those inlined there, as a part of a folded stack. Equal texts have one
	 * address.
	 */
	const char *frames;
	size_t length;
	/* Pairs of a function and its "FILE:LINE"; NULL if there are none. */
	GPtrArray *sources;
	/* Whether a thread's stack begins here, or may if nothing is beyond it. */
	gboolean is_start;
	gboolean may_be_start;
	/* The consumer's. 0 at first. */
	uint64_t stamp;
} cp_code_place;

/* One recording's way to them. */
typedef struct cp_place_finder cp_place_finder;

/* See cp_binaries_new(). */
cp_places *cp_places_new(const char *const *symbol_paths);
void cp_places_free(cp_places *places);

/* Says which sampled code has no names, and why. */
void cp_places_warn(const cp_places *places, cp_warnings *warnings);

/* The places and the chains must outlive it. */
cp_place_finder *cp_place_finder_new(cp_places *places, const cp_perf_chains *chains,
				     const char *path);
void cp_place_finder_free(cp_place_finder *finder);

/* NULL if the latest sample's process has no code there. */
cp_code_place *cp_place_finder_user(cp_place_finder *finder, const cp_perf_chain *chain,
				    uint64_t address);
cp_code_place *cp_place_finder_kernel(cp_place_finder *finder, uint64_t address);

/* NULL if there is none. */
const cp_unwind_rule *cp_code_place_rule(cp_code_place *base, const cp_architecture *architecture);

/* Notes that a sample was taken here, and not in something that was called from here. */
void cp_code_place_count(cp_code_place *base);
