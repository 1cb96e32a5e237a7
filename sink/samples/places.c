/* SPDX-License-Identifier: MIT */
#include "sink/samples/places.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/advice.h"
#include "base/text.h"
#include "sink/calls/binaries.h"
#include "sink/samples/inlines.h"
#include "sink/samples/names.h"
#include "sink/samples/symbol-list.h"
#include "source/folded/folded.h"

/* Most programs spend a little time in some stripped library. */
#define NOTABLE_UNNAMED_SHARE 0.05
/* Even with all its symbols, a library has no names for the stubs that call other ones. */
#define MOST_STUB_SHARE 0.25
#define MAX_NAME_BYTES 512
/* Most frames of a stack were in the stacks just before it. */
#define RECENT_PLACE_BITS 13

typedef enum {
	CODE_IN_FILE,
	CODE_OF_JIT,
	CODE_OF_KERNEL,
} code_kind;

/* A binary, the kernel, or all that a process compiled. */
typedef struct {
	cp_places *places;
	code_kind kind;
	char *path;
	/* NULL if it was not found. */
	cp_binary *binary;
	cp_inlines *inlines;
	cp_symbol_list *list;
	/* Of known_place, by its address in the binary or the list. */
	GHashTable *known;
	uint64_t sample_count;
	uint64_t unnamed_count;
} code_module;

typedef struct {
	cp_code_place base;
	uint64_t address;
	code_module *module;
	gboolean is_named;
	/* The rule is for this one; NULL until it is asked for. */
	const cp_architecture *architecture;
	cp_unwind_rule *rule;
} known_place;

typedef struct {
	const char *frame;
	gboolean is_start;
	/* Where it was last seen to be declared, and that as "FILE:LINE". */
	cp_location location;
	const char *source;
} known_function;

struct cp_places {
	cp_warnings *warnings;
	cp_binaries *binaries;
	/* Whether the command has --symbols. */
	gboolean takes_paths;
	GPtrArray *modules;
	GHashTable *module_of_key;
	GStringChunk *texts;
	/* From a symbol to its known_function. A function has many places. */
	GHashTable *function_of_symbol;
	uint64_t sample_count;
};

/* The note of a mapping. */
typedef struct {
	code_module *module;
	/* What to add to an address to get the module's own. */
	uint64_t shift;
} mapped_module;

typedef struct {
	uint64_t address;
	uint64_t mappings_version;
	int32_t pid;
	cp_code_place *place;
} recent_place;

struct cp_place_finder {
	cp_places *places;
	const cp_perf_chains *chains;
	char *path;
	struct stat status;
	GPtrArray *notes;
	GHashTable *jit_of_process;
	code_module *kernel;
	recent_place recent[1 << RECENT_PLACE_BITS];
};

static void free_place(void *pointer)
{
	known_place *place = pointer;

	cp_unwind_rule_free(place->rule);
	g_clear_pointer(&place->base.sources, g_ptr_array_unref);
	g_free(place);
}

static void free_module(void *pointer)
{
	code_module *module = pointer;

	g_hash_table_unref(module->known);
	cp_symbol_list_free(module->list);
	cp_inlines_free(module->inlines);
	cp_binary_free(module->binary);
	g_free(module->path);
	g_free(module);
}

cp_places *cp_places_new(const char *const *symbol_paths)
{
	cp_places *places = g_new0(cp_places, 1);

	places->warnings = cp_warnings_new();
	places->texts = g_string_chunk_new(4096);
	places->takes_paths = symbol_paths != NULL;
	places->binaries = cp_binaries_new(symbol_paths, places->warnings);
	places->function_of_symbol = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	places->modules = g_ptr_array_new_with_free_func(free_module);
	places->module_of_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return places;
}

void cp_places_free(cp_places *places)
{
	if (places) {
		g_hash_table_unref(places->module_of_key);
		g_hash_table_unref(places->function_of_symbol);
		g_ptr_array_unref(places->modules);
		g_string_chunk_free(places->texts);
		cp_binaries_free(places->binaries);
		cp_warnings_free(places->warnings);
		g_free(places);
	}
}

