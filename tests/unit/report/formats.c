// SPDX-License-Identifier: GPL-3.0-or-later
/* JSON, XML and CSV, as their parsers see them. */
#include <jansson.h>
#include <libxml/xmlschemas.h>
#include <libxml/xpath.h>

#include "tests/unit/report/fixture.h"

#define HOSTILE "=<>&\"]]></script>--;,\033[2J\n\xff"
#define TAMED "=<>&\"]]></script>--;,\\x1b[2J\\x0a\\xff"

/* Read before the first test leaves the starting directory. */
static xmlSchemaPtr schema;

static void release_json(json_t **value)
{
	json_decref(*value);
}

static void release_xml(xmlDocPtr *document)
{
	xmlFreeDoc(*document);
}

static xmlDocPtr parse_valid_xml(const char *text)
{
	xmlDocPtr document = xmlReadDoc(BAD_CAST text, NULL, NULL, XML_PARSE_NONET);
	assert_non_null(document);
	assert_non_null(schema);
	xmlSchemaValidCtxtPtr validator = xmlSchemaNewValidCtxt(schema);
	assert_int_equal(xmlSchemaValidateDoc(validator, document), 0);
	xmlSchemaFreeValidCtxt(validator);
	return document;
}

static void assert_xpath(xmlDocPtr document, const char *path, const char *expected)
{
	xmlXPathContextPtr context = xmlXPathNewContext(document);
	xmlXPathObjectPtr found = xmlXPathEval(BAD_CAST path, context);
	xmlChar *text = xmlXPathCastToString(found);
	assert_string_equal((const char *)text, expected);
	xmlFree(text);
	xmlXPathFreeObject(found);
	xmlXPathFreeContext(context);
}

static void json_holds_rows_and_warnings(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "compare", 9, .pid = 812);
	add(f, "/lib/z.so", NULL, 3, .pid = 812, .start = 0x3a40, .problem = "it is gone");
	f->profile.stats[STAT_LOST] = 4;
	f->profile.stats[STAT_THROTTLED] = 2;
	assert_ok(profile_add_note(&f->profile, "kernel time was not seen"));
	save_as(f, "current", false);

	assert_string_equal(
		run(f, "--format=json", "--by=pid,image,symbol"),
		"{\n"
		"  \"schema\": 1,\n"
		"  \"complete\": false,\n"
		"  \"live\": false,\n"
		"  \"damaged\": false,\n"
		"  \"started\": null,\n"
		"  \"duration_ns\": 0,\n"
		"  \"cpu_busy_percent\": null,\n"
		"  \"totals\": {\"samples\": 12, \"lost\": 4, \"unmapped\": 0, \"unnamed\": 3, "
		"\"stacks\": 0, \"truncated_stacks\": 0, \"idle\": 0, \"filtered\": 0, "
		"\"missed\": 0, \"ambiguous\": 0, \"throttled\": 2, \"lost_records\": 0, "
		"\"late_records\": 0, "
		"\"selected\": 12},\n"
		"  \"events\": [{\"name\": \"cpu-clock\", \"samples\": 12, \"period\": "
		"12000000, \"lost\": 0, \"missed\": 0}],\n"
		"  \"notes\": [\"kernel time was not seen\"],\n"
		"  \"problems\": [{\"image\": \"/lib/z.so\", \"problem\": \"it is gone\", "
		"\"samples\": 3}],\n"
		"  \"caveats\": [\"the session is incomplete: its recording was cut short, and the "
		"last samples are missing\", \"kernel time was not seen\", "
		"\"4 samples (25.00%) lost while recording; a longer period in -e makes that less "
		"likely\", "
		"\"the kernel throttled sampling 2 times; a longer period in -e avoids that\", "
		"\"3 samples (25.00%) unnamed: in code that has no symbol\", "
		"\"/lib/z.so: it is gone (3 samples)\"],\n"
		"  \"rows\": [\n"
		"    {\"pid\": 812, \"image\": \"/bin/app\", \"symbol\": \"compare\", \"samples\": "
		"9, \"period\": 9000000},\n"
		"    {\"pid\": 812, \"image\": \"/lib/z.so\", \"symbol\": null, \"location\": "
		"\"z.so+0x3a40\", \"samples\": 3, \"period\": 3000000}\n"
		"  ]\n"
		"}\n");
	assert_string_equal(f->err, "");

	run(f, "--format=csv");
	assert_contains(f->err, "4 samples (25.00%) lost");
	assert_contains(f->err, "the kernel throttled sampling 2 times");
	assert_contains(f->err, "kernel time was not seen");
	assert_contains(f->err, "incomplete");
}

