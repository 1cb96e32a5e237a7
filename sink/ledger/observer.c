/* SPDX-License-Identifier: MIT */
#include "sink/ledger/observer.h"

#include "base/text.h"
#include "sink/calls/classes.h"
#include "sink/ledger/background.h"
#include "sink/ledger/fields.h"
#include "sink/waits/names.h"

/* An entry that has come so often without any exit is a plain event. */
#define ENTRIES_WITHOUT_EXIT 8
/* A thread that has served no window for this many windows is forgotten. */
#define FORGET_AFTER 65536

/* The scheduler's and the timers' own events are what the waits are made of. */
static const char *const bookkeeping[] = {
	"sched*", "timer*", "hrtimer*", "irq*", "softirq*",
	"power*", "rcu*",   "x86_irq*", "ipi*", NULL,
};

typedef struct {
	cp_field_notes *fields;
	gboolean is_kernel;
	gboolean is_syscall;
	gboolean is_bookkeeping;
	/* Whether its events begin windows, and so are not in the window before. */
	gboolean begins;
	/* The slot of the field that pairs the windows' edges, once that is known. */
	const char *key_field;
	cp_slot key;
	/* Its interned name, or its span's, and the item that counts it; set when first needed. */
	const char *name;
	guint32 count;
	size_t entry_count;
} class_notes;

typedef struct kept_window kept_window;

/* A thread that works, or has worked, for a window. */
typedef struct {
	int64_t key;
	/* The window that it took up last, among those that are open; or NULL. */
	kept_window *current;
	guint32 latest_tag;
	/* Its latest run of events for one window, begins aside, and whether that ended the window.
	 */
	guint32 turn_tag;
	int64_t turn_begin_ns;
	int64_t turn_end_ns;
	gboolean has_turn;
	gboolean has_finished_turn;
} serving_thread;

struct kept_window {
	cp_sheet *sheet;
	guint32 tag;
	uint64_t key;
	/* The thread that has it, and its neighbours among that thread's windows, oldest first. */
	serving_thread *thread;
	kept_window *older;
	kept_window *newer;
	/* The time of its latest event, and whether it has had any since its begin. */
	int64_t latest_ns;
	gboolean is_started;
	cp_background background;
};

typedef struct {
	cp_observer base;
	cp_ledger *ledger;
	cp_delay_finder *delays;
	cp_symbols *symbols;
	cp_call_classes *calls;
	/* Of class_notes. */
	GArray *classes;
	/* To kept_window: from a cp_window, and from a key. */
	GHashTable *open;
	GHashTable *keyed;
	/* Interned, or NULL. */
	const char *key_field;
	GHashTable *workers;
	GPtrArray *spare;
	cp_background background;
} ledger_observer;

static class_notes *notes_of(const ledger_observer *self, const cp_event *event)
{
	return &g_array_index(self->classes, class_notes, event->class->index);
}

static const char *intern(const ledger_observer *self, const char *text)
{
	return cp_call_tree_intern(cp_ledger_tree(self->ledger), text);
}

static void see_class(cp_observer *observer, cp_event_class *class)
{
	ledger_observer *self = (ledger_observer *)observer;
	const gboolean is_kernel = cp_class_is_kernel(class);
	const cp_kernel_event_kind kind =
		is_kernel ? cp_event_meaning_of(class->name).kind : CP_KERNEL_IGNORED;
	const class_notes notes = {
		.fields = cp_field_notes_new(self->ledger, class),
		.is_kernel = is_kernel,
		.is_syscall = kind == CP_KERNEL_SYSCALL_ENTRY || kind == CP_KERNEL_SYSCALL_EXIT,
		.is_bookkeeping = is_kernel && cp_matches_any(class->name, bookkeeping),
	};

	if (!is_kernel) {
		cp_event_class_request_origin(class, CP_ORIGIN_NAME);
	}
	cp_delay_finder_declare(self->delays, class);
	cp_call_classes_declare(self->calls, class);
	g_array_append_val(self->classes, notes);
}

