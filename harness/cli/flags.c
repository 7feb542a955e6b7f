/* One table of flags gives a command both its parsing, by getopt_long(), and its --help. */
#include <getopt.h>
#include <limits.h>

#include "cli/cli.h"

#define LAB_PREFIX "lab-"
/* What getopt_long() returns for an operand, and for the first flag that has no letter. */
#define CODE_OPERAND 1
#define CODE_FIRST_LONG (UCHAR_MAX + 1)

struct parser {
	struct flag *flags; /* the command's own, and then the lab's */
	size_t count, own_count;
	struct words texts;      /* owns the names and help of the flags made from lab_options */
	const char **lab_values; /* for each row of lab_options, what was given or NULL */

	/* The same flags in the same order, and then --help, as getopt_long() wants them. */
	struct option *options;
	char *letters;
};

static void parser_free(struct parser *parser)
{
	free(parser->flags);
	words_free(&parser->texts);
	free(parser->lab_values);
	free(parser->options);
	free(parser->letters);
}

static void add_lab_flags(struct parser *parser, struct lab *lab)
{
	auto_free char *faults = lab_fault_names();
	size_t rows = 0;

	*APPEND(parser->flags, parser->count) =
		(struct flag){ LAB_PREFIX "share", "DIR",
		               "Let the guest write to this host folder too; may be repeated",
		               .values = &lab->shares };
	*APPEND(parser->flags, parser->count) =
		(struct flag){ LAB_PREFIX "qemu-arg", "ARG",
		               "Add an argument to QEMU's command line; may be repeated",
		               .values = &lab->qemu_args };

	while (lab_options[rows].name)
		rows++;
	parser->lab_values = xcalloc(rows, sizeof(*parser->lab_values));
	for (size_t i = 0; i < rows; i++) {
		const struct option_row *row = &lab_options[i];

		words_add(&parser->texts, LAB_PREFIX "%s", row->name);
		words_add(&parser->texts, "%s%s%s", row->help, row->fallback ? ". Default: " : "",
		          row->fallback ?: "");
		*APPEND(parser->flags, parser->count) =
			(struct flag){ parser->texts.items[2 * i], "VALUE",
			               parser->texts.items[2 * i + 1],
			               .value = &parser->lab_values[i] };
	}
	words_add(&parser->texts,
	          "Inject a fault when the first trial starts; may be repeated. The kinds are: %s",
	          faults);
	*APPEND(parser->flags, parser->count) =
		(struct flag){ LAB_PREFIX "inject", "KIND", parser->texts.items[2 * rows],
		               .values = &lab->faults };
}

static void parser_init(struct parser *parser, const struct cli_request *request)
{
	for (const struct flag *flag = request->flags; flag && flag->name; flag++)
		*APPEND(parser->flags, parser->count) = *flag;
	parser->own_count = parser->count;
	if (request->lab)
		add_lab_flags(parser, request->lab);

	/*
	 * The "-" has operands returned in their turn, whatever POSIXLY_CORRECT says, and the ":"
	 * leaves messages to us. A switch is said to take an optional value, so that all of "-yes"
	 * is seen and refused, instead of being read as three letters.
	 */
	parser->letters = xstrdup("-:h::");
	parser->options = xcalloc(parser->count + 2, sizeof(*parser->options));
	for (size_t i = 0; i < parser->count; i++) {
		const struct flag *flag = &parser->flags[i];

		parser->options[i] =
			(struct option){ flag->name,
			                 flag->value_name ? required_argument : optional_argument,
			                 .val = flag->letter ?: CODE_FIRST_LONG + (int)i };
		if (flag->letter)
			text_append(&parser->letters, "", "%c%s", flag->letter,
			            flag->value_name ? ":" : "::");
	}
	parser->options[parser->count] = (struct option){ "help", optional_argument, .val = 'h' };
}

/* Whether `typed` is the start of the flag, or the flag with a slip or two. */
static bool is_close(const char *typed, const char *flag)
{
	size_t letters = strlen(typed + strspn(typed, "-"));
	size_t slips = text_edit_distance(typed, flag);

	return (letters >= 3 && text_after(flag, typed)) || (slips <= 2 && 2 * slips < letters);
}

