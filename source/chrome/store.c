/* SPDX-License-Identifier: MIT */
#include "source/chrome/store.h"

#include <string.h>

#include "base/error.h"
#include "source/chrome/sorter.h"

/* Each name is a column of the table. More than this are values that were put in names. */
#define MAX_NAMES 65536
/* Of more simultaneous events than this, the rest keep the order of the file. */
#define MAX_SIMULTANEOUS 65536
/* Ids for the tracks that have none of their own start here, far above Linux's. */
#define FIRST_MADE_UP_ID (1 << 30)

typedef struct {
	cp_chrome_thread base;
	/* As the file spells them; interned. */
	const char *pid_text;
	const char *tid_text;
	gboolean has_ids;
	/* Its latest complete event. */
	int64_t last_begin_ns;
	int64_t last_end_ns;
} known_thread;

struct cp_chrome_store {
	cp_sorter *sorter;
	GError *failure;
	GStringChunk *texts;
	GHashTable *names;
	GHashTable *threads;
	/* From a process's id in the file: to its name, and to the id that it is given. */
	GHashTable *process_names;
	GHashTable *pids;
	GHashTable *taken_tids;
	int next_made_up_id;
	int64_t floor_ns;
	/* Whether a span is written at its end, as clang does, and so after those within it. */
	gboolean has_inner_spans_first;
	GByteArray *scratch;

	/* Of cp_chrome_item: those of one instant, the last first; and the one after them. */
	GPtrArray *instant;
	cp_chrome_item *ahead;
};

static guint hash_thread(const void *data)
{
	const known_thread *thread = data;

	return g_direct_hash(thread->pid_text) * 31 + g_direct_hash(thread->tid_text);
}

static gboolean equal_threads(const void *left_thread, const void *right_thread)
{
	const known_thread *left = left_thread;
	const known_thread *right = right_thread;

	return left->pid_text == right->pid_text && left->tid_text == right->tid_text;
}

static void free_name(void *data)
{
	cp_chrome_name *name = data;

	g_array_unref(name->fields);
	g_free(name->text);
	g_free(name);
}

cp_chrome_store *cp_chrome_store_new(size_t memory_bytes)
{
	cp_chrome_store *store = g_new0(cp_chrome_store, 1);

	store->sorter = cp_sorter_new(memory_bytes);
	store->texts = g_string_chunk_new(CP_CHROME_MAX_TEXT);
	store->names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_name);
	store->threads = g_hash_table_new_full(hash_thread, equal_threads, g_free, NULL);
	store->process_names = g_hash_table_new(NULL, NULL);
	store->pids = g_hash_table_new(NULL, NULL);
	store->taken_tids = g_hash_table_new(NULL, NULL);
	store->next_made_up_id = FIRST_MADE_UP_ID;
	store->scratch = g_byte_array_new();
	store->instant = g_ptr_array_new_with_free_func(g_free);
	return store;
}

void cp_chrome_store_free(cp_chrome_store *store)
{
	cp_sorter_free(store->sorter);
	g_clear_error(&store->failure);
	g_string_chunk_free(store->texts);
	g_hash_table_unref(store->names);
	g_hash_table_unref(store->threads);
	g_hash_table_unref(store->process_names);
	g_hash_table_unref(store->pids);
	g_hash_table_unref(store->taken_tids);
	g_byte_array_unref(store->scratch);
	g_ptr_array_unref(store->instant);
	g_free(store->ahead);
	g_free(store);
}

static const char *intern(cp_chrome_store *store, const char *text)
{
	return g_string_chunk_insert_const(store->texts, text ? text : "");
}

static known_thread *find_thread(const cp_chrome_store *store, const char *pid, const char *tid)
{
	return g_hash_table_lookup(store->threads,
				   &(known_thread){.pid_text = pid, .tid_text = tid});
}

/* uftrace gives a main thread no tid. */
static known_thread *ensure_thread(cp_chrome_store *store, const cp_chrome_event *event)
{
	const char *pid = intern(store, event->members[CP_CHROME_PID]);
	const char *tid =
		event->members[CP_CHROME_TID] ? intern(store, event->members[CP_CHROME_TID]) : pid;
	known_thread *thread = find_thread(store, pid, tid);

	if (!thread) {
		thread = g_new0(known_thread, 1);
		thread->pid_text = pid;
		thread->tid_text = tid;
		g_hash_table_add(store->threads, thread);
	}
	return thread;
}

