/* SPDX-License-Identifier: MIT */
#include "sink/samples/observer.h"

#include "sink/samples/resolver.h"

/*
 * Events have neither mappings nor copies of stacks, so each perf.data is read a second time, in
 * step with its events.
 */
typedef struct {
	const cp_trace *trace;
	/* NULL if it samples no time. */
	cp_stack_reader *reader;
	/* The first sample that no event has reached; NULL at the end. */
	const cp_perf_chain *next;
	/* From an open window to its cp_folded. */
	GHashTable *folded_of_window;
} sampled_file;

typedef struct {
	cp_observer base;
	cp_sample_store *store;
	const cp_reading *reading;
	cp_resolver *resolver;
	/* Of this timeline. */
	GPtrArray *files;
	GPtrArray *windows;
} sample_observer;

static void free_file(void *pointer)
{
	sampled_file *file = pointer;

	g_hash_table_unref(file->folded_of_window);
	cp_stack_reader_free(file->reader);
	g_free(file);
}

static sampled_file *find_file(const sample_observer *self, const cp_trace *trace)
{
	for (size_t index = 0; index < self->files->len; index++) {
		if (((const sampled_file *)self->files->pdata[index])->trace == trace) {
			return self->files->pdata[index];
		}
	}
	return NULL;
}

/* Damage needs no report here, since the events' own reader meets it too. */
static void declare(cp_observer *observer, cp_event_class *class)
{
	sample_observer *self = (sample_observer *)observer;
	uint64_t flaws[CP_SAMPLE_FLAW_COUNT] = {0};
	sampled_file *file;

	if (class->trace->tracer != CP_TRACER_PERF || find_file(self, class->trace)) {
		return;
	}
	file = g_new0(sampled_file, 1);
	file->trace = class->trace;
	file->folded_of_window =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cp_folded_free);
	g_ptr_array_add(self->files, file);
	if (cp_perf_content_of(class->trace->location) != CP_PERF_SAMPLES_NO_TIME) {
		file->reader = cp_stack_reader_open(self->resolver, class->trace->location, NULL);
	}
	if (file->reader) {
		file->next = cp_stack_reader_next(file->reader, NULL);
		cp_stack_reader_count_flaws(file->reader, flaws);
		/* The windows report their losses themselves. */
		flaws[CP_SAMPLES_LOST] = 0;
		cp_sample_store_add_flaws(self->store, flaws);
	}
}

static gboolean is_admitted(const cp_reading *reading, const cp_perf_chain *sample)
{
	gboolean is_on_cpu = reading->cpus->len == 0;

	for (size_t index = 0; index < reading->cpus->len; index++) {
		is_on_cpu |= g_array_index(reading->cpus, int64_t, index) == sample->cpu;
	}
	return is_on_cpu &&
	       cp_reading_admits_thread(reading, sample->procname, sample->pid, sample->tid);
}

static void add_sample(const sample_observer *self, const sampled_file *file)
{
	for (size_t index = 0; index < self->windows->len; index++) {
		cp_window *window = self->windows->pdata[index];
		cp_folded *folded;

		if (!cp_window_covers(window, file->trace->host, file->next->pid,
				      file->next->tid)) {
			continue;
		}
		folded = g_hash_table_lookup(file->folded_of_window, window);
		if (!folded) {
			folded = cp_stack_reader_new_folded(file->reader);
			g_hash_table_insert(file->folded_of_window, window, folded);
		}
		cp_stack_reader_add(file->reader, folded);
	}
}

static void see_event(cp_observer *observer, const cp_event *event)
{
	const sample_observer *self = (const sample_observer *)observer;
	const int64_t time_ns = event->record->time_ns;
	sampled_file *file = find_file(self, event->class->trace);

	while (file && file->next &&
	       (time_ns == CP_NO_TIME ||
		(int64_t)file->next->time_ns + file->trace->offset_ns <= time_ns)) {
		if (is_admitted(self->reading, file->next)) {
			add_sample(self, file);
		}
		file->next = cp_stack_reader_next(file->reader, NULL);
	}
}

static void begin_window(cp_observer *observer, const cp_window *window)
{
	g_ptr_array_add(((sample_observer *)observer)->windows, (void *)window);
}

static void drop_window(cp_observer *observer, const cp_window *window)
{
	const sample_observer *self = (const sample_observer *)observer;

	for (size_t index = 0; index < self->files->len; index++) {
		g_hash_table_remove(((sampled_file *)self->files->pdata[index])->folded_of_window,
				    window);
	}
	g_ptr_array_remove_fast(self->windows, (void *)window);
}

static void end_window(cp_observer *observer, cp_window *window)
{
	const sample_observer *self = (const sample_observer *)observer;
	gboolean is_sampled = FALSE;

	for (size_t index = 0; index < self->files->len; index++) {
		const sampled_file *file = self->files->pdata[index];
		const cp_folded *folded = g_hash_table_lookup(file->folded_of_window, window);

		/* Of a window before the first sample or after the last, nothing is known. */
		is_sampled |= folded || (file->next && file->trace->has_events);
		if (folded) {
			cp_sample_store_add(self->store, folded, "");
		}
	}
	if (is_sampled) {
		cp_sample_store_end_row(self->store, window->row);
	}
	drop_window(observer, window);
}

static void end_timeline(cp_observer *observer)
{
	g_ptr_array_set_size(((sample_observer *)observer)->files, 0);
}

static gboolean finish(cp_observer *observer, G_GNUC_UNUSED cp_table *table, cp_warnings *warnings,
		       G_GNUC_UNUSED GError **error)
{
	cp_resolver_warn(((sample_observer *)observer)->resolver, warnings);
	return TRUE;
}

static void free_observer(cp_observer *observer)
{
	sample_observer *self = (sample_observer *)observer;

	g_ptr_array_unref(self->windows);
	g_ptr_array_unref(self->files);
	cp_resolver_free(self->resolver);
	g_free(self);
}

cp_observer *cp_sample_observer_new(cp_sample_store *store, const cp_reading *reading)
{
	sample_observer *self = g_new0(sample_observer, 1);

	self->base = (cp_observer){
		.declare = declare,
		.event = see_event,
		.window_begin = begin_window,
		.window_end = end_window,
		.window_drop = drop_window,
		.timeline_end = end_timeline,
		.finish = finish,
		.free = free_observer,
	};
	self->store = store;
	self->reading = reading;
	self->resolver = cp_resolver_new(reading->symbol_paths);
	self->files = g_ptr_array_new_with_free_func(free_file);
	self->windows = g_ptr_array_new();
	return &self->base;
}
