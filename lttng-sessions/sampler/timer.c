/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/sampler/timer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "lttng-sessions/files.h"
#include "lttng-sessions/sampler/mailbox.h"

#define LIBRARY "causalperf-timer.so"
/* The slots last this long with a hundred busy threads. */
#define DRAIN_MS 10

struct cp_timer {
	char *library;
	int descriptor;
	cp_mailbox *mailbox;
};

void cp_timer_free(cp_timer *timer)
{
	if (timer) {
		if (timer->mailbox != MAP_FAILED) {
			munmap(timer->mailbox, sizeof(cp_mailbox));
		}
		if (timer->descriptor >= 0) {
			close(timer->descriptor);
		}
		g_free(timer->library);
		g_free(timer);
	}
}

static gboolean open_mailbox(cp_timer *timer, GError **error)
{
	timer->descriptor = memfd_create("causalperf-samples", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (timer->descriptor >= 0 && ftruncate(timer->descriptor, sizeof(cp_mailbox)) == 0 &&
	    fcntl(timer->descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0) {
		timer->mailbox = mmap(NULL, sizeof(cp_mailbox), PROT_READ | PROT_WRITE, MAP_SHARED,
				      timer->descriptor, 0);
	}
	return timer->mailbox != MAP_FAILED ||
	       cp_fail_input(error, "Cannot share memory for samples: %s. Check `ulimit -a`.",
			     g_strerror(errno));
}

static gboolean check_library(const char *path, GError **error)
{
	if (access(path, R_OK) != 0) {
		return cp_fail_input(error, "Cannot read %s: %s. Install causalperf again.", path,
				     g_strerror(errno));
	}
	return !strpbrk(path, " :") ||
	       cp_fail_input(error,
			     "LD_PRELOAD cannot name \"%s\". Install causalperf in a folder "
			     "without spaces and colons.",
			     path);
}

cp_timer *cp_timer_new(GError **error)
{
	cp_timer *timer = g_new(cp_timer, 1);

	*timer = (cp_timer){cp_find_own_file(LIBRARY, CP_PKGLIBDIR "/" LIBRARY), -1, MAP_FAILED};
	if (!check_library(timer->library, error) || !open_mailbox(timer, error)) {
		g_clear_pointer(&timer, cp_timer_free);
	}
	return timer;
}

static GStrv prepend(GStrv environment, const char *name, const char *item)
{
	g_autofree char *list = g_strjoin(":", item, g_environ_getenv(environment, name), NULL);

	return g_environ_setenv(environment, name, list, TRUE);
}

GStrv cp_timer_environ(const cp_timer *timer, GStrv environment)
{
	/* Unlike a descriptor, a path reaches the children of a program that closes them all. */
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), timer->descriptor);

	environment = prepend(environment, "LD_PRELOAD", timer->library);
	/* A program with AddressSanitizer would refuse to start behind another library. */
	environment = prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
	return g_environ_setenv(environment, CP_MAILBOX_VARIABLE, path, TRUE);
}

void cp_timer_reset(cp_timer *timer)
{
	for (size_t index = 0; index < CP_MAILBOX_SLOTS; index++) {
		timer->mailbox->states[index] = CP_SLOT_FREE;
	}
	timer->mailbox->lost_count = 0;
}

void cp_timer_wait(int descriptor)
{
	poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, DRAIN_MS);
}

static void read_slot(const cp_mailbox_slot *slot, unsigned state, cp_spool *spool)
{
	/* Read once, since a program with a stray pointer can write here. */
	const uint64_t claimed = __atomic_load_n(&slot->size, __ATOMIC_RELAXED);
	const size_t size = MIN(claimed, sizeof(slot->bytes));
	g_autofree char *text = state == CP_SLOT_SAMPLE ? NULL : g_strndup(slot->bytes, size);
	char *rest = text;

	if (state == CP_SLOT_SAMPLE) {
		cp_spool_add_sample(spool, &slot->thread, slot->bytes, size);
	} else if (state == CP_SLOT_PROGRAM) {
		cp_spool_add_program(spool, &slot->thread, text);
	}
	while (state == CP_SLOT_MAPPINGS && rest) {
		cp_spool_add_mapping(spool, &slot->thread, strsep(&rest, "\n"));
	}
}

void cp_timer_drain(cp_timer *timer, cp_spool *spool)
{
	cp_mailbox *mailbox = timer->mailbox;
	const unsigned lost_count = atomic_exchange(&mailbox->lost_count, 0);

	for (size_t index = 0; index < CP_MAILBOX_SLOTS; index++) {
		const unsigned state = mailbox->states[index];

		if (state != CP_SLOT_FREE && state != CP_SLOT_TAKEN) {
			read_slot(&mailbox->slots[index], state, spool);
			mailbox->states[index] = CP_SLOT_FREE;
		}
	}
	if (lost_count > 0) {
		cp_spool_add_loss(spool, lost_count);
	}
}
