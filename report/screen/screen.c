// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/screen.h"

#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "report/formats/terminal.h"
#include "report/screen/draw.h"

enum {
	FEED_MILLISECONDS = 125,
	ESCAPE_MILLISECONDS = 25, /* how long the rest of a key's escape sequence may take */
};

struct error *screen_check_terminal(const char *command, const char *instead)
{
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return NULL;
	return error_hint(error_new("%s needs a terminal, and its %s is none", command,
				    isatty(STDOUT_FILENO) ? "input" : "output"),
			  "%s", instead);
}

void screen_close(struct terminal_screen *screen)
{
	if (screen->curses) {
		endwin();
		delscreen(screen->curses);
	}
	if (screen->real_stderr >= 0)
		dup2(screen->real_stderr, STDERR_FILENO);
	file_close(&screen->real_stderr);
	if (screen->messages) {
		clearerr(screen->messages);
		for (int byte; (byte = getc(screen->messages)) != EOF;)
			fputc(byte, stderr);
		fclose(screen->messages);
	}
	if (screen->input)
		fclose(screen->input);
}

/* Returns a descriptor that becomes readable when a signal asks us to end, or -1. */
static int catch_ending_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGQUIT, SIGHUP };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
		sigaddset(&set, numbers[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

/* ncurses' handler must run only while we wait, or a resize could go unnoticed until a key. */
static sigset_t block_resizes(void)
{
	sigset_t resize;
	sigset_t before;

	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	sigprocmask(SIG_BLOCK, &resize, &before);
	return before;
}

static struct error *capture_stderr(struct terminal_screen *screen)
{
	AUTO_CLOSE int fd = memfd_create("messages", MFD_CLOEXEC);

	/* Opening it again gives the reader an offset of its own. */
	screen->real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	if (fd < 0 || !(screen->messages = fopen(file_fd_path(fd).text, "re")) ||
	    dup2(fd, STDERR_FILENO) < 0)
		return error_errno(errno, "cannot keep messages off the screen");
	return NULL;
}

struct error *screen_open(struct terminal_screen *screen)
{
	const char *kind = getenv("TERM");

	/* As everywhere in hotbin, output is UTF-8. */
	setlocale(LC_CTYPE, "C.UTF-8");
	screen->input = fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r");
	if (!screen->input)
		return error_errno(errno, "cannot read the terminal");
	errno = 0;
	screen->curses = newterm(NULL, stdout, screen->input);
	TRY_ALLOC(screen->curses || errno != ENOMEM);
	if (!screen->curses || !tigetstr("cup"))
		return error_hint(error_new("TERM=%s names no terminal that can show a screen",
					    kind ? kind : ""),
				  "set TERM=xterm, or use 'hotbin report'");

	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_MILLISECONDS);
	curs_set(0);
	if (terminal_detect(STDOUT_FILENO).has_colour)
		draw_use_colours();
	addstr("Loading...");
	refresh();
	return capture_stderr(screen);
}

static int translate(int key)
{
	static const int keys[][2] = {
		{ '\n', PRESS_ENTER },	      { KEY_ENTER, PRESS_ENTER },
		{ '\033', PRESS_ESCAPE },     { KEY_BACKSPACE, PRESS_BACKSPACE },
		{ '\b', PRESS_BACKSPACE },    { 0x7f, PRESS_BACKSPACE },
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
	};

	for (size_t i = 0; i < ARRAY_COUNT(keys); i++) {
		if (keys[i][0] == key)
			return keys[i][1];
	}
	return key <= UINT8_MAX ? key : 0;
}

static struct error *read_keys(struct browser *browser, bool *has_changed)
{
	for (int key; !browser->wants_quit && (key = getch()) != ERR; *has_changed = true) {
		if (browser_may_be_slow(browser, key)) {
			browser_say(browser, "Reading debug data...");
			TRY(draw_browser(browser));
		}
		if (key == ('L' & 0x1f))
			clearok(curscr, TRUE);
		else if (key != KEY_RESIZE)
			TRY(browser_press(browser, translate(key)));
	}
	return NULL;
}

static struct error *take_messages(struct terminal_screen *screen, struct browser *browser)
{
	static const char lead[] = "hotbin: ";
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	clearerr(screen->messages);
	while (getline(&line, &size, screen->messages) > 0) {
		line[strcspn(line, "\n")] = '\0';
		TRY(browser_add_notice(
			browser,
			line + (text_starts_with(line, lead) ? strlen(lead) : strspn(line, " "))));
	}
	return NULL;
}

struct error *screen_run(struct terminal_screen *screen, struct browser *browser,
			 const struct screen_feed *feed)
{
	static const struct timespec tick = { .tv_nsec = FEED_MILLISECONDS * MILLISECOND };
	AUTO_CLOSE int signals = catch_ending_signals();
	if (signals < 0)
		return error_errno(errno, "cannot wait for signals");

	const sigset_t while_waiting = block_resizes();
	struct pollfd watched[] = { { .fd = signals, .events = POLLIN },
				    { .fd = fileno(screen->input), .events = POLLIN } };
	for (bool has_changed = true;
	     !watched[0].revents && !(watched[1].revents & (POLLHUP | POLLERR));
	     has_changed = false) {
		TRY(read_keys(browser, &has_changed));
		if (browser->wants_quit)
			break;
		if (feed)
			TRY(feed->poll(feed->context, browser, &has_changed));
		if (has_changed) {
			TRY(take_messages(screen, browser));
			TRY(draw_browser(browser));
		}
		ppoll(watched, ARRAY_COUNT(watched), feed ? &tick : NULL, &while_waiting);
	}
	return NULL;
}
