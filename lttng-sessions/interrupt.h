/* SPDX-License-Identifier: MIT */
#pragma once

/*
 * From now on, the signals that would end the process are only noted, so that it can clean up
 * first. Signals belong to the whole process, and so does this state.
 */
void cp_run_signals_catch(void);

/* Gives those signals back the effect that they had. */
void cp_run_signals_release(void);

/* The signal that asked the process to end, or 0. */
int cp_interrupt_signal(void);

/* Becomes readable at such a signal, and when a child ends. cp_interrupt_drain() empties it. */
int cp_interrupt_descriptor(void);
void cp_interrupt_drain(void);