static int fail_unknown_flag(const struct command *command, const struct parser *parser,
                             const char *typed, struct error *err)
{
	auto_words struct words close = { 0 };

	for (const struct option *option = parser->options; option->name; option++) {
		auto_free char *flag = xasprintf("--%s", option->name);

		if (is_close(typed, flag))
			words_add(&close, "%s", flag);
	}
	(void)fail_unknown(err, "option", typed, &close);
	return close.count ? error_code(err) : with_remedy(err, "see '%s --help'", command->title);
}

/*
 * Finds which of the options has this code. getopt_long() also matches an abbreviation, which is
 * refused here: the next flag to be added could make it ambiguous, and so break a user's script.
 */
static bool find_option(const struct parser *parser, int code, const char *typed, size_t *index)
{
	const char *name = text_after(typed, "--");

	for (*index = 0; *index <= parser->count; ++*index) {
		const struct option *option = &parser->options[*index];

		if (option->val == code && (!name || text_equal(name, option->name)))
			return true;
	}
	return false;
}

static void set_flag(const struct flag *flag, const char *value)
{
	if (flag->present)
		*flag->present = true;
	else if (flag->choice)
		*flag->choice = flag->chosen;
	else if (flag->values)
		words_add(flag->values, "%s", value);
	else
		*flag->value = value;
}

/* Takes the flag for which getopt_long() returned `code`, on reading `word`. */
static int take_flag(const struct command *command, const struct cli_request *request,
                     const struct parser *parser, int code, const char *word, struct error *err)
{
	auto_free char *typed = must(strndup(word, word[1] == '-' ? strcspn(word, "=") : 2));
	const char *value = code == ':' ? NULL : optarg;
	size_t index;

	if (!find_option(parser, code == ':' ? optopt : code, typed, &index))
		return fail_unknown_flag(command, parser, typed, err);
	if (parser->options[index].has_arg == optional_argument && value)
		return fail_input(err, "%s takes no value", typed);
	if (parser->options[index].has_arg == required_argument && (!value || !*value)) {
		(void)fail_input(err, "%s needs a value", typed);
		return with_remedy(err, "see '%s --help'", command->title);
	}
	if (index >= parser->count) { /* --help */
		help_print_command(command, parser->flags, parser->count);
		return CLI_DONE;
	}
	set_flag(&parser->flags[index], value);
	if (index >= parser->own_count && request->lab_flagged)
		*request->lab_flagged = true;
	return 0;
}

static int check_operands(const struct command *command, const struct cli_request *request,
                          struct error *err)
{
	const struct words *operands = request->operands;

	if (operands->count > request->operands_max)
		(void)fail_input(err, "did not expect '%.60s'",
		                 operands->items[request->operands_max]);
	else if (operands->count < request->operands_min)
		(void)fail_input(err, "an argument is missing");
	else
		return 0;
	return with_remedy(err, "use: %s %s", command->title, command->usage);
}

static int parse_lab_values(const struct parser *parser, struct lab *lab, struct error *err)
{
	auto_settings struct settings given = { 0 };

	for (size_t i = 0; lab_options[i].name; i++) {
		auto_free char *place = xasprintf("--" LAB_PREFIX "%s", lab_options[i].name);

		if (parser->lab_values[i])
			settings_put(&given, &(struct setting){ "", (char *)lab_options[i].name,
			                                        (char *)parser->lab_values[i],
			                                        place, LAYER_COMMAND_LINE });
	}
	return options_parse(lab_options, &given, "lab", lab, err);
}

int cli_parse(const struct command *command, char **argv, const struct cli_request *request,
              struct error *err)
{
	CLEANUP(parser_free) struct parser parser = { 0 };
	int argc = 0;

	while (argv[argc])
		argc++;
	parser_init(&parser, request);

	optind = 0; /* makes getopt_long() start afresh, at argv[1] */
	while (!request->command_follows || !request->operands->count) {
		const char *word = argv[MAX(optind, 1)];
		int code = getopt_long(argc, argv, parser.letters, parser.options, NULL);

		if (code == -1 || !word)
			break;
		if (code == CODE_OPERAND)
			words_add(request->operands, "%s", word);
		else
			TRY(take_flag(command, request, &parser, code, word, err));
	}
	for (int i = optind; i < argc; i++)
		words_add(request->operands, "%s", argv[i]);

	TRY(check_operands(command, request, err));
	return request->lab ? parse_lab_values(&parser, request->lab, err) : 0;
}
