// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/cause.h"

#include "libbase/text.h"

static const char *const sentences[] = {
	[CAUSE_NO_DEBUG_FILE] = "it is stripped, and no debug file was found",
	[CAUSE_OVERWRITTEN] = "it was overwritten while it was being profiled",
	[CAUSE_OUTSIDE_SEGMENTS] = "code ran outside the file's segments",
	[CAUSE_MAPPINGS_LOST] =
		"mapping records were lost, so what was mapped at the time is not known",
	[CAUSE_STILL_LOADING] = "it was still being read when too many samples were waiting for it",
	[CAUSE_JIT_UNNAMED] = "no runtime named this generated code",
	[CAUSE_JIT_GONE] = ("the process had exited, or may have replaced this generated code, "
			    "before it could be read"),
};

/* How the sentences in old sessions begin. Those above may be reworded; these must never be. */
static const struct {
	const char *prefix;
	enum cause_code code;
} legacy_sentences[] = {
	{ "it is stripped, and no debug file was found", CAUSE_NO_DEBUG_FILE },
	{ "it was overwritten while", CAUSE_OVERWRITTEN },
	{ "code ran outside the file's segments", CAUSE_OUTSIDE_SEGMENTS },
	{ "mapping records were lost", CAUSE_MAPPINGS_LOST },
	{ "no runtime named this generated code", CAUSE_JIT_UNNAMED },
	{ "its perf map or jitdump could not be", CAUSE_JIT_FILE_UNREADABLE },
};

void cause_put_sentence(struct buffer *out, struct cause cause)
{
	if (cause.code < ARRAY_COUNT(sentences) && sentences[cause.code])
		buffer_put_text(out, sentences[cause.code]);
	if (cause.detail)
		buffer_put_text(out, cause.detail);
}

enum cause_code cause_of_legacy_sentence(const char *sentence)
{
	for (size_t i = 0; i < ARRAY_COUNT(legacy_sentences); i++) {
		if (text_starts_with(sentence, legacy_sentences[i].prefix))
			return legacy_sentences[i].code;
	}
	return *sentence ? CAUSE_OTHER : CAUSE_NONE;
}