/* Each CPU has an idle thread of its own. */
static int64_t thread_key(size_t host, int64_t tid, int64_t cpu)
{
	return (int64_t)((uint64_t)host << 40) + (tid == 0 ? -2 - (cpu & G_MAXINT32) : (gint32)tid);
}

static serving_thread *find_worker(const ledger_observer *self, const cp_event *event)
{
	const int64_t key =
		thread_key(event->class->trace->host, cp_event_tid(event), cp_event_cpu(event));

	return g_hash_table_lookup(self->workers, &key);
}

static serving_thread *ensure_worker(ledger_observer *self, int64_t key)
{
	serving_thread *thread = g_hash_table_lookup(self->workers, &key);

	if (!thread) {
		thread = g_new0(serving_thread, 1);
		thread->key = key;
		g_hash_table_insert(self->workers, &thread->key, thread);
	}
	return thread;
}

static void detach(kept_window *window)
{
	if (window->newer) {
		window->newer->older = window->older;
	} else if (window->thread) {
		window->thread->current = window->older;
	}
	if (window->older) {
		window->older->newer = window->newer;
	}
	window->thread = NULL;
	window->older = NULL;
	window->newer = NULL;
}

static void attach(kept_window *window, serving_thread *thread)
{
	detach(window);
	window->thread = thread;
	window->older = thread->current;
	if (thread->current) {
		thread->current->newer = window;
	}
	thread->current = window;
	thread->latest_tag = MAX(thread->latest_tag, window->tag);
}

/*
 * A window that a thread takes up right after another was waiting for it: since its begin if the
 * other was older and has ended, and otherwise for as long as the other's events went on.
 */
static void infer_queue(kept_window *window, const serving_thread *thread, int64_t time_ns)
{
	const gboolean is_next_in_line =
		!window->is_started && thread->has_finished_turn && thread->turn_tag < window->tag;

	if (is_next_in_line) {
		cp_sheet_infer_queue(window->sheet, window->latest_ns, thread->turn_end_ns,
				     thread->turn_tag);
	} else if ((double)time_ns - (double)thread->turn_end_ns <
		   (double)thread->turn_end_ns - (double)thread->turn_begin_ns) {
		cp_sheet_infer_queue(window->sheet, MAX(window->latest_ns, thread->turn_begin_ns),
				     thread->turn_end_ns, thread->turn_tag);
	}
}

/* The event bears the window's key, so its thread works for that window from here on. */
static void take_turn(ledger_observer *self, kept_window *window, const cp_event *event)
{
	const int64_t tid = cp_event_tid(event);
	serving_thread *thread = ensure_worker(
		self, thread_key(event->class->trace->host, tid, cp_event_cpu(event)));

	if (!thread->has_turn || thread->turn_tag != window->tag) {
		if (thread->has_turn && tid != CP_UNKNOWN) {
			infer_queue(window, thread, event->time_ns);
		}
		thread->has_turn = TRUE;
		thread->has_finished_turn = FALSE;
		thread->turn_tag = window->tag;
		thread->turn_begin_ns = event->time_ns;
	}
	thread->turn_end_ns = event->time_ns;
	window->latest_ns = event->time_ns;
	window->is_started = TRUE;
	if (window->thread != thread) {
		cp_sheet_leave_kernel(window->sheet, event->time_ns);
	}
	attach(window, thread);
}

/* The window that an event belongs to: by its key if it has one, or else by its thread. */
static kept_window *find_window(ledger_observer *self, class_notes *notes, const cp_event *event)
{
	const cp_field *field = NULL;
	const serving_thread *thread = NULL;

	if (g_hash_table_size(self->open) == 0) {
		return NULL;
	}
	if (notes->key_field != self->key_field) {
		notes->key_field = self->key_field;
		notes->key = self->key_field && !notes->is_kernel
				     ? cp_field_notes_slot(notes->fields, self->key_field)
				     : CP_NO_SLOT;
	}
	field = cp_event_field(event, notes->key);
	thread = find_worker(self, event);
	if (field) {
		const uint64_t key = cp_field_key(field);
		/* Processes may use the same keys. */
		kept_window *window = thread && thread->current && thread->current->key == key
					      ? thread->current
					      : g_hash_table_lookup(self->keyed, &key);

		if (window) {
			take_turn(self, window, event);
			return window;
		}
	}
	return thread ? thread->current : NULL;
}

