// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/formats/list_columns.h"

#include "report/formats/terminal.h"
#include "report/formats/text_parts.h"

enum {
	MIN_TEXT_WIDTH = 12
};

struct fitter {
	struct list_columns *columns;
	const struct report_table *table;
	struct key_list keys;
	struct buffer scratch;
};

void list_columns_deinit(struct list_columns *columns)
{
	short_names_deinit(&columns->names);
}

struct scoped_function list_columns_function(const struct report_table *table,
					     const struct row *row, enum key key)
{
	bool shows_image = key_list_has(&table->view.levels[0], KEY_IMAGE);
	return (struct scoped_function){ row_value(table, row, key),
					 shows_image ? row_value(table, row, KEY_IMAGE) : 0 };
}

typedef struct error *row_visitor(struct fitter *fitter, const struct row *row);

static struct error *visit_rows(struct fitter *fitter, row_visitor *visit)
{
	FOR_EACH(row, &report_table_root(fitter->table)->children) {
		TRY(visit(fitter, *row));
		FOR_EACH(edge, &(*row)->callers)
			TRY(visit(fitter, edge->other));
		FOR_EACH(edge, &(*row)->callees)
			TRY(visit(fitter, edge->other));
	}
	return NULL;
}

/* Makes the key's column wide enough for the scratch buffer's text, and empties that. */
static void widen(struct fitter *fitter, enum key key)
{
	size_t *width = &fitter->columns->widths[key];
	size_t needed = terminal_columns(&fitter->scratch, 0) + COLUMN_GAP;

	*width = MAX(*width, needed);
	buffer_clear(&fitter->scratch);
}

static struct error *measure_row(struct fitter *fitter, const struct row *row)
{
	const struct report_table *table = fitter->table;

	if (table->view.extras.sources) {
		put_text_cell(&fitter->scratch,
			      function_source_cell(table->data, row_value(table, row, KEY_SYMBOL)));
		widen(fitter, KEY_LINE);
	}
	FOR_EACH(key, &table->view.levels[0]) {
		put_text_cell(&fitter->scratch, row_cell(table, row, *key));
		widen(fitter, *key);
		if (key_is_function(*key))
			TRY(short_names_add(&fitter->columns->names,
					    list_columns_function(table, row, *key)));
	}
	return buffer_check(&fitter->scratch);
}

static bool can_shrink(enum key key)
{
	return key_is_function(key) || key == KEY_APPLICATION || key == KEY_IMAGE ||
	       key == KEY_LINE || key == KEY_CGROUP || key == KEY_EVENT || key == KEY_COMM;
}

static size_t heading_width(enum key key)
{
	return strlen(text_columns[key].heading) + COLUMN_GAP;
}

/* When columns must shrink, their widths approach these proportions. */
static double proportion(enum key key)
{
	if (key_is_function(key))
		return 2.5;
	return key == KEY_LINE ? 1.5 : 1;
}

/* Takes one column from the key that can best spare it. Returns false if none can. */
static bool shrink_widest(const struct key_list *keys, size_t *widths)
{
	size_t *widest = NULL;
	double max = 0;

	FOR_EACH(key, keys) {
		double weighted = (double)widths[*key] / proportion(*key);
		if (can_shrink(*key) && widths[*key] > MAX(MIN_TEXT_WIDTH, heading_width(*key)) &&
		    weighted > max) {
			widest = &widths[*key];
			max = weighted;
		}
	}
	if (widest)
		--*widest;
	return widest != NULL;
}

static void share_out(const struct key_list *keys, size_t *widths, size_t room)
{
	size_t total = 0;
	size_t piped_total = 0;

	FOR_EACH(key, keys) {
		widths[*key] = MAX(widths[*key], heading_width(*key));
		widths[*key] = can_shrink(*key) ? MIN(widths[*key], MAX(room, heading_width(*key)))
						: widths[*key];
		total += widths[*key];
		piped_total += MAX(widths[*key], text_columns[*key].width);
	}
	if (piped_total <= room) {
		FOR_EACH(key, keys)
			widths[*key] = MAX(widths[*key], text_columns[*key].width);
		total = piped_total;
	}
	while (total > room && shrink_widest(keys, widths))
		total--;

	/* What is left over is room for the marks that tell functions apart. */
	FOR_EACH(key, keys) {
		if (key_is_function(*key) && total < room) {
			bool is_last = key + 1 == keys->items + keys->count;
			size_t more = is_last ? room - total : MIN(room - total, MIN_TEXT_WIDTH);
			widths[*key] += more;
			total += more;
		}
	}
}

struct error *list_columns_fit(struct list_columns *columns, const struct report_table *table,
			       size_t room)
{
	struct fitter fitter = { .columns = columns, .table = table };
	if (table->view.extras.sources)
		key_list_add(&fitter.keys, KEY_LINE);
	FOR_EACH(key, &table->view.levels[0])
		key_list_add(&fitter.keys, *key);

	columns->names.names = &table->data->names;
	struct error *err = visit_rows(&fitter, measure_row);
	buffer_deinit(&fitter.scratch);
	TRY(err);

	/* No gap follows the last column. */
	share_out(&fitter.keys, columns->widths, room + COLUMN_GAP);

	size_t name_room = room;
	FOR_EACH(key, &fitter.keys) {
		if (key_is_function(*key))
			name_room = MIN(name_room, columns->widths[*key] - COLUMN_GAP);
	}
	return short_names_mark(&columns->names, name_room);
}
