#include "reports/formats/view.h"

static const struct layout *layout_named(const char *name)
{
	static const struct layout *const layouts[] = { &text_layout, &markdown_layout,
		                                        &html_layout };

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (text_equal(name, layouts[i]->name))
			return layouts[i];
	return NULL;
}

int view_check_format(const struct view *view, const char *format, struct error *err)
{
	if (layout_named(format) || text_equal(format, "json") ||
	    (view->add_cases && text_equal(format, "junit")))
		return 0;
	(void)fail_input(err, "a %s cannot be written as %s", view->name, format);
	return with_remedy(err, "use text, markdown, html%s or json",
	                   view->add_cases ? ", junit" : "");
}

char *view_render(const struct view *view, const char *format, const json_t *doc)
{
	const struct layout *layout = layout_named(format);
	struct junit suite;
	char *text = NULL;
	size_t size;
	FILE *out;

	if (text_equal(format, "json"))
		return doc_dump(doc, true);
	out = must(open_memstream(&text, &size));
	if (layout) {
		view->write(out, doc, layout);
		if (layout->close)
			layout->close(out);
	} else {
		junit_start(&suite);
		view->add_cases(&suite, doc);
		junit_finish(&suite, out, view->name, NULL);
	}
	fclose(out);
	return text;
}

void view_list(FILE *out, const struct layout *layout, const json_t *texts, bool are_warnings)
{
	auto_words struct words lines = { 0 };

	for (size_t i = 0; i < json_array_size(texts); i++)
		words_add(&lines, "%s", doc_text(json_array_get(texts, i), ""));
	if (lines.count)
		layout->list(out, &lines, are_warnings);
}
