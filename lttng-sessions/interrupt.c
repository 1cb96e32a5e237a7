/* SPDX-License-Identifier: MIT */
#include "lttng-sessions/interrupt.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const int caught[] = {SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
static struct sigaction former_actions[G_N_ELEMENTS(caught)];
static volatile sig_atomic_t ending_signal;
static int wake_up = -1;

static gboolean is_output_broken(void)
{
	struct pollfd outputs[] = {{.fd = STDOUT_FILENO}, {.fd = STDERR_FILENO}};

	poll(outputs, G_N_ELEMENTS(outputs), 0);
	return ((outputs[0].revents | outputs[1].revents) & (POLLERR | POLLHUP)) != 0;
}

/* LTTng's daemon hangs up on a request that it refuses, which may raise SIGPIPE too. */
static gboolean ends_the_study(int signal_number)
{
	return signal_number == SIGPIPE ? is_output_broken() : signal_number != SIGCHLD;
}

static void note_signal(int signal_number)
{
	const int saved_errno = errno;

	if (!ending_signal && ends_the_study(signal_number)) {
		ending_signal = signal_number;
	}
	eventfd_write(wake_up, 1);
	errno = saved_errno;
}

void cp_run_signals_catch(void)
{
	const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};

	if (wake_up < 0) {
		wake_up = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	}
	for (size_t index = 0; index < G_N_ELEMENTS(caught); index++) {
		sigaction(caught[index], NULL, &former_actions[index]);
		/* Under nohup, a study goes on when its terminal closes. */
		if (caught[index] != SIGHUP || former_actions[index].sa_handler != SIG_IGN) {
			sigaction(caught[index], &action, NULL);
		}
	}
}

void cp_run_signals_release(void)
{
	for (size_t index = 0; index < G_N_ELEMENTS(caught); index++) {
		sigaction(caught[index], &former_actions[index], NULL);
	}
}

int cp_interrupt_signal(void)
{
	return ending_signal;
}

int cp_interrupt_descriptor(void)
{
	return wake_up;
}

void cp_interrupt_drain(void)
{
	eventfd_t count;

	eventfd_read(wake_up, &count);
}
