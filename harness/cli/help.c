/* Lays out --help. ci/package/make-page and completion.bash read what this prints. */
#include "cli/cli.h"

#define WIDTH 100
#define FLAG_HELP_COLUMN 28

/* Fills lines with the words of `text`. The cursor is at `indent`, where later lines start too. */
static void print_wrapped(const char *text, int indent)
{
	for (int column = indent; *text; text += strspn(text, " ")) {
		int length = (int)strcspn(text, " ");

		if (column > indent && column + 1 + length > WIDTH) {
			printf("\n%*s", indent, "");
			column = indent;
		}
		column += printf("%s%.*s", column > indent ? " " : "", length, text);
		text += length;
	}
	putchar('\n');
}

static void print_flag(const struct flag *flag)
{
	auto_free char *left = flag->letter ? xasprintf("-%c, ", flag->letter) : NULL;

	text_append(&left, "", "--%s", flag->name);
	if (flag->value_name)
		text_append(&left, " ", "%s", flag->value_name);
	printf("  %-*s  ", FLAG_HELP_COLUMN - 4, left);
	print_wrapped(flag->help, FLAG_HELP_COLUMN);
}

/* Four spaces, because a word after two is taken for the name of a command. */
void help_print_examples(FILE *out, const char *examples)
{
	auto_free char *lines = xstrdup(examples);

	fputs("\nExamples:\n", out);
	for_each_line(line, lines)
		fprintf(out, "    %s\n", line);
}

void help_print_command(const struct command *command, const struct flag *flags, size_t count)
{
	printf("Usage: %s %s\n%s.\n\n", command->title, command->usage, command->summary);
	print_wrapped(command->description, 0);
	if (count)
		puts("\nOptions:");
	for_each(flag, flags, count)
		print_flag(flag);
	if (command->exit_statuses) {
		printf("\nExit status:\n  ");
		print_wrapped(command->exit_statuses, 2);
	}
	help_print_examples(stdout, command->examples);
}