static void warn_of_module(const code_module *module, cp_warnings *warnings)
{
	if (module->kind == CODE_OF_KERNEL) {
		cp_warn(warnings, "no-symbols",
			"The kernel's functions have no names. Read the recording on the machine that "
			"made it, as a user to whom /proc/kallsyms shows addresses.");
	} else if (module->kind == CODE_OF_JIT) {
		cp_warn(warnings, "no-symbols",
			"Code that was compiled while the program ran has no names. Have its runtime "
			"write /tmp/perf-PID.map, as `node --perf-basic-prof` does.");
	} else if (!module->places->takes_paths) {
		cp_warn(warnings, "no-symbols",
			"\"%s\" %s, so its samples name no function. Keep its symbols, or install its "
			"debug package, and record again.",
			module->path,
			module->binary ? "lacks symbols" : "is missing or has been rebuilt");
	} else {
		cp_warn(warnings, "no-symbols",
			cp_advice(
				"\"%s\" %s, so its samples name no function. Give that build, with "
				"its symbols, to --symbols, or install its debug package."),
			module->path,
			module->binary ? "lacks symbols" : "is missing or has been rebuilt");
	}
}

void cp_places_warn(const cp_places *places, cp_warnings *warnings)
{
	cp_warnings_add_all(warnings, places->warnings);
	for (size_t index = 0; index < places->modules->len; index++) {
		const code_module *module = places->modules->pdata[index];

		if ((double)module->unnamed_count >
			    NOTABLE_UNNAMED_SHARE * (double)places->sample_count &&
		    (double)module->unnamed_count >
			    MOST_STUB_SHARE * (double)module->sample_count &&
		    !g_str_equal(module->path, "[vdso]")) {
			warn_of_module(module, warnings);
		}
	}
}

cp_place_finder *cp_place_finder_new(cp_places *places, const cp_perf_chains *chains,
				     const char *path)
{
	cp_place_finder *finder = g_new0(cp_place_finder, 1);

	finder->places = places;
	finder->chains = chains;
	finder->path = g_strdup(path);
	finder->notes = g_ptr_array_new_with_free_func(g_free);
	finder->jit_of_process = g_hash_table_new(NULL, NULL);
	stat(path, &finder->status);
	return finder;
}

void cp_place_finder_free(cp_place_finder *finder)
{
	if (finder) {
		g_hash_table_unref(finder->jit_of_process);
		g_ptr_array_unref(finder->notes);
		g_free(finder->path);
		g_free(finder);
	}
}

/* The one of this key, and whether it is new. */
static gboolean ensure_module(cp_places *places, const char *key, code_kind kind, const char *path,
			      code_module **module)
{
	*module = g_hash_table_lookup(places->module_of_key, key);
	if (*module) {
		return FALSE;
	}
	*module = g_new0(code_module, 1);
	**module = (code_module){
		.places = places,
		.kind = kind,
		.path = g_strdup(path),
		.known = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_place),
	};
	g_ptr_array_add(places->modules, *module);
	g_hash_table_insert(places->module_of_key, g_strdup(key), *module);
	return TRUE;
}

static gboolean is_later(struct timespec left, struct timespec right)
{
	return left.tv_sec != right.tv_sec ? left.tv_sec > right.tv_sec
					   : left.tv_nsec > right.tv_nsec;
}

/*
 * It is in every stack, and nobody mends what is inlined in it. To unpack its debug information
 * would take longer than to read most recordings.
 */
static gboolean is_c_library(const char *path)
{
	static const char *const patterns[] = {"*/libc.so*", "*/ld-linux*", NULL};

	return cp_matches_any(path, patterns);
}