static void see_function(ledger_observer *self, cp_sheet *sheet, const cp_call_class *class,
			 const cp_event *event)
{
	const cp_slot slot = cp_event_field(event, class->address) ? class->address : class->ip;
	const uint64_t address = cp_event_integer(event, slot, 0);
	cp_address_space *space =
		cp_symbols_space(self->symbols, event->class->trace->host, cp_event_pid(event));
	const guint32 routine =
		address != 0 ? cp_symbols_function(self->symbols, space, address) : CP_ROOT;

	if (class->role == CP_CALL_FUNCTION_EXIT) {
		cp_sheet_leave(sheet, routine, NULL, event->time_ns);
	} else if (routine != CP_ROOT) {
		cp_sheet_enter(sheet, routine, FALSE, event->time_ns);
	}
}

static void count_event(ledger_observer *self, cp_sheet *sheet, class_notes *notes,
			const cp_call_class *class, const cp_event *event)
{
	if (!notes->name) {
		const cp_item item = {
			.kind = CP_ITEM_COUNT,
			.name = class->name,
			.node = class->routine,
			.is_span = class->role == CP_CALL_SPAN_ENTRY,
			.is_involuntary = notes->is_kernel && !notes->is_syscall,
		};

		notes->name = class->name;
		notes->count = cp_ledger_ensure_item(self->ledger, &item);
	}
	cp_sheet_add(sheet, notes->count, 1, event->time_ns);
}

/* An asynchronous span outlives its thread's work, so it is a part only of the window of its id. */
static gboolean nests_in(const kept_window *window, const cp_event *event)
{
	const cp_field *id = cp_event_field(event, event->class->async_id);

	return !id || cp_field_key(id) == window->key;
}

static void see_own_event(ledger_observer *self, const kept_window *window, class_notes *notes,
			  const cp_call_class *class, const cp_event *event)
{
	const gboolean is_involuntary = notes->is_kernel && !notes->is_syscall;
	const gboolean is_paired =
		class->span && class->span->routine != CP_ROOT && nests_in(window, event);
	cp_sheet *sheet = window->sheet;

	if (is_paired && class->role == CP_CALL_SPAN_EXIT) {
		if (!notes->name) {
			notes->name = cp_ledger_routine_name(self->ledger, class->span->routine);
		}
		cp_sheet_leave(sheet, class->span->routine, is_involuntary ? NULL : notes->name,
			       event->time_ns);
	} else if (is_paired &&
		   (class->span->has_exited || notes->entry_count++ < ENTRIES_WITHOUT_EXIT)) {
		if (!class->span->has_exited) {
			cp_sheet_leave(sheet, class->span->routine, NULL, event->time_ns);
		}
		cp_sheet_enter(sheet, class->routine, is_involuntary, event->time_ns);
	} else if (!is_involuntary) {
		cp_sheet_pass(sheet, class->name, event->time_ns);
	}
	if (cp_sheet_is_interrupted(sheet) || notes->is_bookkeeping) {
		return;
	}
	if (class->role != CP_CALL_SPAN_EXIT) {
		count_event(self, sheet, notes, class, event);
	}
	cp_field_notes_take(notes->fields, event, FALSE, sheet);
}

