/* SPDX-License-Identifier: MIT */
#include "source/perf/chains.h"

#include <linux/perf_event.h>

#include "source/perf/perf.h"

#define NS_PER_S 1e9
/* Since Linux 6.19. The next entry is a cookie, which a later record of user frames has too. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* A file that has both is read by its clock, or the same time would count twice. */
typedef enum {
	MEASURES_OTHER,
	MEASURES_CYCLES,
	MEASURES_CLOCK,
} time_measure;

struct cp_perf_chains {
	cp_file_reader *reader;
	cp_perf_state state;
	cp_perf_mappings *mappings;
	time_measure measure;
	/* The first event with that measure. */
	const cp_perf_attribute *leader;
	/* In the event's own unit. */
	double usual_period;
	cp_perf_sampling sampling;
	cp_perf_chain chain;
};

static time_measure measure_of(const cp_perf_attribute *attribute)
{
	/* The upper half names a kind of core, where a processor has several. */
	const uint32_t event = (uint32_t)attribute->config;

	if (attribute->type == PERF_TYPE_SOFTWARE &&
	    (event == PERF_COUNT_SW_CPU_CLOCK || event == PERF_COUNT_SW_TASK_CLOCK)) {
		return MEASURES_CLOCK;
	}
	return attribute->type == PERF_TYPE_HARDWARE && event == PERF_COUNT_HW_CPU_CYCLES
		       ? MEASURES_CYCLES
		       : MEASURES_OTHER;
}

/* NULL if no event samples time, and says where. */
static const cp_perf_attribute *find_leader(const cp_perf_header *header)
{
	const cp_perf_attribute *leader = NULL;

	for (size_t index = 0; index < header->attributes->len; index++) {
		const cp_perf_attribute *attribute = header->attributes->pdata[index];

		if (attribute->sample_period > 0 &&
		    (attribute->sample_type &
		     (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER)) &&
		    measure_of(attribute) > (leader ? measure_of(leader) : MEASURES_OTHER)) {
			leader = attribute;
		}
	}
	return leader;
}

static cp_perf_content content_of(cp_perf_header *header)
{
	cp_perf_record record;

	/* In pipe mode, the first records describe the events. */
	for (cp_bytes rest = header->records; cp_perf_take_record(&rest, &record) &&
					      record.type >= CP_PERF_RECORD_ATTRIBUTE &&
					      cp_perf_header_add_record(header, &record);) {
	}
	if (header->is_from_perf_stat || !find_leader(header)) {
		return CP_PERF_SAMPLES_NO_TIME;
	}
	for (size_t index = 0; index < header->attributes->len; index++) {
		if (((const cp_perf_attribute *)header->attributes->pdata[index])->type ==
		    PERF_TYPE_TRACEPOINT) {
			return CP_PERF_SAMPLES_TIME_AMONG_EVENTS;
		}
	}
	return CP_PERF_SAMPLES_ONLY_TIME;
}

cp_perf_content cp_perf_content_of(const char *path)
{
	g_autoptr(GMappedFile) file = cp_map_file(path, NULL);
	cp_perf_content content = CP_PERF_SAMPLES_NO_TIME;
	cp_perf_header header;

	if (!file) {
		return content;
	}
	if (cp_perf_header_read(&header, path, cp_bytes_of_file(file, FALSE), NULL)) {
		content = content_of(&header);
	}
	cp_perf_header_clear(&header);
	return content;
}

/* Events of one measure on different kinds of core add up. cpu-clock and task-clock do not. */
static gboolean counts(const cp_perf_chains *chains, const cp_perf_state *state,
		       const cp_file_record *record)
{
	const cp_perf_attribute *attribute =
		record->type ? state->header->attributes->pdata[record->type->index] : NULL;

	/* Process 0 is the idle task. */
	return attribute && chains->leader && measure_of(attribute) == chains->measure &&
	       (uint32_t)attribute->config == (uint32_t)chains->leader->config &&
	       state->sample->values.pid != 0;
}

/* perf keeps changing the period of cycles, to hold the frequency that was asked for. */
static double find_mean_period(const cp_perf_chains *chains, const char *path)
{
	g_autoptr(cp_file_reader) reader = cp_perf_open_file(path, NULL);
	const cp_perf_state state = reader ? cp_perf_state_of(reader) : (cp_perf_state){0};
	cp_file_record record;
	double sum = 0;
	double count = 0;

	while (reader && reader->next(reader, &record, NULL)) {
		if (counts(chains, &state, &record)) {
			sum += (double)state.sample->values.period;
			count++;
		}
	}
	return sum > 0 ? sum / count : 1;
}

static void find_periods(cp_perf_chains *chains, const char *path)
{
	const gboolean is_frequency = cp_perf_attribute_has(chains->leader, CP_PERF_FREQUENCY);
	const double setting = (double)chains->leader->sample_period;

	if (chains->measure == MEASURES_CLOCK) {
		chains->usual_period =
			is_frequency ? MAX(1, (uint64_t)(NS_PER_S / setting)) : setting;
		chains->sampling.period_ns = chains->usual_period;
	} else {
		chains->usual_period = is_frequency ? find_mean_period(chains, path) : setting;
		chains->sampling.period_ns = is_frequency ? NS_PER_S / setting : 0;
	}
}

