/* SPDX-License-Identifier: MIT */
#include "source/perf/attribute.h"

#include <linux/perf_event.h>
#include <stddef.h>
#include <time.h>

#define PEEK_MEMBER(structure, member)                                                             \
	cp_bytes_peek(structure, offsetof(struct perf_event_attr, member),                         \
		      sizeof(((struct perf_event_attr *)NULL)->member))

/* A big-endian compiler fills bit fields from the top. */
static uint64_t read_flags(const cp_bytes *structure)
{
	const size_t offset = offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t);
	const uint64_t word = cp_bytes_peek(structure, offset, 8);
	uint64_t flags = 0;

	if (!structure->is_big_endian) {
		return word;
	}
	for (int bit = 0; bit < 64; bit++) {
		const int from_top = bit == CP_PERF_PRECISE_IP       ? bit + 1
				     : bit == CP_PERF_PRECISE_IP + 1 ? bit - 1
								     : bit;

		flags |= ((word >> (63 - from_top)) & 1) << bit;
	}
	return flags;
}

cp_perf_attribute *cp_perf_attribute_new(const cp_bytes *structure)
{
	cp_perf_attribute *attribute = g_new0(cp_perf_attribute, 1);

	attribute->type = PEEK_MEMBER(structure, type);
	attribute->config = PEEK_MEMBER(structure, config);
	attribute->sample_period = PEEK_MEMBER(structure, sample_period);
	attribute->sample_type = PEEK_MEMBER(structure, sample_type);
	attribute->read_format = PEEK_MEMBER(structure, read_format);
	attribute->branch_sample_type = PEEK_MEMBER(structure, branch_sample_type);
	attribute->user_registers = PEEK_MEMBER(structure, sample_regs_user);
	attribute->clock_id = PEEK_MEMBER(structure, clockid);
	attribute->flags = read_flags(structure);
	return attribute;
}

void cp_perf_attribute_free(cp_perf_attribute *attribute)
{
	g_free(attribute->name);
	g_free(attribute);
}

static char *cache_event_name(uint64_t config)
{
	static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
					     "iTLB",      "branch",    "node"};
	static const char *const accesses[][2] = {
		{"loads", "load-misses"},
		{"stores", "store-misses"},
		{"prefetches", "prefetch-misses"},
	};
	const size_t cache = config & 0xff;
	const size_t operation = (config >> 8) & 0xff;
	const size_t is_miss = (config >> 16) & 0xff;

	if (cache >= G_N_ELEMENTS(caches) || operation >= G_N_ELEMENTS(accesses) || is_miss > 1) {
		return g_strdup("unknown-cache-event");
	}
	return g_strconcat(caches[cache], "-", accesses[operation][is_miss], NULL);
}

static char *base_name(const cp_perf_attribute *attribute)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",
	};
	const uint64_t config = attribute->config;

	if (attribute->type == PERF_TYPE_HARDWARE && config < G_N_ELEMENTS(hardware)) {
		return g_strdup(hardware[config]);
	}
	if (attribute->type == PERF_TYPE_SOFTWARE && config < G_N_ELEMENTS(software)) {
		return g_strdup(software[config]);
	}
	if (attribute->type == PERF_TYPE_HW_CACHE) {
		return cache_event_name(config);
	}
	if (attribute->type == PERF_TYPE_RAW) {
		return g_strdup_printf("raw 0x%" G_GINT64_MODIFIER "x", config);
	}
	return g_strdup_printf("type-%u-config-0x%" G_GINT64_MODIFIER "x", attribute->type, config);
}

/* Appends `letter` if the event counts in the mode that `exclusion` would leave out. */
static void append_mode(GString *modifiers, const cp_perf_attribute *attribute,
			cp_perf_flag exclusion, char letter)
{
	if (!cp_perf_attribute_has(attribute, exclusion)) {
		g_string_append_c(modifiers, letter);
	}
}

char *cp_perf_attribute_default_name(const cp_perf_attribute *attribute)
{
	const size_t precision = (attribute->flags >> CP_PERF_PRECISE_IP) & 3;
	const gboolean is_restricted = ((attribute->flags >> CP_PERF_EXCLUDE_USER) & 7) != 0;
	g_autofree char *name = base_name(attribute);
	g_autoptr(GString) modifiers = g_string_new(NULL);

	if (is_restricted) {
		append_mode(modifiers, attribute, CP_PERF_EXCLUDE_KERNEL, 'k');
		append_mode(modifiers, attribute, CP_PERF_EXCLUDE_USER, 'u');
		append_mode(modifiers, attribute, CP_PERF_EXCLUDE_HYPERVISOR, 'h');
	}
	g_string_append_len(modifiers, "ppp", precision);
	if (cp_perf_attribute_has(attribute, CP_PERF_EXCLUDE_HOST) ||
	    cp_perf_attribute_has(attribute, CP_PERF_EXCLUDE_GUEST) ==
		    (is_restricted || precision)) {
		append_mode(modifiers, attribute, CP_PERF_EXCLUDE_HOST, 'H');
		append_mode(modifiers, attribute, CP_PERF_EXCLUDE_GUEST, 'G');
	}
	return g_strconcat(name, modifiers->len ? ":" : "", modifiers->str, NULL);
}

const char *cp_perf_attribute_clock(const cp_perf_attribute *attribute)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boot",
		[CLOCK_TAI] = "tai",
	};
	const gboolean is_named = cp_perf_attribute_has(attribute, CP_PERF_USE_CLOCK_ID) &&
				  (size_t)attribute->clock_id < G_N_ELEMENTS(names);

	return is_named ? names[attribute->clock_id] : NULL;
}
