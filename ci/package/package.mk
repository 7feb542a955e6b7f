# Installing and packaging. Included by the top Makefile.

PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
# Everything that runs is in one folder, where each part finds the others.
LIBEXECDIR = $(PREFIX)/lib/tierbench
DOCDIR = $(PREFIX)/share/doc/tierbench
MANDIR = $(PREFIX)/share/man/man1
COMPLETIONDIR = $(PREFIX)/share/bash-completion/completions
UNITDIR = $(PREFIX)/lib/systemd/system

# The commands that are also installed under names of their own, such as tierbench-nightly.
TOOLS := nightly bisect fleet
COMMANDS := doctor run observe report compare trend capacity $(TOOLS) trace list lab restore
PAGES := tierbench.1 $(patsubst %,tierbench-%.1,$(COMMANDS))
UNITS := tierbench-nightly.service tierbench-nightly.timer

.PHONY: man install uninstall deb dist

$(BUILD)/man/%.1: $(BUILD)/tierbench ci/package/make-page ci/package/tierbench.h2m
	$(call say,MAN,$@)
	$(Q)mkdir -p $(@D)
	$(Q)ci/package/make-page $< $* >$@

man: $(addprefix $(BUILD)/man/,$(PAGES))

install: all man
	$(Q)install -D -t "$(DESTDIR)$(LIBEXECDIR)" $(BUILD)/tierbench $(BUILD)/tierbench-worker $(addprefix ci/,$(TOOLS))
	$(Q)install -m 644 -t "$(DESTDIR)$(LIBEXECDIR)" ci/common.sh
	$(Q)install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(UNITDIR)"
	$(Q)ln -sfr "$(DESTDIR)$(LIBEXECDIR)/tierbench" "$(DESTDIR)$(BINDIR)/tierbench"
	$(Q)for tool in $(TOOLS); do \
		ln -sfr "$(DESTDIR)$(LIBEXECDIR)/$$tool" "$(DESTDIR)$(BINDIR)/tierbench-$$tool" || exit; done
	$(Q)for unit in $(UNITS); do sed 's|@BINDIR@|$(BINDIR)|' ci/deploy/$$unit | \
		install -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/$$unit" || exit; done
	$(Q)install -m 644 -D -t "$(DESTDIR)$(MANDIR)" $(addprefix $(BUILD)/man/,$(PAGES))
	$(Q)install -m 644 -D ci/package/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/tierbench"
	$(Q)install -m 644 -D -t "$(DESTDIR)$(DOCDIR)" README.md ci/deploy/github-nightly.yml $(wildcard workloads/command/*.py)
	$(Q)for page in $$(find docs -type f); do install -m 644 -D $$page "$(DESTDIR)$(DOCDIR)/$$page" || exit; done
	$(Q)install -m 644 -D -t "$(DESTDIR)$(DOCDIR)/profiles" profiles/*.ini

uninstall:
	$(Q)rm -rf "$(DESTDIR)$(LIBEXECDIR)" "$(DESTDIR)$(DOCDIR)"
	$(Q)rm -f "$(DESTDIR)$(BINDIR)/tierbench" $(foreach tool,$(TOOLS),"$(DESTDIR)$(BINDIR)/tierbench-$(tool)") \
		$(foreach unit,$(UNITS),"$(DESTDIR)$(UNITDIR)/$(unit)") $(foreach page,$(PAGES),"$(DESTDIR)$(MANDIR)/$(page)") \
		"$(DESTDIR)$(COMPLETIONDIR)/tierbench"

deb: all man
	$(Q)rm -rf $(BUILD)/deb
	$(Q)$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/deb/debian/tierbench PREFIX=/usr UNITDIR=/lib/systemd/system
	$(Q)ci/package/make-deb $(BUILD)/deb $(VERSION)

$(BUILD)/launcher: ci/package/launcher.c
	$(call say,LINK,$@)
	$(Q)$(CC) $(LANGUAGE) $(WARNINGS) -O2 -s -static -o $@ $<

BUNDLE = $(BUILD)/dist/tierbench-$(VERSION)-$(shell uname -m)

dist: all man $(BUILD)/launcher
	$(Q)rm -rf $(BUILD)/dist
	$(Q)$(MAKE) --no-print-directory install DESTDIR=$(BUNDLE) PREFIX=
	$(Q)ci/package/make-bundle $(BUNDLE) $(BUILD)/launcher
