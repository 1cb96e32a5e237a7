/* SPDX-License-Identifier: MIT */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * Sampled call stacks, and how often each was seen: the format of Brendan Gregg's flame graphs. A
 * stack is its frames, the outermost first, joined by semicolons. docs/samples.md has the comments
 * that we add to it.
 */

#define CP_FOLDED_VERSION 1
/* Ends the name of a frame of the kernel's. */
#define CP_KERNEL_MARK "_[k]"
/* perf keeps 127 frames unless it is told otherwise, and async-profiler 2,048. */
#define CP_MAX_STACK_DEPTH 16384

/* What makes samples less than the whole truth. */
typedef enum {
	/* Samples whose stacks do not reach the start of their thread. */
	CP_SAMPLES_TRUNCATED,
	/* Times that the kernel paused the sampling. */
	CP_SAMPLES_THROTTLED,
	CP_SAMPLES_LOST,
	CP_SAMPLE_FLAW_COUNT,
} cp_sample_flaw;

typedef struct {
	/* From a stack to its samples, as a double. */
	GHashTable *stacks;
	/* From a function's name to "FILE:LINE". */
	GHashTable *sources;
	/* The CPU time that a sample stands for; 0 if it is not known. */
	double period_ns;
	uint64_t flaws[CP_SAMPLE_FLAW_COUNT];
} cp_folded;

cp_folded *cp_folded_new(void);
void cp_folded_free(cp_folded *folded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_folded, cp_folded_free)

/* Where the samples of a stack are, which is added if it is new. It stays there. */
double *cp_folded_ensure(cp_folded *folded, const char *stack);
void cp_folded_add(cp_folded *folded, const char *stack, double samples);
/* Adds all that `part` has. Its samples are scaled to the period of `folded`, if both have one. */
void cp_folded_merge(cp_folded *folded, const cp_folded *part);
/* The stacks, sorted, then NULL. Free only the array. */
const char **cp_folded_list(const cp_folded *folded);
double cp_folded_samples(const cp_folded *folded, const char *stack);

/* By the name's ending alone, and by that or the first lines. */
gboolean cp_has_folded_name(const char *path);
gboolean cp_is_folded_file(const char *path);

/* `name` is for errors. */
cp_folded *cp_folded_parse(const char *name, const char *text, size_t length, GError **error);
cp_folded *cp_folded_read(const char *path, GError **error);
GString *cp_folded_format(const cp_folded *folded);
