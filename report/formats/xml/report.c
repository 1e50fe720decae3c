// SPDX-License-Identifier: GPL-3.0-or-later
/* XML under OProfile's report schema, version 3.1, which hotbin-report.xsd describes. */
#include <inttypes.h>

#include "report/data/recording.h"
#include "report/data/wall_time.h"
#include "report/formats/formats.h"
#include "report/formats/xml/tables.h"
#include "report/platform/cpus.h"

static void put_machine(struct xml *xml, const struct dataset *data, const struct view *view)
{
	const struct profile_run *run = dataset_run(data);
	const char *architecture =
		run->architecture ? profile_text(&data->profile, run->architecture) : "unknown";
	const struct report_cpu *cpu = report_cpu_by_uname(architecture);

	xml_name_attribute(xml, "cputype",
			   cpu && cpu->oprofile_name ? cpu->oprofile_name : architecture);
	xml_name_attribute(xml, "processor",
			   run->cpu_model ? profile_text(&data->profile, run->cpu_model)
					  : "generic");
	xml_attribute_printf(xml, "mhz", "%.2f", (double)run->cpu_khz / 1000);
	if (key_list_has(&view->column_keys, KEY_CPU))
		xml_attribute_printf(xml, "separatedcpus", "%" PRIu32, run->cpu_count);
}

static void join_words(struct buffer *out, const struct word_list *list)
{
	FOR_EACH(word, &list->words.strings)
		buffer_printf(out, "%s%s", word == list->words.strings.items ? "" : ",",
			      word->text);
}

static void put_word_list(struct xml *xml, const char *name, const struct word_list *list)
{
	AUTO_BUFFER struct buffer joined = { 0 };
	join_words(&joined, list);
	if (word_list_count(list))
		xml_attribute(xml, name, buffer_text(&joined));
	xml->scratch.failed |= joined.failed;
}

static void put_flag(struct xml *xml, const char *name, bool is_set)
{
	if (is_set)
		xml_attribute(xml, name, "true");
}

/* The schema has an attribute for session: alone, and allows no other. */
static void put_specifications(struct xml *xml, const struct selection *selection)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (enum specification kind = 0; kind < SPEC_KINDS; kind++) {
		if (kind == SPEC_SESSION || !word_list_count(&selection->specifications[kind]))
			continue;
		buffer_printf(&text, "%s %s", text.bytes.count ? "" : "selected by",
			      specification_tag(kind));
		join_words(&text, &selection->specifications[kind]);
	}
	if (text.bytes.count)
		xml_comment(xml, "%s", buffer_text(&text));
	xml->scratch.failed |= text.failed;
}

/* The schema has no attribute for this option, and a comment cannot hold its two hyphens. */
static void put_frame_option(struct xml *xml, const char *name, const struct word_list *patterns)
{
	if (!word_list_count(patterns))
		return;

	AUTO_BUFFER struct buffer text = { 0 };
	join_words(&text, patterns);
	xml_comment(xml, "%s: %s", name, buffer_text(&text));
	xml->scratch.failed |= text.failed;
}

/* These are comments, so that the report stays valid under OProfile's own schema. */
static void put_recording(struct xml *xml, const struct dataset *data)
{
	struct recording_summary summary = recording_summarize(&data->profile);
	AUTO_BUFFER struct buffer text = { 0 };

	if (dataset_capture(data))
		xml_comment(xml, "capture: %s", dataset_capture(data));
	buffer_put_text(&text, "recording:");
	if (summary.started)
		buffer_printf(&text, " started=%s", wall_text_utc(summary.started).text);
	buffer_printf(&text, " duration_ns=%" PRIu64, summary.duration);
	if (summary.busy_percent >= 0)
		buffer_printf(&text, " cpu_busy_percent=%.1f", summary.busy_percent);
	xml_comment(xml, "%s", buffer_text(&text));
	xml->scratch.failed |= text.failed;
}

static void put_options(struct xml *xml, const struct document *document)
{
	const struct selection *selection = document->data->selection;

	xml_open(xml, "options");
	put_flag(xml, "debuginfo", document->view->extras.sources);
	put_flag(xml, "details", document->view->extras.details);
	put_flag(xml, "excludedependent", selection->excludes_dependents);
	put_flag(xml, "reversesort", document->view->order.is_reversed);
	if (document->merge_list)
		xml_attribute(xml, "merge", document->merge_list);
	put_word_list(xml, "imagepath", &selection->image_path);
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
		xml_attribute_printf(xml, "setupcount", "%" PRIu64,
				     wall_time_count_period(data, id));
		xml_close(xml);
	}
	xml_close(xml);
}

static void put_classes(struct xml *xml, const struct report_table *table)
{
	xml_open(xml, "classes");
	for (size_t i = 0; i < table->classes.count; i++) {
		xml_open(xml, "class");
		xml_put_class_name(xml, "name", i);
		const uint32_t *values = table->classes.items[i].values;
		if (key_list_has(&table->view.column_keys, KEY_CPU) &&
		    values[KEY_CPU] != CPU_UNKNOWN)
			xml_attribute_printf(xml, "cpu", "%" PRIu32, values[KEY_CPU]);
		xml_attribute_printf(xml, "event", "%" PRIu32, event_number(values[KEY_EVENT]));
		xml_close(xml);
	}
	xml_close(xml);
}

static void open_image(struct xml_report *report, const char *element, const struct row *row)
{
	const char *path = cell_sole_text(row_cell(report->table, row, KEY_IMAGE));
	xml_open(&report->xml, element);
	xml_attribute(&report->xml, "name", path ? path : TRUNCATED_NAME);
}