/* PyTorch has ids such as "Spans". 0 is the kernel's idle task to the analyses. */
static int choose_id(cp_chrome_store *store, const char *text, GHashTable *taken)
{
	gint64 id;

	if (g_ascii_string_to_signed(text, 10, taken ? 1 : 0, FIRST_MADE_UP_ID - 1, &id, NULL) &&
	    (!taken || g_hash_table_add(taken, GINT_TO_POINTER(id)))) {
		return (int)id;
	}
	return store->next_made_up_id++;
}

/* Only at its first event, so that a track which is merely named takes no other's id. */
static void give_ids(cp_chrome_store *store, known_thread *thread)
{
	void *pid;

	if (!g_hash_table_lookup_extended(store->pids, thread->pid_text, NULL, &pid)) {
		pid = GINT_TO_POINTER(choose_id(store, thread->pid_text, NULL));
		g_hash_table_insert(store->pids, (char *)thread->pid_text, pid);
	}
	thread->base.pid = GPOINTER_TO_INT(pid);
	thread->base.tid = choose_id(store, thread->tid_text, store->taken_tids);
	thread->has_ids = TRUE;
}

static void take_metadata(cp_chrome_store *store, const cp_chrome_event *event)
{
	const char *kind = event->members[CP_CHROME_NAME];

	for (size_t index = 0; index < event->argument_count; index++) {
		const cp_chrome_argument *argument = &event->arguments[index];

		if (!g_str_equal(argument->name, "name")) {
			continue;
		}
		if (g_strcmp0(kind, "thread_name") == 0) {
			ensure_thread(store, event)->base.name = intern(store, argument->value);
		} else if (g_strcmp0(kind, "process_name") == 0) {
			g_hash_table_insert(store->process_names,
					    (char *)intern(store, event->members[CP_CHROME_PID]),
					    (char *)intern(store, argument->value));
		}
	}
}

/* NULL if there are too many. */
static cp_chrome_name *ensure_name(cp_chrome_store *store, const char *text)
{
	cp_chrome_name *name = g_hash_table_lookup(store->names, text);

	if (!name && g_hash_table_size(store->names) < MAX_NAMES) {
		name = g_new0(cp_chrome_name, 1);
		name->text = g_strdup(text);
		name->fields = g_array_new(FALSE, FALSE, sizeof(cp_chrome_field));
		g_hash_table_insert(store->names, name->text, name);
	}
	return name;
}

/* Integers too large for 64 bits are ids, whose digits a real would lose. */
static cp_shape shape_of(const cp_chrome_argument *argument)
{
	if (argument->is_number && strpbrk(argument->value, ".eE")) {
		return CP_SHAPE_OTHER;
	}
	return argument->is_number && g_ascii_string_to_signed(argument->value, 10, G_MININT64,
							       G_MAXINT64, NULL, NULL)
		       ? CP_SHAPE_INTEGER
		       : CP_SHAPE_STRING;
}

/* Returns its interned name, or NULL if there is no room for it. */
static const char *add_field(cp_chrome_store *store, cp_chrome_name *name, cp_chrome_field added)
{
	for (size_t index = 0; index < name->fields->len; index++) {
		cp_chrome_field *field = &g_array_index(name->fields, cp_chrome_field, index);

		if (strcmp(field->name, added.name) != 0) {
			continue;
		}
		if (field->shape != CP_SHAPE_STRING && added.shape != CP_SHAPE_INTEGER) {
			field->shape = added.shape;
		}
		return field->name;
	}
	if (name->fields->len == CP_CHROME_MAX_ARGUMENTS) {
		return NULL;
	}
	added.name = intern(store, added.name);
	g_array_append_val(name->fields, added);
	return added.name;
}

static void append_text(GByteArray *bytes, const char *text)
{
	g_byte_array_append(bytes, (const guint8 *)text, strlen(text) + 1);
}

/* Leaves the whole item in `scratch`. */
static void pack(cp_chrome_store *store, const cp_chrome_item *head, const cp_chrome_event *event)
{
	const char *id = event->members[head->has_global_id ? CP_CHROME_GLOBAL_ID : CP_CHROME_ID];
	GByteArray *bytes = g_byte_array_set_size(store->scratch, 0);

	g_byte_array_append(bytes, (const guint8 *)head, offsetof(cp_chrome_item, texts));
	append_text(bytes, id ? id : "");
	for (size_t index = 0; index < event->argument_count; index++) {
		const cp_chrome_argument *argument = &event->arguments[index];
		const gboolean is_reserved = g_str_equal(argument->name, CP_ASYNC_FIELD);
		const char *name = add_field(
			store, head->name,
			(cp_chrome_field){is_reserved ? CP_ASYNC_FIELD "_" : argument->name,
					  shape_of(argument)});

		if (name) {
			g_byte_array_append(bytes, (const guint8 *)&name, sizeof(name));
			append_text(bytes, argument->value);
			((cp_chrome_item *)bytes->data)->argument_count++;
		}
	}
}

