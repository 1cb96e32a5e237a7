/* SPDX-License-Identifier: MIT */
#include "analysis/requests/groups.h"

#include <string.h>

/* The threads of a group that were at work. */
typedef struct {
	/* By actor: the time that it spent on the group's requests. */
	double *held_ns;
	/* Their programs, and the pids of those programs' parents. */
	GHashTable *programs;
	GHashTable *parents;
	const cp_actor *busiest;
	/* When the busiest last worked. */
	int64_t time_ns;
	/* Whether most of the work is done by threads that were started for it. */
	gboolean grows;
	/* Whether the busiest was forked by a process of its own name. */
	gboolean has_master;
} active_threads;

/* A short-lived thread counts as the parent that waits for it. */
static const cp_actor *principal(const cp_replay *replay, const cp_actor *actor)
{
	while (replay->workers[actor->index].is_born_for_request &&
	       replay->workers[actor->index].is_awaited) {
		actor = actor->parent;
	}
	return actor;
}

static void add_work(active_threads *found, const cp_replay *replay, const cp_traced_step *step,
		     double *passing_ns)
{
	const cp_actor *actor = principal(replay, step->actor);
	gboolean is_passing =
		actor->is_born_for_connection || replay->workers[actor->index].is_born_for_request;

	*passing_ns += is_passing ? step->ns : -step->ns;
	found->held_ns[actor->index] += step->ns + 1;
	g_hash_table_add(found->programs, actor->program);
	g_hash_table_add(found->parents, &actor->program->leader->thread->parent_pid);
	if (!found->busiest ||
	    found->held_ns[actor->index] >= found->held_ns[found->busiest->index]) {
		found->busiest = actor;
		found->time_ns = step->time_ns;
	}
}

static void find_active_threads(active_threads *found, const cp_group *group,
				const cp_replay *replay)
{
	double passing_ns = 0;

	for (size_t sample = 0; sample < group->excerpts->len; sample++) {
		const cp_excerpt *excerpt = cp_group_excerpt(group, sample);

		for (size_t index = excerpt->first; index < excerpt->end; index++) {
			const cp_traced_step *step = cp_request_step(excerpt->request, index);

			if (step->actor && !step->is_void &&
			    step->time_ns <= excerpt->deadline_ns) {
				add_work(found, replay, step, &passing_ns);
			}
		}
	}
	found->grows = passing_ns > 0;
}

/* worker-9 and worker-10 are alike. */
static gboolean are_alike(const char *left, const char *right)
{
	for (;; left++, right++) {
		left += strspn(left, "0123456789");
		right += strspn(right, "0123456789");
		if (*left != *right || !*left) {
			return *left == *right;
		}
	}
}

static cp_syscall_kind idle_call(const cp_worker *worker)
{
	cp_syscall_kind commonest = CP_SYSCALL_NONE;

	for (cp_syscall_kind kind = 0; kind < G_N_ELEMENTS(worker->idle_counts); kind++) {
		if (worker->idle_counts[kind] > worker->idle_counts[commonest]) {
			commonest = kind;
		}
	}
	return commonest;
}

/* Whether a process that served nothing was forked by the same master as those that did. */
static gboolean is_spare_process(const active_threads *found, const cp_program *program)
{
	const cp_program *model = found->busiest->program;
	int64_t parent_pid = program->leader->thread->parent_pid;

	return program->host == model->host &&
	       g_str_equal(cp_program_name(program), cp_program_name(model)) &&
	       !g_hash_table_contains(found->parents, &program->pid) &&
	       (parent_pid == model->pid ||
		(parent_pid == model->leader->thread->parent_pid && found->has_master));
}

static gboolean is_member(const active_threads *found, const cp_replay *replay,
			  const cp_actor *actor)
{
	const cp_thread *thread = actor->thread;
	const cp_worker *worker = &replay->workers[actor->index];
	cp_syscall_kind idle = idle_call(&replay->workers[found->busiest->index]);
	gboolean shares_program = g_hash_table_contains(found->programs, actor->program);

	if (actor == found->busiest) {
		return TRUE;
	}
	if (actor->born_ns > found->time_ns || actor->died_ns < found->time_ns ||
	    !are_alike(thread->name, found->busiest->thread->name) ||
	    (!shares_program && !is_spare_process(found, actor->program))) {
		return FALSE;
	}
	/* A main thread that never stirs is more likely to wait for its pool than to be in it. */
	if (actor->syscalls == 0) {
		return thread->tid != thread->pid || !shares_program;
	}
	if (idle_call(worker) != CP_SYSCALL_NONE && found->held_ns[actor->index] > 0) {
		return idle_call(worker) == idle || idle == CP_SYSCALL_NONE;
	}
	return found->held_ns[actor->index] > 0 || (actor->blocking_syscalls & 1U << idle) != 0;
}

static gboolean has_master(const cp_activity *activity, const cp_program *model)
{
	for (size_t index = 0; index < activity->programs->len; index++) {
		const cp_program *program = activity->programs->pdata[index];

		if (program->host == model->host &&
		    program->pid == model->leader->thread->parent_pid &&
		    g_str_equal(cp_program_name(program), cp_program_name(model))) {
			return TRUE;
		}
	}
	return FALSE;
}

unsigned cp_count_pool(const cp_group *group, const cp_replay *replay, const cp_activity *activity,
		       cp_warnings *warnings)
{
	g_autofree double *held_ns = g_new0(double, activity->actors->len);
	g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) parents = g_hash_table_new(g_int64_hash, g_int64_equal);
	active_threads found = {.held_ns = held_ns, .programs = programs, .parents = parents};
	unsigned threads = 0;
	unsigned unseen = 0;

	find_active_threads(&found, group, replay);
	if (!found.busiest || found.grows) {
		return CP_UNLIMITED;
	}
	found.has_master = has_master(activity, found.busiest->program);
	for (size_t index = 0; index < activity->actors->len; index++) {
		const cp_actor *actor = activity->actors->pdata[index];

		if (is_member(&found, replay, actor)) {
			threads++;
			unseen += actor->syscalls == 0;
		}
	}
	if (unseen > 0) {
		cp_warn(warnings, "threads-assumed",
			"%u of the %u threads of %s never ran, and are counted by their name. If they "
			"serve no requests, correct that with --threads %s=N.",
			unseen, threads, group->name, group->name);
	}
	return threads;
}