static void see_event(cp_observer *observer, const cp_event *event)
{
	ledger_observer *self = (ledger_observer *)observer;
	const cp_call_class *class = cp_call_classes_find(self->calls, event);
	class_notes *notes = notes_of(self, event);
	kept_window *window = NULL;

	cp_delay_finder_event(self->delays, event);
	if (class->role == CP_CALL_BINARIES) {
		cp_symbols_learn(self->symbols, event, &class->mapping);
	}
	if (class->role < CP_CALL_FUNCTION_ENTRY || notes->begins || event->time_ns == CP_NO_TIME ||
	    event->class->kind == CP_EVENT_SAMPLE || (notes->is_bookkeeping && !class->span)) {
		return;
	}
	window = find_window(self, notes, event);
	if (window && class->role <= CP_CALL_FUNCTION_EXIT) {
		see_function(self, window->sheet, class, event);
	} else if (window) {
		see_own_event(self, window, notes, class, event);
	} else if (class->span && class->span->routine != CP_ROOT && !notes->is_kernel) {
		cp_background_note(&self->background, class->span->routine,
				   class->role == CP_CALL_SPAN_ENTRY, event->time_ns);
	}
}

static void see_loss(cp_observer *observer, const cp_loss *loss)
{
	cp_delay_finder_loss(((ledger_observer *)observer)->delays, loss);
}

static void free_window(void *data)
{
	cp_sheet_free(((kept_window *)data)->sheet);
	g_free(data);
}

static gboolean is_forgotten(G_GNUC_UNUSED void *key, void *value, void *tag)
{
	const serving_thread *thread = value;

	return !thread->current && thread->latest_tag + FORGET_AFTER < GPOINTER_TO_UINT(tag);
}

static kept_window *new_window(ledger_observer *self)
{
	kept_window *own = NULL;

	if (self->spare->len > 0) {
		own = g_ptr_array_steal_index_fast(self->spare, self->spare->len - 1);
	} else {
		own = g_new0(kept_window, 1);
		own->sheet = cp_sheet_new(self->ledger);
	}
	own->tag = cp_ledger_new_tag(self->ledger);
	own->is_started = FALSE;
	own->background = self->background;
	if (own->tag % FORGET_AFTER == 0) {
		g_hash_table_foreach_remove(self->workers, is_forgotten,
					    GUINT_TO_POINTER(own->tag));
	}
	return own;
}

static void see_begin(ledger_observer *self, kept_window *own, const cp_window *window)
{
	const cp_event *edge = window->edge;
	const cp_call_class *class = cp_call_classes_find(self->calls, edge);
	class_notes *notes = notes_of(self, edge);
	const gboolean is_plain = class->role > CP_CALL_FUNCTION_EXIT && !notes->is_bookkeeping;

	cp_sheet_open(own->sheet, window->begin_ns, is_plain ? class->name : NULL);
	cp_field_notes_take(notes->fields, edge, TRUE, own->sheet);
	attach(own, ensure_worker(self, thread_key(window->host, window->tid, cp_event_cpu(edge))));
	if (is_plain && !notes->begins && class->role == CP_CALL_SPAN_ENTRY) {
		/* The first of them was taken for the background. */
		cp_background_note(&self->background, class->routine, FALSE, window->begin_ns);
		own->background = self->background;
	}
	notes->begins = is_plain;
}

static void begin_window(cp_observer *observer, const cp_window *window)
{
	ledger_observer *self = (ledger_observer *)observer;
	kept_window *own = new_window(self);

	own->key = window->key;
	own->latest_ns = window->begin_ns;
	g_hash_table_insert(self->open, (void *)window, own);
	if (window->key_field) {
		self->key_field = intern(self, window->key_field);
		g_hash_table_replace(self->keyed, &own->key, own);
	}
	if (window->edge) {
		see_begin(self, own, window);
	} else {
		cp_sheet_open(own->sheet, window->begin_ns, NULL);
	}
	cp_delay_finder_begin(self->delays, window, own->tag);
}

static void release(ledger_observer *self, const cp_window *window, kept_window *own)
{
	if (own->thread && own->thread->turn_tag == own->tag) {
		own->thread->has_finished_turn = TRUE;
	}
	detach(own);
	if (g_hash_table_lookup(self->keyed, &own->key) == own) {
		g_hash_table_remove(self->keyed, &own->key);
	}
	g_hash_table_steal(self->open, window);
	g_ptr_array_add(self->spare, own);
}