/* Without a build ID, a file is taken for what ran unless it changed after the recording. */
static code_module *module_of_file(const cp_place_finder *finder, const cp_perf_mapping *mapping)
{
	struct stat status = {0};
	const gboolean is_stale =
		!*mapping->build_id && (stat(mapping->path, &status) != 0 ||
					is_later(status.st_mtim, finder->status.st_mtim));
	g_autofree char *key = g_strdup_printf(
		"%s %d %ju %jd.%ld %s", mapping->build_id, is_stale, (uintmax_t)status.st_ino,
		(intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec, mapping->path);
	code_module *module;

	if (ensure_module(finder->places, key, CODE_IN_FILE, mapping->path, &module) && !is_stale) {
		module->binary = cp_binaries_open(finder->places->binaries, mapping->path,
						  mapping->build_id);
		module->inlines = module->binary && !is_c_library(mapping->path)
					  ? cp_inlines_new(module->binary)
					  : NULL;
	}
	return module;
}

/* A process that goes on running adds to its map, so each recording reads it afresh. */
static code_module *module_of_jit(const cp_place_finder *finder, int32_t pid)
{
	code_module *module = g_hash_table_lookup(finder->jit_of_process, GINT_TO_POINTER(pid));

	if (!module) {
		g_autofree char *key = g_strdup_printf("jit %u", finder->places->modules->len);

		ensure_module(finder->places, key, CODE_OF_JIT, "[jit]", &module);
		module->list = cp_symbol_list_of_jit(finder->path, pid);
		g_hash_table_insert(finder->jit_of_process, GINT_TO_POINTER(pid), module);
	}
	return module;
}

static gboolean is_anonymous(const char *path)
{
	static const char *const patterns[] = {
		"//anon*", "/anon_hugepage*", "/dev/zero*", "/memfd:*",
		"/SYSV*",  "[anon*",          "[heap]",     NULL};

	return cp_matches_any(path, patterns);
}

/* A frame can hold neither the separators of a folded file nor bytes that are not text. */
static char *as_frame(const char *text)
{
	char *frame = g_utf8_make_valid(text, (gssize)MIN(strlen(text), MAX_NAME_BYTES));

	for (char *letter = frame; *letter; letter++) {
		if (*letter == ';' || g_ascii_iscntrl(*letter) ||
		    (letter == frame && strchr("# ", *letter))) {
			*letter = '_';
		}
	}
	return frame;
}

static known_function *function_of(cp_places *places, const char *symbol)
{
	static const char *const starts[] = {"main",      "_start",   "start_thread",
					     "_dl_start", "_dl_init", "runtime.goexit",
					     "exit",      NULL};
	known_function *function = g_hash_table_lookup(places->function_of_symbol, symbol);

	if (!function) {
		g_autofree char *name = cp_short_function_name(symbol);
		g_autofree char *frame = as_frame(name);

		function = g_new0(known_function, 1);
		function->frame = g_string_chunk_insert_const(places->texts, frame);
		function->is_start =
			g_strv_contains(starts, frame) || g_str_has_prefix(frame, "__libc_start_");
		g_hash_table_insert(places->function_of_symbol, g_strdup(symbol), function);
	}
	return function;
}

static void add_frame(known_place *place, GString *frames, const cp_source_function *function)
{
	cp_places *places = place->module->places;
	known_function *known = function_of(places, function->name);
	const cp_location *location = &function->location;

	g_string_append(g_string_append(frames, frames->len > 0 ? ";" : ""), known->frame);
	place->base.is_start |= known->is_start;
	if (!location->file) {
		return;
	}
	if (known->location.file != location->file || known->location.line != location->line) {
		g_autofree char *file = as_frame(location->file);
		g_autofree char *source = g_strdup_printf("%s:%d", file, location->line);

		known->location = *location;
		known->source = g_string_chunk_insert_const(places->texts, source);
	}
	if (!place->base.sources) {
		place->base.sources = g_ptr_array_new();
	}
	g_ptr_array_add(place->base.sources, (char *)known->frame);
	g_ptr_array_add(place->base.sources, (char *)known->source);
}

static void name_place(known_place *place)
{
	const code_module *module = place->module;
	const char *listed = module->list ? cp_symbol_list_find(module->list, place->address)
			     : module->binary && !module->inlines
				     ? cp_binary_symbol(module->binary, place->address)
				     : NULL;
	g_autoptr(GArray) functions =
		module->inlines ? cp_inlines_at(module->inlines, place->address) : NULL;
	g_autoptr(GString) frames = g_string_new(NULL);

	if (listed) {
		add_frame(place, frames, &(cp_source_function){.name = listed});
	}
	for (size_t index = 0; functions && index < functions->len; index++) {
		add_frame(place, frames, &g_array_index(functions, cp_source_function, index));
	}
	place->is_named = frames->len > 0;
	if (!place->is_named) {
		g_autofree char *file = g_path_get_basename(module->path);
		g_autofree char *frame = as_frame(file);

		g_string_printf(frames, *frame == '[' ? "%s" : "[%s]", frame);
	}
	if (module->kind == CODE_OF_KERNEL) {
		g_string_append(frames, CP_KERNEL_MARK);
	}
	place->base.length = frames->len;
	place->base.frames = g_string_chunk_insert_const(module->places->texts, frames->str);
	/* The C library starts every thread, in functions that it may have no symbols for. */
	place->base.may_be_start = !place->is_named && is_c_library(module->path);
}

static cp_code_place *place_in(code_module *module, uint64_t address)
{
	known_place *place = g_hash_table_lookup(module->known, &address);

	if (!place) {
		place = g_new0(known_place, 1);
		place->address = address;
		place->module = module;
		name_place(place);
		g_hash_table_insert(module->known, &place->address, place);
	}
	return &place->base;
}

/* Not inlined, so that a recent place costs no more than its look-up. */
__attribute__((noinline)) static cp_code_place *find_mapped(cp_place_finder *finder, int32_t pid,
							    uint64_t address)
{
	cp_perf_mapping *mapping =
		cp_perf_mappings_find(cp_perf_chains_mappings(finder->chains), pid, address);
	mapped_module *note;

	if (!mapping) {
		return NULL;
	}
	if (!mapping->note) {
		mapping->note = note = g_new0(mapped_module, 1);
		g_ptr_array_add(finder->notes, note);
		note->module = is_anonymous(mapping->path) ? NULL : module_of_file(finder, mapping);
		if (note->module) {
			note->shift =
				(note->module->binary
					 ? cp_binary_address(note->module->binary, mapping->offset)
					 : mapping->offset) -
				mapping->start;
		}
	}
	note = mapping->note;
	return place_in(note->module ? note->module : module_of_jit(finder, pid),
			address + note->shift);
}

cp_code_place *cp_place_finder_user(cp_place_finder *finder, const cp_perf_chain *chain,
				    uint64_t address)
{
	const uint64_t version = chain->mappings_version;
	const int32_t pid = chain->pid;
	recent_place *recent =
		&finder->recent[(address ^ (address >> RECENT_PLACE_BITS) ^ (uint32_t)pid) %
				G_N_ELEMENTS(finder->recent)];

	if (recent->address != address || recent->pid != pid ||
	    recent->mappings_version != version) {
		*recent = (recent_place){address, version, pid, find_mapped(finder, pid, address)};
	}
	return recent->place;
}

cp_code_place *cp_place_finder_kernel(cp_place_finder *finder, uint64_t address)
{
	if (!finder->kernel) {
		const cp_perf_mapping *image =
			cp_perf_mappings_kernel(cp_perf_chains_mappings(finder->chains));
		const char *release = cp_perf_chains_sampling(finder->chains)->file->kernel_release;
		g_autofree char *key =
			g_strdup_printf("kernel %s %s %" PRIx64, release ? release : "",
					image ? image->build_id : "", image ? image->offset : 0);

		if (ensure_module(finder->places, key, CODE_OF_KERNEL, "[kernel]",
				  &finder->kernel)) {
			finder->kernel->list = cp_symbol_list_of_kernel(image, release);
		}
	}
	return place_in(finder->kernel, address);
}

const cp_unwind_rule *cp_code_place_rule(cp_code_place *base, const cp_architecture *architecture)
{
	known_place *place = (known_place *)base;

	if (place->architecture != architecture && place->module->binary) {
		cp_unwind_rule_free(place->rule);
		place->architecture = architecture;
		place->rule =
			cp_unwind_rule_new(place->module->binary, place->address, architecture);
	}
	return place->rule;
}

void cp_code_place_count(cp_code_place *base)
{
	const known_place *place = (const known_place *)base;

	place->module->places->sample_count++;
	place->module->sample_count++;
	place->module->unnamed_count += !place->is_named;
}