static void see_record(void *mappings, const cp_perf_record *record)
{
	cp_perf_mappings_see(mappings, record);
}

cp_perf_chains *cp_perf_chains_open(const char *path, GError **error)
{
	cp_file_reader *reader = cp_perf_open_file(path, error);
	cp_perf_chains *chains;

	if (!reader) {
		return NULL;
	}
	chains = g_new0(cp_perf_chains, 1);
	chains->reader = reader;
	chains->state = cp_perf_state_of(reader);
	chains->mappings = cp_perf_mappings_new(chains->state.header);
	chains->leader = find_leader(chains->state.header);
	chains->sampling.file = &reader->facts;
	chains->sampling.throttled_count = chains->state.index->throttled_count;
	for (size_t index = 0; index < chains->state.index->losses->len; index++) {
		chains->sampling.lost_count +=
			g_array_index(chains->state.index->losses, cp_file_record, index)
				.lost_count;
	}
	if (chains->leader) {
		chains->measure = measure_of(chains->leader);
		find_periods(chains, path);
	}
	cp_perf_watch(reader, see_record, chains->mappings);
	return chains;
}

void cp_perf_chains_free(cp_perf_chains *chains)
{
	if (chains) {
		cp_perf_mappings_free(chains->mappings);
		cp_file_reader_free(chains->reader);
		g_free(chains);
	}
}

const cp_perf_sampling *cp_perf_chains_sampling(const cp_perf_chains *chains)
{
	return &chains->sampling;
}

const cp_perf_mappings *cp_perf_chains_mappings(const cp_perf_chains *chains)
{
	return chains->mappings;
}

/* Takes the addresses up to the next mark. Without a target, they are left out. */
static void take_addresses(cp_bytes *entries, cp_perf_frames *target)
{
	const cp_bytes all = *entries;
	size_t count = target ? target->count : CP_MAX_CHAIN_FRAMES;
	size_t offset = 0;

	for (; offset + 8 <= all.size; offset += 8) {
		const uint64_t entry = cp_bytes_peek(&all, offset, 8);

		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			break;
		}
		if (count < CP_MAX_CHAIN_FRAMES) {
			target->addresses[count++] = entry;
		}
	}
	if (target) {
		target->count = count;
	}
	cp_bytes_take(entries, offset);
}

/* Marks say whose the following addresses are. Those of guests and hypervisors are left out. */
static void add_addresses(cp_perf_chains *chains, cp_bytes entries, cp_perf_frames *target)
{
	gboolean may_defer = TRUE;

	while (entries.size >= 8) {
		const uint64_t entry = cp_bytes_peek(&entries, 0, 8);

		if (entry < (uint64_t)PERF_CONTEXT_MAX) {
			take_addresses(&entries, target);
		} else if (entry == CONTEXT_USER_DEFERRED && may_defer) {
			entries = cp_perf_index_deferred(chains->state.index,
							 cp_bytes_peek(&entries, 8, 8));
			target = &chains->chain.user;
			may_defer = FALSE;
		} else {
			target = entry == (uint64_t)PERF_CONTEXT_KERNEL ? &chains->chain.kernel
				 : entry == (uint64_t)PERF_CONTEXT_USER ? &chains->chain.user
									: NULL;
			cp_bytes_take(&entries, 8);
		}
	}
}

static void describe(cp_perf_chains *chains, const cp_file_record *record)
{
	const cp_perf_sample *sample = chains->state.sample;
	const uint64_t type = sample->attribute->sample_type;
	cp_perf_chain *chain = &chains->chain;
	cp_perf_frames *own = sample->mode == PERF_RECORD_MISC_KERNEL ? &chain->kernel
			      : sample->mode == PERF_RECORD_MISC_USER ? &chain->user
								      : NULL;

	chain->time_ns = record->time_ns;
	chain->pid = sample->values.pid;
	chain->tid = sample->values.tid;
	chain->cpu = record->cpu;
	chain->procname = record->procname;
	chain->mappings_version = cp_perf_mappings_version(chains->mappings);
	chain->weight = (type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ))
				? (double)sample->values.period / chains->usual_period
				: 1;
	chain->has_callers = (type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) != 0;
	chain->register_mask = sample->attribute->user_registers;
	chain->registers = sample->registers;
	chain->stack = sample->stack;
	chain->kernel.count = 0;
	chain->user.count = 0;
	add_addresses(chains, sample->callchain, own);
	if (own && own->count == 0 && (type & PERF_SAMPLE_IP)) {
		own->addresses[own->count++] = sample->values.ip;
	}
}

const cp_perf_chain *cp_perf_chains_next(cp_perf_chains *chains, GError **error)
{
	cp_file_record record;

	while (chains->reader->next(chains->reader, &record, error)) {
		if (counts(chains, &chains->state, &record)) {
			describe(chains, &record);
			return &chains->chain;
		}
	}
	return NULL;
}