static void end_window(cp_observer *observer, cp_window *window)
{
	ledger_observer *self = (ledger_observer *)observer;
	kept_window *own = g_hash_table_lookup(self->open, window);
	const GArray *delays = cp_delay_finder_end(self->delays, window);
	cp_ledger_record record = {.tid = window->tid};

	if (window->edge && cp_event_tid(window->edge) == window->end_tid) {
		record.thread = intern(self, cp_event_comm(window->edge));
	}
	if (window->begin_ns != CP_NO_TIME) {
		cp_background_book(&self->background, &own->background, window->begin_ns,
				   window->end_ns, self->ledger, own->sheet);
	}
	cp_sheet_close(own->sheet, window->end_ns, delays, &record);
	cp_ledger_set_record(self->ledger, window->row, own->tag, &record);
	release(self, window, own);
}

static void drop_window(cp_observer *observer, const cp_window *window)
{
	ledger_observer *self = (ledger_observer *)observer;

	cp_delay_finder_drop(self->delays, window);
	release(self, window, g_hash_table_lookup(self->open, window));
}

static void end_timeline(cp_observer *observer)
{
	ledger_observer *self = (ledger_observer *)observer;

	cp_delay_finder_restart(self->delays);
	cp_symbols_forget_processes(self->symbols);
	cp_call_classes_end_timeline(self->calls);
	g_array_set_size(self->classes, 0);
	g_hash_table_remove_all(self->workers);
	self->key_field = NULL;
	self->background = (cp_background){0};
}

static gboolean finish(cp_observer *observer, G_GNUC_UNUSED cp_table *table, cp_warnings *warnings,
		       G_GNUC_UNUSED GError **error)
{
	const ledger_observer *self = (ledger_observer *)observer;

	cp_delay_finder_warn(self->delays, warnings);
	cp_symbols_warn(self->symbols, warnings);
	return TRUE;
}

static void free_observer(cp_observer *observer)
{
	ledger_observer *self = (ledger_observer *)observer;

	g_ptr_array_unref(self->spare);
	g_hash_table_unref(self->workers);
	g_hash_table_unref(self->keyed);
	g_hash_table_unref(self->open);
	g_array_unref(self->classes);
	cp_call_classes_free(self->calls);
	cp_symbols_free(self->symbols);
	cp_delay_finder_free(self->delays);
	cp_ledger_free(self->ledger);
	g_free(self);
}

static void clear_class(void *data)
{
	cp_field_notes_free(((class_notes *)data)->fields);
}

cp_observer *cp_ledger_observer_new(const char *const *symbol_paths)
{
	ledger_observer *self = g_new0(ledger_observer, 1);

	self->base = (cp_observer){
		.declare = see_class,
		.event = see_event,
		.loss = see_loss,
		.window_begin = begin_window,
		.window_end = end_window,
		.window_drop = drop_window,
		.timeline_end = end_timeline,
		.finish = finish,
		.free = free_observer,
	};
	self->ledger = cp_ledger_new();
	self->delays = cp_delay_finder_new();
	self->symbols = cp_symbols_new(cp_ledger_tree(self->ledger), symbol_paths);
	self->calls = cp_call_classes_new(cp_ledger_tree(self->ledger));
	self->classes = g_array_new(FALSE, FALSE, sizeof(class_notes));
	g_array_set_clear_func(self->classes, clear_class);
	self->open = g_hash_table_new_full(NULL, NULL, NULL, free_window);
	self->keyed = g_hash_table_new(g_int64_hash, g_int64_equal);
	self->workers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	self->spare = g_ptr_array_new_with_free_func(free_window);
	return &self->base;
}

const cp_ledger *cp_ledger_observer_result(const cp_observer *observer)
{
	return ((const ledger_observer *)observer)->ledger;
}