const char *cp_chrome_item_argument(const cp_chrome_item *item, const char *name)
{
	const char *text = item->texts;

	for (size_t index = 0; index < item->argument_count; index++) {
		const char *own_name = text + strlen(text) + 1;

		text = own_name + sizeof(name);
		if (memcmp(own_name, (const void *)&name, sizeof(name)) == 0) {
			return text;
		}
	}
	return NULL;
}

/* FALSE for flows, objects, samples, memory dumps and the like. S, F, T and p are older forms. */
static gboolean find_phase(const char *letter, cp_chrome_phase *phase)
{
	static const char *const letters[] = {
		[CP_CHROME_COMPLETE] = "X",   [CP_CHROME_BEGIN] = "B",
		[CP_CHROME_END] = "E",        [CP_CHROME_ASYNC_BEGIN] = "bS",
		[CP_CHROME_ASYNC_END] = "eF", [CP_CHROME_INSTANT] = "iICnRTp",
	};

	for (*phase = 0; letter && *letter && *phase <= CP_CHROME_INSTANT; ++*phase) {
		if (strchr(letters[*phase], *letter)) {
			return TRUE;
		}
	}
	return FALSE;
}

static gboolean read_times(const cp_chrome_event *event, cp_chrome_item *item, GError **error)
{
	const char *time = event->members[CP_CHROME_TIME];
	const char *duration =
		item->phase == CP_CHROME_COMPLETE ? event->members[CP_CHROME_DURATION] : NULL;

	if (!time) {
		return cp_fail_input(error, "has no \"ts\"");
	}
	item->duration_ns = -1;
	/* The bound leaves an end in range whatever offset is added. */
	return (cp_chrome_parse_microseconds(time, &item->time_ns) &&
		(!duration || cp_chrome_parse_microseconds(duration, &item->duration_ns)) &&
		item->time_ns + item->duration_ns < INT64_MAX / 16 * 7) ||
	       cp_fail_input(
		       error,
		       "has a \"ts\" or \"dur\" that is no time in microseconds before the year 2096");
}

static void note_order(cp_chrome_store *store, known_thread *thread, const cp_chrome_item *item)
{
	thread->base.has_edges |=
		item->phase == CP_CHROME_BEGIN || item->phase == CP_CHROME_ASYNC_BEGIN;
	if (item->phase == CP_CHROME_COMPLETE) {
		const int64_t end_ns = item->time_ns + item->duration_ns;

		store->has_inner_spans_first |=
			item->time_ns < thread->last_begin_ns && end_ns >= thread->last_end_ns;
		thread->last_begin_ns = item->time_ns;
		thread->last_end_ns = end_ns;
	}
	store->floor_ns = MIN(store->floor_ns, item->time_ns);
}

gboolean cp_chrome_store_add(const cp_chrome_event *event, void *data, GError **error)
{
	cp_chrome_store *store = data;
	const char *name = event->members[CP_CHROME_NAME];
	cp_chrome_item item = {.has_global_id = event->members[CP_CHROME_GLOBAL_ID] != NULL};
	known_thread *thread;

	if (g_strcmp0(event->members[CP_CHROME_PHASE], "M") == 0) {
		take_metadata(store, event);
	}
	if (!find_phase(event->members[CP_CHROME_PHASE], &item.phase)) {
		return TRUE;
	}
	if (!read_times(event, &item, error)) {
		return FALSE;
	}
	if (!name || !*name) {
		name = item.phase == CP_CHROME_END || item.phase == CP_CHROME_ASYNC_END ? ""
											: "unnamed";
	}
	item.name = ensure_name(store, name);
	if (!item.name) {
		cp_fail_input(
			&store->failure,
			"its events have more than %d names. Move what varies into their arguments",
			MAX_NAMES);
		return cp_fail_input(error, "is one too many");
	}
	thread = ensure_thread(store, event);
	if (!thread->has_ids) {
		give_ids(store, thread);
	}
	note_order(store, thread, &item);
	item.thread = &thread->base;
	item.category = intern(store, event->members[CP_CHROME_CATEGORY]);
	pack(store, &item, event);
	return cp_sorter_add(store->sorter, item.time_ns, store->scratch->data, store->scratch->len,
			     &store->failure) ||
	       cp_fail_input(error, "cannot be kept");
}

