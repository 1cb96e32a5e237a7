/* SPDX-License-Identifier: MIT */
#pragma once

/* What the names of a server's metrics, counts and sampled functions start with. */
#define CP_SERVER_PREFIX "server."
