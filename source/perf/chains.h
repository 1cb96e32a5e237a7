/* SPDX-License-Identifier: MIT */
#pragma once

#include "source/perf/mappings.h"

/*
 * The samples of a perf.data that stand for CPU time, with their call chains: those of a clock, or
 * else of cycles.
 */
typedef struct cp_perf_chains cp_perf_chains;

typedef enum {
	CP_PERF_SAMPLES_NO_TIME,
	/* It has tracepoints too, which may say what a window is. */
	CP_PERF_SAMPLES_TIME_AMONG_EVENTS,
	CP_PERF_SAMPLES_ONLY_TIME,
} cp_perf_content;

/* By the header alone. A file that cannot be read samples no time. */
cp_perf_content cp_perf_content_of(const char *path);

/* Callers beyond are left out. perf keeps 127 unless it is told otherwise. */
#define CP_MAX_CHAIN_FRAMES 1024

/* The innermost first. All but that one are return addresses. */
typedef struct {
	size_t count;
	uint64_t addresses[CP_MAX_CHAIN_FRAMES];
} cp_perf_frames;

/* Valid until the next one is read. */
typedef struct {
	uint64_t time_ns;
	int32_t pid;
	int32_t tid;
	int cpu;
	const char *procname;
	/* cp_perf_mappings_version() at that time. */
	uint64_t mappings_version;
	/* How many usual samples it stands for. */
	double weight;
	cp_perf_frames kernel;
	cp_perf_frames user;
	/* Whether callers were recorded at all. */
	gboolean has_callers;
	/* With --call-graph dwarf: a word for each bit of the mask, and the top of the stack. */
	uint64_t register_mask;
	cp_bytes registers;
	cp_bytes stack;
} cp_perf_chain;

typedef struct {
	const cp_file_facts *file;
	/* The CPU time of a usual sample; 0 if the file does not tell. */
	double period_ns;
	uint64_t throttled_count;
	uint64_t lost_count;
} cp_perf_sampling;

cp_perf_chains *cp_perf_chains_open(const char *path, GError **error);
void cp_perf_chains_free(cp_perf_chains *chains);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cp_perf_chains, cp_perf_chains_free)

const cp_perf_sampling *cp_perf_chains_sampling(const cp_perf_chains *chains);
/* As of the latest sample. */
const cp_perf_mappings *cp_perf_chains_mappings(const cp_perf_chains *chains);

/* In time order. NULL at the end, with `error` set if the file is damaged from there on. */
const cp_perf_chain *cp_perf_chains_next(cp_perf_chains *chains, GError **error);
