/* SPDX-License-Identifier: MIT */
#include "sink/samples/resolver.h"

#include <string.h>

#include "base/write.h"
#include "sink/samples/places.h"

/* Most samples repeat an earlier stack, whose text need not be joined and looked up again. */
#define RECENT_STACK_BITS 12

typedef struct {
	const cp_folded *folded;
	/* The reader's at the time. A later cp_folded may have the address of one that was freed.
	 */
	uint64_t folded_count;
	double *samples;
	size_t depth;
	/* Those of its places. */
	const char *frames[];
} recent_stack;

struct cp_resolver {
	cp_places *places;
	uint64_t reader_count;
};

struct cp_stack_reader {
	cp_perf_chains *chains;
	cp_place_finder *finder;
	const cp_architecture *architecture;
	/* Marks the places whose sources it has. */
	uint64_t stamp;
	GHashTable *sources;

	const cp_perf_chain *chain;
	/* That sample's places, the innermost first, once they are needed. */
	gboolean is_resolved;
	gboolean is_truncated;
	size_t depth;
	cp_code_place *places[CP_MAX_CHAIN_FRAMES];

	GString *stack;
	uint64_t folded_count;
	recent_stack *recent[1 << RECENT_STACK_BITS];
};

cp_resolver *cp_resolver_new(const char *const *symbol_paths)
{
	cp_resolver *resolver = g_new0(cp_resolver, 1);

	resolver->places = cp_places_new(symbol_paths);
	return resolver;
}

void cp_resolver_free(cp_resolver *resolver)
{
	if (resolver) {
		cp_places_free(resolver->places);
		g_free(resolver);
	}
}

void cp_resolver_warn(const cp_resolver *resolver, cp_warnings *warnings)
{
	cp_places_warn(resolver->places, warnings);
}

cp_stack_reader *cp_stack_reader_open(cp_resolver *resolver, const char *path, GError **error)
{
	cp_perf_chains *chains = cp_perf_chains_open(path, error);
	cp_stack_reader *reader;

	if (!chains) {
		return NULL;
	}
	reader = g_new0(cp_stack_reader, 1);
	reader->chains = chains;
	reader->finder = cp_place_finder_new(resolver->places, chains, path);
	reader->architecture = cp_architecture_find(cp_perf_chains_sampling(chains)->file->machine);
	reader->stamp = ++resolver->reader_count;
	reader->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	reader->stack = g_string_new(NULL);
	return reader;
}

void cp_stack_reader_free(cp_stack_reader *reader)
{
	if (reader) {
		g_string_free(reader->stack, TRUE);
		for (size_t index = 0; index < G_N_ELEMENTS(reader->recent); index++) {
			g_free(reader->recent[index]);
		}
		g_hash_table_unref(reader->sources);
		cp_place_finder_free(reader->finder);
		cp_perf_chains_free(reader->chains);
		g_free(reader);
	}
}

const cp_perf_chain *cp_stack_reader_next(cp_stack_reader *reader, GError **error)
{
	reader->is_resolved = FALSE;
	reader->chain = cp_perf_chains_next(reader->chains, error);
	return reader->chain;
}

/* A return address may be in the next line or function already, so the call is looked up. */
static cp_code_place *add_user_place(cp_stack_reader *reader, uint64_t address, gboolean is_return)
{
	cp_code_place *place =
		reader->depth < CP_MAX_CHAIN_FRAMES
			? cp_place_finder_user(reader->finder, reader->chain, address - is_return)
			: NULL;

	if (place) {
		reader->places[reader->depth++] = place;
	}
	return place;
}

/* These two say whether they reached the start of the thread. */

static gboolean unwind(cp_stack_reader *reader, cp_unwinder *unwinder)
{
	cp_unwind_result result = CP_UNWIND_CALLER;
	gboolean has_start = FALSE;
	cp_code_place *place;

	while (result == CP_UNWIND_CALLER &&
	       (place = add_user_place(reader, unwinder->address, !unwinder->is_interrupted))) {
		has_start |= place->is_start;
		result =
			cp_unwinder_step(unwinder, cp_code_place_rule(place, reader->architecture));
	}
	return has_start || result == CP_UNWIND_END;
}

/* Code without frame pointers leads the kernel to words that are no addresses. */
static gboolean follow_chain(cp_stack_reader *reader, const cp_perf_frames *frames)
{
	gboolean has_start = FALSE;
	gboolean may_be_at_start = FALSE;

	for (size_t index = 0; index < frames->count; index++) {
		const cp_code_place *place =
			add_user_place(reader, frames->addresses[index], index > 0);

		if (!place) {
			break;
		}
		has_start |= place->is_start;
		may_be_at_start = index > 0 && place->may_be_start;
	}
	/* The kernel's own threads have no user part. */
	return has_start || may_be_at_start || (frames->count == 0 && reader->depth > 0);
}

static void note_sources(cp_stack_reader *reader, cp_code_place *place)
{
	for (size_t index = 0; place->sources && index < place->sources->len; index += 2) {
		if (!g_hash_table_contains(reader->sources, place->sources->pdata[index])) {
			g_hash_table_insert(reader->sources, g_strdup(place->sources->pdata[index]),
					    g_strdup(place->sources->pdata[index + 1]));
		}
	}
	place->stamp = reader->stamp;
}

