/* SPDX-License-Identifier: MIT */
#include "sink/calls/symbols.h"

#include <inttypes.h>

#include "sink/calls/binaries.h"

#define PAGE_MASK 4095

typedef struct {
	uint64_t base;
	uint64_t size;
	gboolean is_relocated;
	/* Both are interned. The build ID may be "". */
	const char *path;
	const char *build_id;
} mapping;

/* What is known of an address, which comes first since it is the key. */
typedef struct {
	uint64_t address;
	guint32 routine;
	gboolean has_place;
	cp_return_place place;
} resolution;

struct cp_address_space {
	GArray *mappings;
	GHashTable *resolutions;
};

struct cp_symbols {
	cp_call_tree *tree;
	cp_binaries *finder;
	/* By "host pid". */
	GHashTable *spaces;
	/* By "build-id path"; NULL where there is no such file. */
	GHashTable *binaries;
	cp_warnings *warnings;
};

static void free_space(void *pointer)
{
	cp_address_space *space = pointer;

	g_array_unref(space->mappings);
	g_hash_table_unref(space->resolutions);
	g_free(space);
}

cp_symbols *cp_symbols_new(cp_call_tree *tree, const char *const *paths)
{
	cp_symbols *symbols = g_new0(cp_symbols, 1);

	symbols->tree = tree;
	symbols->spaces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_space);
	symbols->binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)cp_binary_free);
	symbols->warnings = cp_warnings_new();
	symbols->finder = cp_binaries_new(paths, symbols->warnings);
	return symbols;
}

void cp_symbols_free(cp_symbols *symbols)
{
	if (symbols) {
		cp_binaries_free(symbols->finder);
		g_hash_table_unref(symbols->spaces);
		g_hash_table_unref(symbols->binaries);
		cp_warnings_free(symbols->warnings);
		g_free(symbols);
	}
}

cp_address_space *cp_symbols_space(cp_symbols *symbols, size_t host, int64_t pid)
{
	g_autofree char *key = g_strdup_printf("%zu %" PRId64, host, pid);
	cp_address_space *space = g_hash_table_lookup(symbols->spaces, key);

	if (!space) {
		space = g_new(cp_address_space, 1);
		space->mappings = g_array_new(FALSE, FALSE, sizeof(mapping));
		space->resolutions =
			g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
		g_hash_table_insert(symbols->spaces, g_steal_pointer(&key), space);
	}
	return space;
}

void cp_symbols_forget_processes(cp_symbols *symbols)
{
	g_hash_table_remove_all(symbols->spaces);
}

cp_mapping_slots cp_mapping_slots_request(cp_event_class *class)
{
	return (cp_mapping_slots){
		.base = cp_event_class_request(class, "baddr"),
		.size = cp_event_class_request(class, "memsz"),
		.path = cp_event_class_request(class, "path"),
		.is_relocated = cp_event_class_request(class, "is_pic"),
		.build_id = cp_event_class_request(class, "build_id"),
	};
}

static mapping *find_mapping(const cp_address_space *space, uint64_t address)
{
	/* The latest wins: a library may be loaded where another one was. */
	for (size_t index = space->mappings->len; index > 0; index--) {
		mapping *candidate = &g_array_index(space->mappings, mapping, index - 1);

		if (address >= candidate->base && address - candidate->base < candidate->size) {
			return candidate;
		}
	}
	return NULL;
}

static const char *read_build_id(cp_symbols *symbols, const cp_field *bytes)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t index = 0; index < cp_field_length(bytes); index++) {
		g_string_append_printf(text, "%02x",
				       (guint8)cp_field_integer(&bytes->elements[index], 0));
	}
	return cp_call_tree_intern(symbols->tree, text->str);
}

void cp_symbols_learn(cp_symbols *symbols, const cp_event *event, const cp_mapping_slots *slots)
{
	cp_address_space *space =
		cp_symbols_space(symbols, event->class->trace->host, cp_event_pid(event));
	const uint64_t base = cp_event_integer(event, slots->base, 0);
	const char *path = cp_event_string(event, slots->path);
	const cp_field *build_id = cp_event_field(event, slots->build_id);
	mapping *known = find_mapping(space, base);

	if (path) {
		const mapping loaded = {
			.base = base,
			.size = cp_event_integer(event, slots->size, 0),
			.is_relocated = cp_event_integer(event, slots->is_relocated, TRUE) != 0,
			.path = cp_call_tree_intern(symbols->tree, path),
			.build_id = "",
		};

		if (known && known->base == base) {
			g_array_remove_index(space->mappings,
					     known - (mapping *)space->mappings->data);
		}
		g_array_append_val(space->mappings, loaded);
		g_hash_table_remove_all(space->resolutions);
	} else if (build_id && known) {
		known->build_id = read_build_id(symbols, build_id);
	}
}