static void xml_holds_the_call_graph(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main mid mid leaf", 5);
	add_stack(f, "mid leaf", 2, .end = STACK_NO_RULE);
	save(f);

	CLEANUP(release_xml) xmlDocPtr xml = parse_valid_xml(run(f, "-X", "-c"));
	assert_xpath(xml, "//binary/count", "7");
	assert_xpath(xml, "//symboldata[@id=//binary/symbol[1]/@idref]/@name", "leaf");
	assert_xpath(xml, "//binary/symbol[1]/callers/symbol/count", "7");
	assert_xpath(xml, "//binary/symbol[1]/callees/symbol[@self='true']/count", "7");
	assert_xpath(xml, "sum(//binary/symbol[2]/callers/symbol/count)", "12");
	assert_xpath(xml, "//module[@name='[truncated]']/symbol/callees/module/symbol/count", "2");
	assert_xpath(xml, "contains(/comment(), '2 samples (28.57%) with an incomplete')", "true");
}

static void the_recording_can_split_threads_and_cpus(void **state)
{
	struct fixture *f = *state;
	struct profile_run split = { .flags = RUN_SEPARATE_THREAD | RUN_SEPARATE_CPU };
	uint32_t id;
	assert_ok(profile_define(&f->profile.runs, &split, &id));
	add(f, "/bin/app", "main", 3, .pid = 9, .cpu = 1);
	add(f, "/bin/app", "main", 1, .pid = 8, .cpu = 0);
	save(f);

	CLEANUP(release_xml) xmlDocPtr xml = parse_valid_xml(run(f, "-X"));
	assert_xpath(xml, "//process[@pid=9]/thread[@tid=9]/module/symbol/count", "3");
	assert_xpath(xml, "//class[@name=//thread[@tid=9]/count/@class]/@cpu", "1");
	assert_contains(run(f, "-m", "cpu"), "            tid:8|            tid:9|\n");
	assert_contains(run(f, "-m", "tid,cpu"), "           tgid:8|           tgid:9|\n");
	assert_contains(run(f, "-l", "-m", "tgid"), "Samples on CPU 0\nSamples on CPU 1\n");
	assert_contains(f->out, "1        100.000  3        100.000  app");
	assert_contains(run(f, "-l", "--format=csv"), "\n9,1,/bin/app,main,3,");
	assert_contains(run(f, "-ln", "-m", "all"), "4        100.000  app");
}

static void xml_nests_modules_in_binaries(void **state)
{
	struct fixture *f = *state;
	add(f, "/lib/libc.so", "memcpy", 50, .start = 0x123456789);
	add(f, "/bin/app", "main", 30);
	add(f, "/bin/app", "main", 7, .event = "skl::INST_RETIRED:ANY_P");
	add(f, "/lib/libc.so", "memcpy", 20, .start = 0x123456789, .application = "/bin/other");
	f->profile.stats[STAT_LOST] = 4;
	save(f);

	CLEANUP(release_xml) xmlDocPtr xml = parse_valid_xml(run(f, "-X", "-e", "a,b"));
	assert_xpath(xml, "//binary[@name='/bin/app']/count[@class='c0']", "80");
	assert_xpath(xml, "//binary[@name='/bin/app']/symbol/count[@class='c1']", "7");
	assert_xpath(xml, "//binary[2]/module[@name='/lib/libc.so']/symbol/count", "20");
	assert_xpath(xml, "//symboldata[@id=//binary[2]//symbol/@idref]/@name", "memcpy");
	assert_xpath(xml, "count(//symboldata)", "2");
	assert_xpath(xml, "//symboldata[@name='memcpy']/@startingaddr", "0123456789");
	assert_xpath(xml, "//eventsetup[@id=//class[@name='c1']/@event]/@eventname",
		     "skl__INST_RETIRED_ANY_P");
	assert_xpath(xml, "//options/@excludesymbols", "a,b");
	assert_xpath(xml, "contains(/comment(), '4 samples (3.60%) lost')", "true");
	assert_string_equal(f->err, "");
}

