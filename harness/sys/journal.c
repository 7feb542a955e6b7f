#include "sys/journal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/file.h"
#include "sys/kfile.h"
#include "sys/knob.h"
#include "sys/process/process.h"

#define JOURNAL_NAME "journal.json"

static int undo(struct journal *journal, const json_t *entry, struct error *err)
{
	const struct undoer *kind = undoer_find(doc_text(entry, "change"));

	if (!kind)
		return fail_host(err, "%s has a kind of change that this version cannot undo",
		                 journal->path);
	if (kind->outlives_reboot || text_equal(doc_text(entry, "boot_id"), journal->boot_id))
		return kind->undo(doc_text(entry, "path"), doc_text(entry, "value"), err);
	journal->recovery.stale++;
	return 0;
}

static int save(const struct journal *journal, struct error *err)
{
	auto_free char *text = doc_dump(journal->entries, true);

	return journal_depth(journal) ? file_replace(journal->path, text, err)
	                              : file_remove(journal->path, err);
}

size_t journal_depth(const struct journal *journal)
{
	return json_array_size(journal->entries);
}

int journal_unwind(struct journal *journal, size_t depth, struct error *err)
{
	struct error later;
	int result = 0;

	for (size_t i = journal_depth(journal); i-- > depth;) {
		int undone =
			undo(journal, json_array_get(journal->entries, i), result ? &later : err);

		if (undone == 0)
			json_array_remove(journal->entries, i);
		else if (result == 0)
			result = with_remedy(err,
			                     "fix that, then run 'tierbench restore'; %s lists "
			                     "what is still to be undone",
			                     journal->path);
	}
	if (!journal_depth(journal))
		return save(journal, err);
	/* If the disk is full the longer list stays, and undoing a thing twice does no harm. */
	save(journal, &later);
	return result;
}

int journal_record_kind(struct journal *journal, const struct undoer *kind, const char *path,
                        const char *undo_value, struct error *err)
{
	json_t *entry = json_pack("{ssssssss}", "change", kind->name, "path", path, "value",
	                          undo_value, "boot_id", journal->boot_id);

	if (!entry)
		return fail_input(err, "the path %s is not UTF-8", path);
	json_array_append_new(journal->entries, entry);
	return save(journal, err);
}

int journal_record(struct journal *journal, enum change change, const char *path,
                   const char *undo_value, struct error *err)
{
	return journal_record_kind(journal, &undoers[change], path, undo_value, err);
}

int journal_set_knob(struct journal *journal, const char *path, const char *value,
                     struct error *err)
{
	auto_free char *old = knob_read("", path);

	if (!old)
		return fail_errno(err, "cannot read %s", path);
	TRY(journal_record(journal, CHANGE_KNOB, path, old, err));
	return kfile_write(path, value, err);
}

int journal_record_child(struct journal *journal, pid_t pid, struct error *err)
{
	auto_free char *path = xasprintf("/proc/%d", pid);
	auto_free char *start = NULL;
	struct process process;

	if (!journal->path || !process_read("", pid, &process))
		return 0;
	start = xasprintf("%" PRIu64, process.start_ticks);
	return journal_record(journal, CHANGE_PROCESS, path, start, err);
}

/* It is refused if anyone else could write there. */
static const char *journal_folder(void)
{
	const char *folder = getenv("TIERBENCH_STATE_DIR");

	return folder && *folder ? folder : "/var/lib/tierbench";
}

bool journal_pending(void)
{
	return kfile_exists("", "%s/" JOURNAL_NAME, journal_folder()) ||
	       kfile_exists("", "%s/" JOURNAL_NAME FILE_DRAFT, journal_folder());
}

/* In a sticky folder such as /tmp, others can add things but not replace ours. */
static int check_trusted(const char *path, bool may_be_sticky, struct error *err)
{
	struct stat info;

	if (lstat(path, &info) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot examine %s", path);
	if ((info.st_uid == 0 || info.st_uid == geteuid()) &&
	    (!(info.st_mode & (S_IWGRP | S_IWOTH)) || (may_be_sticky && (info.st_mode & S_ISVTX))))
		return 0;
	(void)fail_host(
		err,
		"other users can write to %s, so a journal of changes kept there cannot be trusted",
		path);
	return with_remedy(err, "check its contents and make it writable only by root, or set "
	                        "TIERBENCH_STATE_DIR to a folder that only root can write to");
}

/* A journal says what root is to write and remove, so no one else may be able to replace it. */
static int find_trusted(struct journal *journal, struct error *err)
{
	auto_free char *folder = realpath(journal_folder(), NULL);

	if (!folder)
		return fail_errno(err, "cannot open %s", journal_folder());
	free(journal->path);
	journal->path = xasprintf("%s/" JOURNAL_NAME, folder);
	journal->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (journal->lock < 0)
		return fail_errno(err, "cannot open %s", folder);
	TRY(check_trusted(folder, false, err));
	for (char *slash = strrchr(folder, '/'); slash > folder; slash = strrchr(folder, '/')) {
		*slash = '\0';
		TRY(check_trusted(folder, true, err));
	}
	return check_trusted(journal->path, false, err);
}

int journal_open(struct journal *journal, struct error *err)
{
	size_t count;

	*journal = (struct journal){
		.path = xasprintf("%s/" JOURNAL_NAME, journal_folder()),
		.boot_id = kfile_read("", "/proc/sys/kernel/random/boot_id"),
		.lock = -1,
	};
	if (!journal->boot_id)
		return fail_errno(err, "cannot read the boot id");
	TRY(file_make_folders(journal_folder(), 0755, err));
	TRY(find_trusted(journal, err));
	if (flock(journal->lock, LOCK_EX | LOCK_NB) < 0) {
		(void)fail_host(err, "another tierbench run is changing this machine");
		return with_remedy(err, "wait for it to end");
	}

	if (access(journal->path, F_OK) < 0)
		journal->entries = json_array();
	else if (file_read_json(journal->path, &journal->entries, err) < 0 &&
	         err->status != STATUS_BAD_INPUT)
		return error_code(err);
	if (!json_is_array(journal->entries)) {
		(void)fail_host(err, "the journal %s is damaged", journal->path);
		return with_remedy(err, "undo the changes that it lists by hand, then remove it");
	}
	count = journal_depth(journal);
	TRY(journal_unwind(journal, 0, err));
	journal->recovery.undone = count - journal->recovery.stale;
	return 0;
}

int journal_recover(struct recovery *recovery, struct error *err)
{
	CLEANUP(journal_close) struct journal journal = { 0 };

	*recovery = (struct recovery){ 0 };
	if (!journal_pending())
		return 0;
	if (access(journal_folder(), W_OK) < 0) {
		(void)fail_host(err, "another tierbench run has changed this machine's settings "
		                     "and has not restored them");
		return with_remedy(err, "if that run is still in progress, wait for it to end; "
		                        "otherwise run 'tierbench restore' as root");
	}
	TRY(journal_open(&journal, err));
	*recovery = journal.recovery;
	return 0;
}

void journal_close(struct journal *journal)
{
	if (!journal->path)
		return;
	close_fd(&journal->lock);
	json_decref(journal->entries);
	free(journal->path);
	free(journal->boot_id);
	*journal = (struct journal){ 0 };
}
