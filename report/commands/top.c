// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin top`: the screen on the last seconds of a session that a collector is writing. */
#include <poll.h>

#include "libbase/message.h"
#include "libbase/text.h"
#include "report/commands/commands.h"
#include "report/commands/top_options.h"
#include "report/data/load.h"
#include "report/screen/live_window.h"
#include "report/screen/screen.h"
#include "report/screen/supervisor.h"

/* The collector writes once a second, unless something holds it up. */
#define MAX_UPDATE_DELAY (3 * SECOND)

enum {
	START_MILLISECONDS = 10,
};

struct top {
	const struct selection *selection;
	struct supervisor supervisor;
	struct live_window window;
	struct dataset *data;
	uint64_t shown_at; /* by CLOCK_MONOTONIC */
	bool has_command;
};

static void drop_dataset(struct top *top)
{
	if (top->data)
		dataset_deinit(top->data);
	free(TAKE(top->data));
}

static void top_deinit(struct top *top)
{
	drop_dataset(top);
	live_window_deinit(&top->window);
	supervisor_stop(&top->supervisor);
}

static struct error *show_window(struct top *top, struct browser *browser)
{
	top->shown_at = clock_now(CLOCK_MONOTONIC);
	drop_dataset(top);
	TRY(live_window_update(&top->window));
	top->data = calloc(1, sizeof(*top->data));
	TRY_ALLOC(top->data);
	TRY(dataset_from_profile(top->data, top->selection, &top->window.recent, false));
	return browser_show(browser, top->data);
}

/* The collector's messages are whole lines, and a command that it ran may have added anything. */
static struct error *explain_ending(struct supervisor_report *ending)
{
	static const char lead[] = "hotbin: ";
	char *last = NULL;

	for (char *at = ending->text; (at = strstr(at, lead)); at += strlen(lead))
		last = at + strlen(lead);
	if (!last)
		return error_new("the collector ended with status %d", ending->status);

	const char *cause = strsep(&last, "\n");
	struct error *err =
		ending->status == STATUS_USAGE ? error_usage("%s", cause) : error_new("%s", cause);
	if (!last || *last != ' ')
		return err;
	last += strspn(last, " ");
	return error_hint(err, "%s", strsep(&last, "\n"));
}

static struct error *take_report(struct top *top, struct browser *browser, bool *has_changed)
{
	struct supervisor_report report = supervisor_read(&top->supervisor);

	if (report.kind == REPORT_NOTHING || (report.kind == REPORT_ENDED && browser->has_ended))
		return NULL;
	*has_changed = true;
	if (report.kind == REPORT_SAVE) {
		browser_say(browser, "%s", report.text);
		return NULL;
	}

	browser->has_ended = true;
	if (!report.status) {
		browser_say(browser, "The recording has ended. s saves it, and q quits.");
		return NULL;
	}

	/* `record` exits with its command's status, but keeps three for its own failures. */
	if (top->has_command &&
	    (report.status < STATUS_WRAPPER_FAILED || report.status > STATUS_NOT_FOUND)) {
		browser_say(
			browser,
			"The recording has ended, with exit status %d. s saves it, and q quits.",
			report.status);
		return NULL;
	}
	struct error *cause = explain_ending(&report);
	struct error *err = browser_add_notice(browser, cause->message);
	error_destroy(cause);
	return err;
}

static struct error *poll_recording(void *context, struct browser *browser, bool *has_changed)
{
	struct top *top = context;

	if (browser->wants_save) {
		browser->wants_save = false;
		browser_say(browser, "Saving...");
		supervisor_request_save(&top->supervisor);
	}
	TRY(take_report(top, browser, has_changed));
	if (browser->is_paused)
		return NULL;

	bool has_grown = live_window_has_grown(&top->window);
	bool is_stale = !has_grown && !browser->has_ended &&
			clock_now(CLOCK_MONOTONIC) > top->shown_at + MAX_UPDATE_DELAY;
	*has_changed |= has_grown || is_stale != browser->is_stale;
	browser->is_stale = is_stale;
	return has_grown ? show_window(top, browser) : NULL;
}

/* The screen starts only once the collector has, so that its errors are plain messages. */
static struct error *await_session(const struct top *top)
{
	while (!live_window_has_grown(&top->window)) {
		struct pollfd ended = { .fd = top->supervisor.socket, .events = POLLIN };
		if (poll(&ended, 1, START_MILLISECONDS) <= 0 || live_window_has_grown(&top->window))
			continue;
		struct supervisor_report ending = supervisor_read(&top->supervisor);
		return explain_ending(&ending);
	}
	return NULL;
}

static struct error *run(const struct top_options *options)
{
	CLEANUP(top_deinit)
	struct top top = { &options->selection, SUPERVISOR_NONE, .window = LIVE_WINDOW_NONE,
			   .has_command = options->line.operand_count != 0 };

	TRY(supervisor_start(&top.supervisor,
			     &(struct supervisor_options){ options->record_arguments.items,
							   options->save_directory }));
	top.window.directory = top.supervisor.directory;
	TRY(await_session(&top));

	CLEANUP(screen_close) struct terminal_screen screen = SCREEN_NONE;
	TRY(screen_open(&screen));

	CLEANUP(browser_deinit) struct browser browser = screen_options_browser(&options->screen);
	browser.options.is_live = true;
	TRY(show_window(&top, &browser));
	return screen_run(&screen, &browser, &(struct screen_feed){ poll_recording, &top });
}

struct error *top_command(int argc, const char **argv)
{
	CLEANUP(top_options_deinit) struct top_options options = { 0 };

	TRY(top_options_parse(&options, argc, argv));
	if (options.line.help_shown)
		return NULL;
	TRY(screen_check_terminal("top",
				  "use 'hotbin record -g --duration 5' with the same targets or "
				  "with -s, and then 'hotbin report -l'"));

	AUTO_SANDBOX struct sandbox sandbox = screen_sandbox();
	options.selection.sandbox = &sandbox;
	return run(&options);
}