static cp_binary *binary_of(cp_symbols *symbols, const mapping *loaded)
{
	g_autofree char *key = g_strconcat(loaded->build_id, " ", loaded->path, NULL);
	void *binary = NULL;

	if (!g_hash_table_lookup_extended(symbols->binaries, key, NULL, &binary)) {
		binary = cp_binaries_open(symbols->finder, loaded->path, loaded->build_id);
		g_hash_table_insert(symbols->binaries, g_steal_pointer(&key), binary);
	}
	return binary;
}

static uint64_t address_in_file(const mapping *loaded, uint64_t address)
{
	return loaded->is_relocated ? address - loaded->base : address;
}

/* The owner and the line of an address. */
static cp_return_place look_up(cp_symbols *symbols, const mapping *loaded, uint64_t address)
{
	cp_binary *binary = loaded ? binary_of(symbols, loaded) : NULL;
	g_autofree char *name = NULL;
	cp_return_place place = {0};

	if (binary) {
		name = cp_binary_function(binary, address_in_file(loaded, address));
		place.owner = cp_call_tree_intern(symbols->tree, name);
		place.location = cp_binary_location(binary, address_in_file(loaded, address));
		place.location.file = cp_call_tree_intern(symbols->tree, place.location.file);
	}
	return place;
}

static char *name_by_address(cp_symbols *symbols, const mapping *loaded, uint64_t address)
{
	g_autofree char *file = NULL;
	const char *problem = "has no symbols";

	if (!loaded) {
		cp_warn(symbols->warnings, "no-state-dump",
			"Some functions are named by address, which differs from run to run: the trace "
			"does not say what their process had loaded. Enable lttng_ust_statedump:* and "
			"lttng_ust_lib:*, and add the vpid context.");
		return g_strdup_printf("0x%" PRIx64, address);
	}
	if (!binary_of(symbols, loaded)) {
		problem = g_file_test(loaded->path, G_FILE_TEST_EXISTS)
				  ? "is not the build that was traced"
				  : "is missing";
	}
	cp_warn(symbols->warnings, "no-symbols",
		"%s %s, so its functions are named by offset and match no other build. Give the "
		"traced binary or its debug file with --symbols.",
		loaded->path, problem);
	file = g_filename_display_basename(loaded->path);
	return g_strdup_printf("%s+0x%" PRIx64, file, address_in_file(loaded, address));
}

static void note_page_offset(cp_routine *routine, uint64_t address)
{
	const guint offset = address & PAGE_MASK;

	for (size_t index = 0; index < routine->page_offsets->len; index++) {
		if (g_array_index(routine->page_offsets, guint, index) == offset) {
			return;
		}
	}
	g_array_append_val(routine->page_offsets, offset);
}

static guint32 resolve_function(cp_symbols *symbols, const mapping *loaded, uint64_t address)
{
	const cp_return_place place = look_up(symbols, loaded, address);
	g_autofree char *name =
		place.owner ? g_strdup(place.owner) : name_by_address(symbols, loaded, address);
	const guint32 index = cp_call_tree_ensure_routine(symbols->tree, name, CP_ROUTINE_FUNCTION);
	cp_routine *routine = cp_call_tree_routine(symbols->tree, index);

	routine->is_named = place.owner != NULL;
	routine->location = place.location;
	if (loaded && *loaded->build_id) {
		const char *offered = cp_binaries_offered_path(symbols->finder, loaded->build_id);

		routine->build = (cp_build){offered ? cp_call_tree_intern(symbols->tree, offered)
						    : loaded->path,
					    loaded->build_id};
	}
	note_page_offset(routine, address);
	return index;
}

static resolution *ensure_resolution(cp_address_space *space, uint64_t address)
{
	resolution *known = g_hash_table_lookup(space->resolutions, &address);

	if (!known) {
		known = g_new0(resolution, 1);
		known->address = address;
		g_hash_table_add(space->resolutions, known);
	}
	return known;
}

guint32 cp_symbols_function(cp_symbols *symbols, cp_address_space *space, uint64_t address)
{
	resolution *known = ensure_resolution(space, address);

	if (known->routine == CP_ROOT) {
		known->routine = resolve_function(symbols, find_mapping(space, address), address);
	}
	return known->routine;
}

cp_return_place cp_symbols_return_place(cp_symbols *symbols, cp_address_space *space,
					uint64_t address)
{
	resolution *known = ensure_resolution(space, address);

	if (!known->has_place) {
		known->place = look_up(symbols, find_mapping(space, address), address - 1);
		known->has_place = TRUE;
	}
	return known->place;
}

void cp_symbols_warn(const cp_symbols *symbols, cp_warnings *warnings)
{
	cp_warnings_add_all(warnings, symbols->warnings);
}