static void resolve(cp_stack_reader *reader)
{
	const cp_perf_chain *chain = reader->chain;
	cp_unwinder unwinder;
	gboolean is_whole;

	reader->is_resolved = TRUE;
	reader->depth = 0;
	for (size_t index = 0; index < chain->kernel.count; index++) {
		const uint64_t address = chain->kernel.addresses[index];

		reader->places[reader->depth++] =
			cp_place_finder_kernel(reader->finder, address - (index > 0));
	}
	is_whole =
		chain->user.count <= 1 && cp_unwinder_start(&unwinder, reader->architecture, chain)
			? unwind(reader, &unwinder)
			: follow_chain(reader, &chain->user);
	reader->is_truncated = chain->has_callers && !is_whole;
	for (size_t index = reader->depth; index-- > 0;) {
		if (reader->places[index]->stamp != reader->stamp) {
			note_sources(reader, reader->places[index]);
		}
	}
	if (reader->depth > 0) {
		cp_code_place_count(reader->places[0]);
	}
}

static const char *join_frames(cp_stack_reader *reader)
{
	cp_code_place *const *places = reader->places;
	size_t length = 0;
	char *end;

	if (reader->depth == 0) {
		return "[unknown]";
	}
	for (size_t index = 0; index < reader->depth; index++) {
		length += places[index]->length + 1;
	}
	end = g_string_set_size(reader->stack, length)->str;
	for (size_t index = reader->depth; index-- > 0;) {
		end = mempcpy(end, places[index]->frames, places[index]->length);
		*end++ = ';';
	}
	return g_string_truncate(reader->stack, length - 1)->str;
}

static gboolean is_repeated(const cp_stack_reader *reader, const cp_folded *folded,
			    const recent_stack *recent)
{
	gboolean is_same = recent && recent->folded == folded &&
			   recent->folded_count == reader->folded_count &&
			   recent->depth == reader->depth;

	for (size_t index = 0; is_same && index < reader->depth; index++) {
		is_same = recent->frames[index] == reader->places[index]->frames;
	}
	return is_same;
}

/* Where `folded` counts the stack of this sample. */
static double *find_samples(cp_stack_reader *reader, cp_folded *folded)
{
	uint64_t hash = (uintptr_t)folded;
	recent_stack **recent;

	for (size_t index = 0; index < reader->depth; index++) {
		/* 2^64 over the golden ratio, as in Knuth's multiplicative hashing. */
		hash = (hash ^ (uintptr_t)reader->places[index]->frames) *
		       UINT64_C(0x9e3779b97f4a7c15);
	}
	recent = &reader->recent[hash >> (64 - RECENT_STACK_BITS)];
	if (!is_repeated(reader, folded, *recent)) {
		*recent = g_realloc(*recent, sizeof(recent_stack) + reader->depth * sizeof(char *));
		**recent = (recent_stack){folded, reader->folded_count,
					  cp_folded_ensure(folded, join_frames(reader)),
					  reader->depth};
		for (size_t index = 0; index < reader->depth; index++) {
			(*recent)->frames[index] = reader->places[index]->frames;
		}
	}
	return (*recent)->samples;
}

void cp_stack_reader_add(cp_stack_reader *reader, cp_folded *folded)
{
	if (!reader->is_resolved) {
		resolve(reader);
	}
	*find_samples(reader, folded) += reader->chain->weight;
	folded->flaws[CP_SAMPLES_TRUNCATED] += reader->is_truncated;
}

cp_folded *cp_stack_reader_new_folded(cp_stack_reader *reader)
{
	cp_folded *folded = cp_folded_new();

	reader->folded_count++;
	g_hash_table_unref(folded->sources);
	folded->sources = g_hash_table_ref(reader->sources);
	folded->period_ns = cp_perf_chains_sampling(reader->chains)->period_ns;
	return folded;
}

void cp_stack_reader_count_flaws(const cp_stack_reader *reader, uint64_t *flaws)
{
	flaws[CP_SAMPLES_THROTTLED] += cp_perf_chains_sampling(reader->chains)->throttled_count;
	flaws[CP_SAMPLES_LOST] += cp_perf_chains_sampling(reader->chains)->lost_count;
}

gboolean cp_resolver_fold(cp_resolver *resolver, const char *perf_data, const char *folded_path,
			  GError **error)
{
	g_autoptr(cp_stack_reader) reader = cp_stack_reader_open(resolver, perf_data, error);
	g_autoptr(cp_folded) folded = reader ? cp_stack_reader_new_folded(reader) : NULL;
	g_autoptr(GString) text = NULL;
	GError *damage = NULL;

	if (!reader) {
		return FALSE;
	}
	while (cp_stack_reader_next(reader, &damage)) {
		cp_stack_reader_add(reader, folded);
	}
	if (damage) {
		g_propagate_error(error, damage);
		return FALSE;
	}
	cp_stack_reader_count_flaws(reader, folded->flaws);
	text = cp_folded_format(folded);
	return cp_write_file(folded_path, text->str, text->len, error);
}
