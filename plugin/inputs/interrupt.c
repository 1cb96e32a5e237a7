/* SPDX-License-Identifier: MIT */
#include "plugin/inputs/interrupt.h"

#include <signal.h>

/* A signal handler can reach nothing but globals. */
static bt_interrupter *interrupter;
static gboolean is_catching;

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
