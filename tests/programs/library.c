// SPDX-License-Identifier: GPL-3.0-or-later
/* A library for loader.c. Its hot functions are local, and follow an exported decoy. */
#include "burn.h"

void decoy_exported(unsigned milliseconds);
void run(unsigned hot_milliseconds, unsigned beta_milliseconds);

BURNER(decoy_exported)
static BURNER(HOT)
static BURNER(beta)

void run(unsigned hot_milliseconds, unsigned beta_milliseconds)
{
	HOT(hot_milliseconds);
	if (beta_milliseconds)
		beta(beta_milliseconds);
}
