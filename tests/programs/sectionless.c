// SPDX-License-Identifier: GPL-3.0-or-later
/* Takes 50 page faults in an exported function, and 30 in a static one that follows a decoy. */
#define PAGE_FAULTS 1
#include "burn.h"

void exported(unsigned count);
void decoy_before(unsigned count);

DISTINCT void exported(unsigned count)
{
	getppid();
	for (char *page = NULL; (page = next_page(page, count--));)
		(void)*(volatile char *)page;
}

BURNER(decoy_before)
static BURNER(hidden)

int main(void)
{
	exported(50);
	hidden(30);
	return 0;
}
