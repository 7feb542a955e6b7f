#include "reports/summarize.h"

#include "reports/analysis/run/run.h"
#include "reports/pages/sentences/sentences.h"

int summarize(const struct record *record, struct summary *summary, struct error *err)
{
	TRY(analyse_run(record, summary, err));
	sentences_write(summary);
	return 0;
}
