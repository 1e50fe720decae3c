// SPDX-License-Identifier: GPL-3.0-or-later
/* XML under OProfile's report schema, version 3.1, which hotbin-report.xsd describes. */
#include <inttypes.h>

#include "report/formats/formats.h"
#include "report/formats/xml_writer.h"

struct xml_report {
	struct xml xml;
	const struct sheet *sheet;
	SET(function_id) symbols; /* those mentioned so far; the index is the id in the XML */
};

static void xml_report_deinit(struct xml_report *report)
{
	table_deinit(&report->symbols);
	xml_deinit(&report->xml);
}

static void put_machine(struct xml *xml, const struct dataset *data, const struct view *view)
{
	const struct profile_run *run = dataset_run(data);
	const char *architecture =
		run->architecture ? profile_text(&data->profile, run->architecture) : "unknown";

	xml_name_attribute(xml, "cputype",
			   strcmp(architecture, "x86_64") == 0 ? "x86-64" : architecture);
	xml_name_attribute(xml, "processor",
			   run->cpu_model ? profile_text(&data->profile, run->cpu_model)
					  : "generic");
	xml_attribute_printf(xml, "mhz", "%.2f", (double)run->cpu_khz / 1000);
	if (key_list_has(&view->splits, KEY_CPU))
		xml_attribute_printf(xml, "separatedcpus", "%" PRIu32, run->cpu_count);
}

static void put_word_list(struct xml *xml, const char *name, const struct word_list *list)
{
	AUTO_BUFFER struct buffer joined = { 0 };
	FOR_EACH(word, &list->words.strings)
		buffer_printf(&joined, "%s%s", joined.bytes.count ? "," : "", word->text);
	if (word_list_count(list))
		xml_attribute(xml, name, buffer_text(&joined));
	xml->scratch.failed |= joined.failed;
}

static void put_options(struct xml *xml, const struct selection *selection)
{
	xml_open(xml, "options");
	put_word_list(xml, "session", &selection->specifications[SPEC_SESSION]);
	put_word_list(xml, "includesymbols", &selection->included_symbols);
	put_word_list(xml, "excludesymbols", &selection->excluded_symbols);
	xml_close(xml);
}

/* OProfile counts its events from 0. */
static uint32_t event_number(event_id event)
{
	return event - 1;
}

static void put_setup(struct xml *xml, const struct dataset *data)
{
	xml_open(xml, "setup");
	FOR_EACH_DEFINED(event, &data->profile.events) {
		event_id id = table_index(&data->profile.events, event);
		xml_open(xml, "eventsetup");
		xml_attribute_printf(xml, "id", "%" PRIu32, event_number(id));
		xml_name_attribute(xml, "eventname", profile_text(&data->profile, event->key.name));
		xml_attribute_printf(xml, "unitmask", "%" PRIu32, event->unit_mask);
		xml_attribute_printf(xml, "setupcount", "%" PRIu64, dataset_mean_period(data, id));
		xml_close(xml);
	}
	xml_close(xml);
}

static bool has_classes(const struct sheet *sheet)
{
	return sheet->data->profile.events.count > 2 || sheet->view.splits.count;
}

static void put_class_name(struct xml *xml, const char *attribute, size_t class)
{
	xml_attribute_printf(xml, attribute, "c%zu", class);
}

static void put_classes(struct xml *xml, const struct sheet *sheet)
{
	xml_open(xml, "classes");
	for (size_t i = 0; i < sheet->classes.count; i++) {
		xml_open(xml, "class");
		put_class_name(xml, "name", i);
		const uint32_t *values = sheet->classes.items[i].values;
		if (key_list_has(&sheet->view.splits, KEY_CPU) && values[KEY_CPU] != CPU_UNKNOWN)
			xml_attribute_printf(xml, "cpu", "%" PRIu32, values[KEY_CPU]);
		xml_attribute_printf(xml, "event", "%" PRIu32, event_number(values[KEY_EVENT]));
		xml_close(xml);
	}
	xml_close(xml);
}

static void put_counts(struct xml_report *report, const struct weight *weights)
{
	for (size_t i = 0; i < report->sheet->classes.count; i++) {
		if (!weights[i].samples)
			continue;
		xml_open(&report->xml, "count");
		if (has_classes(report->sheet))
			put_class_name(&report->xml, "class", i);
		xml_number(&report->xml, weights[i].samples);
		xml_close(&report->xml);
	}
}

static struct error *open_symbol(struct xml_report *report, const struct row *row)
{
	const function_id *known = table_intern(&report->symbols, &row->key.values[KEY_SYMBOL]);
	TRY_ALLOC(known);
	xml_open(&report->xml, "symbol");
	xml_attribute_printf(&report->xml, "idref", "%" PRIu32,
			     table_index(&report->symbols, known));
	return NULL;
}

static void open_module(struct xml_report *report, const struct row *row)
{
	const char *path = row_cell(report->sheet, row, KEY_IMAGE).text;
	xml_open(&report->xml, "module");
	xml_attribute(&report->xml, "name", path ? path : TRUNCATED_NAME);
}

