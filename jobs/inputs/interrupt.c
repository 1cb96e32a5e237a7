/* SPDX-License-Identifier: MIT */
#include "jobs/inputs/interrupt.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* A signal handler can reach nothing but globals. */
static bt_interrupter *interrupter;
static gboolean is_catching;
static char *last_words;

static void handle_interrupt(G_GNUC_UNUSED int number)
{
	bt_interrupter_set(interrupter);
}

void cp_interrupt_catch(void)
{
	const struct sigaction action = {.sa_handler = handle_interrupt,
					 .sa_flags = SA_RESETHAND | SA_RESTART};
	struct sigaction earlier;

	interrupter = bt_interrupter_create();
	is_catching = sigaction(SIGINT, NULL, &earlier) == 0 && earlier.sa_handler == SIG_DFL;
	if (is_catching) {
		sigaction(SIGINT, &action, NULL);
	}
}

void cp_interrupt_release(void)
{
	if (is_catching) {
		signal(SIGINT, SIG_DFL);
	}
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

static void handle_abort(G_GNUC_UNUSED int number)
{
	G_GNUC_UNUSED const ssize_t written = write(STDERR_FILENO, last_words, strlen(last_words));

	_exit(CP_ERROR_INPUT);
}

void cp_interrupt_blame_aborts_on(const char *path)
{
	static struct sigaction earlier;
	const struct sigaction action = {.sa_handler = handle_abort};

	if (last_words) {
		sigaction(SIGABRT, &earlier, NULL);
		g_clear_pointer(&last_words, g_free);
	}
	if (path) {
		last_words = g_strdup_printf(
			"causalperf: Reading %s stopped at the failed check above. It is most likely "
			"damaged; if babeltrace2 prints all of it, the fault is ours.\n",
			path);
		sigaction(SIGABRT, &action, &earlier);
	}
}
