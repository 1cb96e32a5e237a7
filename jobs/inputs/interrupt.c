/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/interrupt.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* A signal handler can reach nothing but globals. */
static bt_interrupter *interrupter;
static gboolean is_catching;
static char *words_on_abort;
static char *words_on_shrinking;

static void handle_interrupt(G_GNUC_UNUSED int number)
{
	bt_interrupter_set(interrupter);
}

void cp_interrupt_defer(gboolean defers)
{
	const struct sigaction action = {.sa_handler = defers ? handle_interrupt : SIG_DFL,
					 .sa_flags = SA_RESETHAND | SA_RESTART};

	if (is_catching) {
		sigaction(SIGINT, &action, NULL);
	}
}

void cp_interrupt_catch(void)
{
	struct sigaction earlier;

	interrupter = bt_interrupter_create();
	is_catching = sigaction(SIGINT, NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL;
	cp_interrupt_defer(TRUE);
}

void cp_interrupt_release(void)
{
	cp_interrupt_defer(FALSE);
	is_catching = FALSE;
	BT_INTERRUPTER_PUT_REF_AND_RESET(interrupter);
}

gboolean cp_interrupt_happened(void)
{
	return bt_interrupter_is_set(interrupter);
}

const bt_interrupter *cp_interrupt_interrupter(void)
{
	return interrupter;
}

static void handle_fault(int number)
{
	const char *words = number == SIGBUS ? words_on_shrinking : words_on_abort;
	G_GNUC_UNUSED const ssize_t written = write(STDERR_FILENO, words, strlen(words));

	_exit(CP_ERROR_INPUT);
}

void cp_interrupt_blame_faults_on(const char *path)
{
	static struct sigaction earlier_abort;
	static struct sigaction earlier_bus;
	const struct sigaction action = {.sa_handler = handle_fault};

	if (words_on_abort) {
		sigaction(SIGABRT, &earlier_abort, NULL);
		sigaction(SIGBUS, &earlier_bus, NULL);
		g_clear_pointer(&words_on_abort, g_free);
		g_clear_pointer(&words_on_shrinking, g_free);
	}
	if (path) {
		words_on_abort = g_strdup_printf(
			"causalperf: Reading %s stopped at the failed check above. It is most likely "
			"damaged; if babeltrace2 prints all of it, the fault is ours.\n",
			path);
		words_on_shrinking = g_strdup_printf(
			"causalperf: Cannot read all of %s: it shrank or changed while it was read. "
			"Wait until it is written, or read a copy.\n",
			path);
		sigaction(SIGABRT, &action, &earlier_abort);
		sigaction(SIGBUS, &action, &earlier_bus);
	}
}
