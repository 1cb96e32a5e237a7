/* SPDX-License-Identifier: MIT */
#pragma once

/* What the edits to a library's source can use. One build holds them all, and one is switched on.
 */

extern int injected_fault;
extern long injected_call_count;
extern double injected_delay_ns;
extern double injected_paid_ns;

void injected_pay_debt(void);
void injected_sleep(void);

#define FAULT(number) (injected_fault == (number))

/* A constant delay per call. Those too short to wait for are added up first. */
#define DELAY(number)                                                                              \
	do {                                                                                       \
		if (FAULT(number) &&                                                               \
		    ++injected_call_count * injected_delay_ns > injected_paid_ns + 1000) {         \
			injected_pay_debt();                                                       \
		}                                                                                  \
	} while (0)
