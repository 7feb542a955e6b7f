#include "cli/output.h"

#include <libgen.h>

#include "cli/gather.h"
#include "model/record/record.h"

static int find_format(const struct output *output, const struct format **format, struct error *err)
{
	const char *name = output->format;
	const char *extension = output->path ? strrchr(text_last_part(output->path), '.') : NULL;
	auto_free char *known = NULL;

	for (const struct format *const *each = formats; *each; each++) {
		*format = *each;
		if (name ? text_equal_nocase(name, (*each)->name)
		         : extension && text_equal_nocase(extension, (*each)->extension ?: ""))
			return 0;
		text_append(&known, ", ", "%s", (*each)->name);
	}
	*format = &format_text;
	if (!name && extension)
		fprintf(stderr,
		        "tierbench: no format has the extension %.60s, so the output is plain "
		        "text; choose a format with --format%s\n",
		        extension,
		        text_equal_nocase(extension, ".pdf") ? ", and print the HTML for a PDF"
		                                             : "");
	if (!name)
		return 0;
	(void)fail_input(err, "unknown format '%.60s'", name);
	return with_remedy(err, "use one of %s", known);
}

static bool is_stdout(const struct output *output)
{
	return !output->path || text_equal(output->path, "-");
}

const char *output_rest_hint(const struct output *output)
{
	return output->is_verbose || !is_stdout(output) ? NULL
	                                                : "Add --verbose for the full report.";
}

char *output_folder(const struct output *output)
{
	auto_free char *path = is_stdout(output) ? xstrdup("x") : realpath(output->path, NULL) ?: xstrdup(output->path);

	return realpath(dirname(path), NULL) ?: xstrdup("/");
}

int output_write(const struct output *output, const char *text, struct error *err)
{
	auto_free char *folder = output_folder(output);
	auto_free char *trials = xasprintf("%s/trials.jsonl", folder);
	auto_file FILE *out = NULL;

	if (is_stdout(output)) {
		fputs(text, stdout);
		return 0;
	}
	if (access(trials, F_OK) == 0 && record_owns(&(struct record){ folder }, output->path)) {
		(void)fail_input(err, "%s is part of the raw record, and must not be overwritten",
		                 output->path);
		return with_remedy(err, "name another file with -o");
	}
	out = fopen(output->path, "we");
	if (out && fputs(text, out) >= 0 && fflush(out) == 0)
		return 0;
	(void)fail_errno(err, "cannot write %s", output->path);
	return out ? error_code(err) : as_input_error(err);
}

/* "text, markdown or html": those that read one of the inputs. The caller frees it. */
static char *list_formats(unsigned inputs)
{
	const char *last = NULL;
	char *list = NULL;

	for (unsigned input = 1; input <= inputs; input <<= 1) {
		for (const struct format *const *each = formats; *each; each++) {
			if (!((*each)->input & input & inputs))
				continue;
			if (last)
				text_append(&list, ", ", "%s", last);
			last = (*each)->name;
		}
	}
	text_append(&list, " or ", "%s", last);
	return list;
}

int output_choose(const struct output *output, const char *what, unsigned inputs,
                  const struct format **format, struct error *err)
{
	auto_free char *possible = list_formats(inputs);

	TRY(find_format(output, format, err));
	if ((*format)->input & inputs)
		return 0;
	(void)fail_input(err, "a %s cannot be written as %s", what, (*format)->name);
	return with_remedy(err, "use %s", possible);
}

int output_report(const struct output *output, const struct format *format,
                  const struct report *report, struct error *err)
{
	auto_free char *folder = output_folder(output);
	struct report shown = *report;
	auto_free char *text = NULL;

	if (!is_stdout(output) && access(output->path, F_OK) == 0 &&
	    !is_folder_of_results(folder) &&
	    (text_equal(text_last_part(output->path), "summary.json") ||
	     text_equal(text_last_part(output->path), "report.html"))) {
		(void)fail_input(err,
		                 "%s is a run's own summary or report, and must not be overwritten",
		                 output->path);
		return with_remedy(err, "name another file with -o");
	}
	shown.rest_hint = output_rest_hint(output);
	TRY(format_render(format, &shown, &text, err));
	return output_write(output, text, err);
}
