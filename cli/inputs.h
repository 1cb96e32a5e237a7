/* SPDX-License-Identifier: MIT */
#pragma once

#include "plugin/inputs.h"