static struct error *put_link(struct xml_report *report, const struct link *link, bool in_module)
{
	if (in_module)
		open_module(report, link->other);
	TRY(open_symbol(report, link->other));
	if (link->is_self)
		xml_attribute(&report->xml, "self", "true");
	put_counts(report, link->weights);
	xml_close(&report->xml);
	if (in_module)
		xml_close(&report->xml);
	return NULL;
}

static struct error *put_links(struct xml_report *report, const struct row *row, bool in_module)
{
	xml_open(&report->xml, "callers");
	for (size_t i = row->callers.count; i > 0; i--)
		TRY(put_link(report, &row->callers.items[i - 1], in_module));
	xml_close(&report->xml);

	xml_open(&report->xml, "callees");
	FOR_EACH(link, &row->callees)
		TRY(put_link(report, link, in_module));
	xml_close(&report->xml);
	return NULL;
}

/* As in OProfile, the callers and callees of a module's symbol stand in modules too. */
static struct error *put_symbols(struct xml_report *report, const struct row *image, bool in_module)
{
	FOR_EACH(symbol, &image->children) {
		TRY(open_symbol(report, *symbol));
		if (report->sheet->view.kind == VIEW_CALLGRAPH)
			TRY(put_links(report, *symbol, in_module));
		put_counts(report, (*symbol)->weights);
		xml_close(&report->xml);
	}
	return NULL;
}

static struct error *put_modules(struct xml_report *report, const struct row *parent,
				 const struct row *except)
{
	FOR_EACH(image, &parent->children) {
		if (*image == except || !row_has_leaves(report->sheet, *image))
			continue;
		open_module(report, *image);
		put_counts(report, (*image)->weights);
		TRY(put_symbols(report, *image, true));
		xml_close(&report->xml);
	}
	return NULL;
}

/* The application's own image, whose symbols stand outside every module. */
static const struct row *find_own_image(const struct sheet *sheet, const struct row *application)
{
	FOR_EACH(image, &application->children) {
		string_id path =
			sheet->data->profile.images.items[(*image)->key.values[KEY_IMAGE]].path;
		if (path && path == application->key.values[KEY_APPLICATION])
			return *image;
	}
	return NULL;
}

static struct error *put_binary(struct xml_report *report, const struct row *application)
{
	const struct row *own = find_own_image(report->sheet, application);

	xml_open(&report->xml, "binary");
	xml_attribute(&report->xml, "name",
		      row_cell(report->sheet, application, KEY_APPLICATION).text);
	put_counts(report, application->weights);
	if (own)
		TRY(put_symbols(report, own, false));
	TRY(put_modules(report, application, own));
	xml_close(&report->xml);
	return NULL;
}

static struct error *put_process(struct xml_report *report, const struct row *process)
{
	struct xml *xml = &report->xml;

	if (!row_has_leaves(report->sheet, process))
		return NULL;
	xml_open(xml, "process");
	xml_attribute_printf(xml, "pid", "%" PRId32, (int32_t)process->key.values[KEY_PID]);
	xml_attribute(xml, "name", row_cell(report->sheet, process, KEY_APPLICATION).text);
	put_counts(report, process->weights);
	FOR_EACH(thread, &process->children) {
		if (!row_has_leaves(report->sheet, *thread))
			continue;
		xml_open(xml, "thread");
		xml_attribute_printf(xml, "tid", "%" PRId32,
				     (int32_t)(*thread)->key.values[KEY_TID]);
		put_counts(report, (*thread)->weights);
		TRY(put_modules(report, *thread, NULL));
		xml_close(xml);
	}
	xml_close(xml);
	return NULL;
}

static void put_symbol_table(struct xml_report *report)
{
	struct xml *xml = &report->xml;

	xml_open(xml, "symboltable");
	FOR_EACH(id, &report->symbols) {
		const struct function *function = names_function(&report->sheet->data->names, *id);
		xml_open(xml, "symboldata");
		xml_attribute_printf(xml, "id", "%" PRIu32, table_index(&report->symbols, id));
		xml_attribute(xml, "name", function->label);
		if (function->has_start)
			xml_hex_attribute(xml, "startingaddr", function->key.start.value);
		xml_close(xml);
	}
	xml_close(xml);
}

struct error *write_xml_report(const struct document *document, struct output *output)
{
	const struct sheet *sheet = document->sheet;
	CLEANUP(xml_report_deinit) struct xml_report report = { .sheet = sheet };
	struct xml *xml = &report.xml;

	TRY(xml_begin(xml, output));
	FOR_EACH(line, &document->caveats->lines.strings)
		xml_comment(xml, line->text);

	xml_open(xml, "profile");
	xml_attribute(xml, "schemaversion", "3.1");
	put_machine(xml, sheet->data, &sheet->view);
	xml_attribute(xml, "title", document->title);
	put_options(xml, sheet->data->selection);
	put_setup(xml, sheet->data);
	if (has_classes(sheet))
		put_classes(xml, sheet);
	bool has_threads = key_list_has(&sheet->view.levels[0], KEY_PID);
	FOR_EACH(row, &sheet_root(sheet)->children)
		TRY(has_threads ? put_process(&report, *row) : put_binary(&report, *row));
	put_symbol_table(&report);
	return xml_finish(xml);
}
