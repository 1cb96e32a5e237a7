/* SPDX-License-Identifier: MIT */
#include "sink/waits/columns.h"

#include "sink/waits/follower.h"

typedef struct {
	cp_observer observer;
	cp_follower *follower;
} columns_observer;

static cp_follower *follower_of(cp_observer *observer)
{
	return ((columns_observer *)observer)->follower;
}

static void on_class(cp_observer *observer, cp_event_class *class)
{
	cp_follower_declare(follower_of(observer), class);
}

static void on_event(cp_observer *observer, const cp_event *event)
{
	cp_follower_event(follower_of(observer), event);
}

static void on_loss(cp_observer *observer, const cp_loss *loss)
{
	cp_follower_loss(follower_of(observer), loss);
}

static void on_begin(cp_observer *observer, const cp_window *window)
{
	cp_follower_begin(follower_of(observer), window, FALSE);
}

static void add_stretch(const cp_stretch *stretch, void *data)
{
	int64_t *state_ns = data;

	state_ns[stretch->state] += stretch->end_ns - stretch->begin_ns;
}

static void on_end(cp_observer *observer, cp_window *window)
{
	cp_follower *follower = follower_of(observer);
	const cp_thread *owner = cp_follower_owner(follower, window);
	int64_t state_ns[CP_STATE_COUNT] = {0};

	if (owner && window->begin_ns != CP_NO_TIME &&
	    cp_scheduler_has_seen(cp_follower_scheduler(follower), CP_KERNEL_SWITCH)) {
		cp_critical_path_walk(owner, window->begin_ns, window->end_ns, add_stretch,
				      state_ns);
		for (cp_state state = 0; state < CP_STATE_COUNT; state++) {
			g_autofree char *header = cp_header_new(CP_KIND_WAIT, cp_state_name(state));

			cp_window_add(window, header, (double)state_ns[state]);
		}
	}
	cp_follower_close(follower, window);
}

static void on_drop(cp_observer *observer, const cp_window *window)
{
	cp_follower_close(follower_of(observer), window);
}

static void on_timeline_end(cp_observer *observer)
{
	cp_follower_restart(follower_of(observer));
}

static void free_observer(cp_observer *observer)
{
	cp_follower_free(follower_of(observer));
	g_free(observer);
}

cp_observer *cp_wait_columns_observer_new(void)
{
	columns_observer *self = g_new0(columns_observer, 1);

	self->observer = (cp_observer){
		.declare = on_class,
		.event = on_event,
		.loss = on_loss,
		.window_begin = on_begin,
		.window_end = on_end,
		.window_drop = on_drop,
		.timeline_end = on_timeline_end,
		.free = free_observer,
	};
	self->follower = cp_follower_new();
	return &self->observer;
}