static void xml_stays_valid_when_a_threshold_empties_a_module(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", "main", 60);
	add(f, "/lib/libc.so", "a", 20);
	add(f, "/lib/libc.so", "b", 20);
	save(f);
	CLEANUP(release_xml) xmlDocPtr xml = parse_valid_xml(run(f, "-X", "-t", "30"));
	assert_xpath(xml, "count(//module)", "0");
	assert_xpath(xml, "//binary/count", "100");
}

static void xml_says_what_was_selected(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/a--b", "main", 5);
	save(f);

	CLEANUP(release_xml)
	xmlDocPtr xml = parse_valid_xml(run(f, "-X", "cpu:0,0-3", "a--b", "session:current"));
	assert_xpath(xml, "//options/@session", "current");
	assert_xpath(xml, "/profile/comment()", " selected by image:a- -b cpu:0,0-3 ");
}

static void an_event_without_a_name_is_shown_as_unknown(void **state)
{
	static const char *const formats[] = { "html", "folded", "pprof", "callgrind", "firefox" };
	struct fixture *f = *state;
	add(f, "/bin/app", "main", 5, .event = "");
	add(f, "/bin/app", "main", 5);
	save(f);

	assert_contains(run(f, "--by=event"), "[unknown]");
	for (size_t i = 0; i < ARRAY_COUNT(formats); i++) {
		fold(f, "--format", formats[i]);
		assert_int_equal(f->status, 0);
		assert_null(strstr(f->err, "(null)"));
	}
}

static void save_hostile(struct fixture *f)
{
	add(f, HOSTILE, HOSTILE, 2, .comm = HOSTILE, .application = HOSTILE, .event = HOSTILE);
	add(f, HOSTILE, NULL, 1, .problem = HOSTILE, .event = HOSTILE);
	assert_ok(profile_add_note(&f->profile, HOSTILE "-"));
	save(f);
}

static void assert_printable(const char *text)
{
	for (; *text; text++)
		assert_true((*text >= ' ' && *text <= '~') || *text == '\n' || *text == '\t');
}

static void hostile_text_reaches_no_terminal(void **state)
{
	static const char *const options[] = {
		"-f", "-l", "--by=comm,event", "-X", "--format=json", "--format=csv"
	};
	struct fixture *f = *state;
	save_hostile(f);
	for (size_t i = 0; i < ARRAY_COUNT(options); i++) {
		assert_printable(run(f, options[i]));
		assert_printable(f->err);
		assert_contains(f->out, "x1b[2J");
	}
}

static void hostile_text_stays_text(void **state)
{
	struct fixture *f = *state;
	save_hostile(f);

	CLEANUP(release_xml) xmlDocPtr xml = parse_valid_xml(run(f, "-X"));
	assert_xpath(xml, "//binary/@name", TAMED);
	assert_xpath(xml, "//symboldata/@name", TAMED);

	CLEANUP(release_json)
	json_t *json = json_loads(run(f, "--format=json", "-l", "--by=comm"), 0, NULL);
	json_t *row = json_array_get(json_object_get(json, "rows"), 0);
	assert_string_equal(json_string_value(json_object_get(row, "comm")), TAMED);
	assert_string_equal(json_string_value(json_object_get(row, "image")), TAMED);
	assert_string_equal(json_string_value(json_object_get(row, "symbol")), TAMED);

	assert_string_equal(run(f, "--format=csv", "-n", "-t", "50", "--by=symbol"),
			    "\"'=<>&\"\"]]></script>--;,\\x1b[2J\\x0a\\xff\",2,2000000,66.6667\n");
}

static void read_schema(void)
{
	const char *sources = getenv("srcdir");
	AUTO_BUFFER struct buffer path = { 0 };
	buffer_printf(&path, "%s/report/hotbin-report.xsd", sources ? sources : ".");
	xmlSchemaParserCtxtPtr parser = xmlSchemaNewParserCtxt(buffer_text(&path));
	schema = xmlSchemaParse(parser);
	xmlSchemaFreeParserCtxt(parser);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(json_holds_rows_and_warnings),
		report_test(xml_holds_the_call_graph),
		report_test(the_recording_can_split_threads_and_cpus),
		report_test(xml_nests_modules_in_binaries),
		report_test(xml_stays_valid_when_a_threshold_empties_a_module),
		report_test(xml_says_what_was_selected),
		report_test(an_event_without_a_name_is_shown_as_unknown),
		report_test(hostile_text_reaches_no_terminal),
		report_test(hostile_text_stays_text),
	};
	read_schema();
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	xmlSchemaFree(schema);
	return failures;
}