/* uftrace names a thread as if it were a process. */
static void name_thread(void *data, G_GNUC_UNUSED void *value, void *store)
{
	known_thread *thread = data;
	const known_thread *alias = find_thread(store, thread->tid_text, thread->tid_text);
	const gboolean is_alias = alias && !alias->has_ids;
	const char *process =
		g_hash_table_lookup(((cp_chrome_store *)store)->process_names, thread->pid_text);

	if (!thread->base.name && thread->has_ids) {
		thread->base.name = is_alias && alias->base.name ? alias->base.name
				    : process                    ? process
								 : "";
	}
}

/* An end without a name may be that of any span. */
static void share_fields_of_nameless(G_GNUC_UNUSED void *text, void *name, void *data)
{
	cp_chrome_store *store = data;
	const cp_chrome_name *nameless = g_hash_table_lookup(store->names, "");

	for (size_t index = 0; nameless && index < nameless->fields->len; index++) {
		add_field(store, name, g_array_index(nameless->fields, cp_chrome_field, index));
	}
}

static cp_chrome_item *take_sorted(cp_chrome_store *store)
{
	size_t size;
	const void *item = cp_sorter_next(store->sorter, &size, &store->failure);

	return item ? g_memdup2(item, size) : NULL;
}

static gboolean check(cp_chrome_store *store, GError **error)
{
	return !store->failure || cp_fail_input(error, "%s", store->failure->message);
}

gboolean cp_chrome_store_close(cp_chrome_store *store, GError **error)
{
	g_hash_table_foreach(store->threads, name_thread, store);
	g_hash_table_foreach(store->names, share_fields_of_nameless, store);
	store->ahead = store->failure ? NULL : take_sorted(store);
	return check(store, error);
}

int64_t cp_chrome_store_floor_ns(const cp_chrome_store *store)
{
	return store->floor_ns;
}

/*
 * Within an instant, begins and ends keep the order of the file, and so do the instants among
 * them. Complete events follow, the longest first, and then the instants that they hold.
 */
static int64_t lateness_of(const cp_chrome_item *item)
{
	if (item->phase == CP_CHROME_COMPLETE) {
		return item->duration_ns < 0 ? INT64_MIN + 1 : -item->duration_ns;
	}
	return item->phase == CP_CHROME_INSTANT && !item->thread->has_edges ? 1 : INT64_MIN;
}

static int latest_first(const void *left_item, const void *right_item)
{
	const int64_t left = lateness_of(*(const cp_chrome_item *const *)left_item);
	const int64_t right = lateness_of(*(const cp_chrome_item *const *)right_item);

	return (left < right) - (left > right);
}

static void reverse(GPtrArray *items, size_t first, size_t end)
{
	for (; first + 1 < end; first++, end--) {
		void *item = items->pdata[first];

		items->pdata[first] = items->pdata[end - 1];
		items->pdata[end - 1] = item;
	}
}

/* Of complete events with equal times, only the writer's habit tells which holds the other. */
static void order_instant(const cp_chrome_store *store, GPtrArray *items)
{
	g_ptr_array_sort(items, latest_first);
	for (size_t first = 0, end = 0; first < items->len; first = end) {
		const cp_chrome_item *item = items->pdata[first];

		while (end < items->len && lateness_of(items->pdata[end]) == lateness_of(item)) {
			end++;
		}
		if (item->phase != CP_CHROME_COMPLETE || !store->has_inner_spans_first) {
			reverse(items, first, end);
		}
	}
}

cp_chrome_item *cp_chrome_store_next(cp_chrome_store *store, GError **error)
{
	GPtrArray *items = store->instant;

	if (items->len == 0 && store->ahead) {
		const int64_t time_ns = store->ahead->time_ns;

		while (store->ahead && store->ahead->time_ns == time_ns &&
		       items->len < MAX_SIMULTANEOUS) {
			g_ptr_array_add(items, store->ahead);
			store->ahead = take_sorted(store);
		}
		order_instant(store, items);
	}
	return check(store, error) && items->len > 0
		       ? g_ptr_array_steal_index(items, items->len - 1)
		       : NULL;
}