static struct error *put_edge(struct xml_report *report, const struct call_edge *edge,
			      bool in_module)
{
	if (in_module)
		open_image(report, "module", edge->other);
	TRY(xml_open_symbol(report, edge->other));
	if (edge->is_self)
		xml_attribute(&report->xml, "self", "true");
	xml_put_counts(report, edge->weights);
	xml_close(&report->xml);
	if (in_module)
		xml_close(&report->xml);
	return NULL;
}

static struct error *put_edges(struct xml_report *report, const struct row *row, bool in_module)
{
	xml_open(&report->xml, "callers");
	for (size_t i = row->callers.count; i > 0; i--)
		TRY(put_edge(report, &row->callers.items[i - 1], in_module));
	xml_close(&report->xml);

	xml_open(&report->xml, "callees");
	FOR_EACH(edge, &row->callees)
		TRY(put_edge(report, edge, in_module));
	xml_close(&report->xml);
	return NULL;
}

/* As in OProfile, the callers and callees of a module's symbol stand in modules too. */
static struct error *put_symbols(struct xml_report *report, const struct row *image, bool in_module)
{
	FOR_EACH(symbol, &image->children) {
		TRY(xml_open_symbol(report, *symbol));
		if (report->table->view.kind == VIEW_CALLGRAPH)
			TRY(put_edges(report, *symbol, in_module));
		xml_put_counts(report, (*symbol)->weights);
		xml_close(&report->xml);
	}
	return NULL;
}

static struct error *put_modules(struct xml_report *report, const struct row *parent,
				 const struct row *except)
{
	FOR_EACH(image, &parent->children) {
		if (*image == except || !row_has_leaves(report->table, *image))
			continue;
		open_image(report, "module", *image);
		xml_put_counts(report, (*image)->weights);
		TRY(put_symbols(report, *image, true));
		xml_close(&report->xml);
	}
	return NULL;
}

/* The application's own image, whose symbols stand outside every module. */
static const struct row *find_own_image(const struct report_table *table,
					const struct row *application)
{
	FOR_EACH(image, &application->children) {
		string_id path =
			table->data->profile.images.items[row_value(table, *image, KEY_IMAGE)].path;
		if (path && path == row_value(table, application, KEY_APPLICATION))
			return *image;
	}
	return NULL;
}

static struct error *put_binary(struct xml_report *report, const struct row *application)
{
	const struct row *own = find_own_image(report->table, application);

	xml_open(&report->xml, "binary");
	xml_attribute(&report->xml, "name",
		      row_cell(report->table, application, KEY_APPLICATION).text);
	xml_put_counts(report, application->weights);
	if (own)
		TRY(put_symbols(report, own, false));
	TRY(put_modules(report, application, own));
	xml_close(&report->xml);
	return NULL;
}

/* Where applications are merged, each image is a binary. */
static struct error *put_lone_image(struct xml_report *report, const struct row *image)
{
	open_image(report, "binary", image);
	xml_put_counts(report, image->weights);
	TRY(put_symbols(report, image, false));
	xml_close(&report->xml);
	return NULL;
}

static struct error *put_thread(struct xml_report *report, const struct row *thread, enum key id)
{
	if (!row_has_leaves(report->table, thread))
		return NULL;
	xml_open(&report->xml, "thread");
	xml_attribute_printf(&report->xml, "tid", "%" PRId32,
			     (int32_t)row_value(report->table, thread, id));
	xml_put_counts(report, thread->weights);
	TRY(put_modules(report, thread, NULL));
	xml_close(&report->xml);
	return NULL;
}

/* The schema insists on threads, so merged ones go under the process's own id. */
static struct error *put_process(struct xml_report *report, const struct row *process)
{
	struct xml *xml = &report->xml;

	if (!row_has_leaves(report->table, process))
		return NULL;
	xml_open(xml, "process");
	xml_attribute_printf(xml, "pid", "%" PRId32,
			     (int32_t)row_value(report->table, process, KEY_PID));
	xml_attribute(xml, "name", row_cell(report->table, process, KEY_APPLICATION).text);
	xml_put_counts(report, process->weights);
	if (key_list_has(&report->table->view.levels[1], KEY_TID)) {
		FOR_EACH(thread, &process->children)
			TRY(put_thread(report, *thread, KEY_TID));
	} else {
		TRY(put_thread(report, process, KEY_PID));
	}
	xml_close(xml);
	return NULL;
}

static struct error *put_outermost(struct xml_report *report, const struct row *row)
{
	if (row_has_key(report->table, row, KEY_PID))
		return put_process(report, row);
	return row_has_key(report->table, row, KEY_IMAGE) ? put_lone_image(report, row)
							  : put_binary(report, row);
}

struct error *write_xml_report(const struct document *document, struct output *output)
{
	const struct report_table *table = document->table;
	CLEANUP(xml_report_deinit) struct xml_report report = { .table = table };
	struct xml *xml = &report.xml;

	TRY(xml_begin(xml, output));
	FOR_EACH(line, &document->warnings->lines.strings)
		xml_comment(xml, "%s", line->text);

	xml_open(xml, "profile");
	xml_attribute(xml, "schemaversion", "3.1");
	put_machine(xml, table->data, &table->view);
	xml_attribute(xml, "title", document->title);
	put_options(xml, document);
	put_specifications(xml, table->data->selection);
	put_frame_option(xml, "focus", &table->data->selection->focus);
	put_frame_option(xml, "show-frames", &table->data->selection->shown_frames);
	put_frame_option(xml, "hide-frames", &table->data->selection->hidden_frames);
	put_recording(xml, table->data);
	put_setup(xml, table->data);
	if (xml_has_classes(table))
		put_classes(xml, table);
	FOR_EACH(row, &report_table_root(table)->children)
		TRY(put_outermost(&report, *row));
	TRY(xml_put_tables(&report));
	return xml_finish(xml);
}
