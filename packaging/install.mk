# Installing, uninstalling and the Debian package. The Makefile includes this.

PREFIX ?= /usr/local
DEB_MAINTAINER ?= The tfcc authors <tfcc@localhost>

.PHONY: install uninstall deb

MANUAL := $(BUILD)/man/tfcc.1

# Each is SOURCE:PLACE, with the place under PREFIX. tfcc finds its runtime from its own place, so the tree can move.
in_folder = $(foreach file,$2,$(file):$1/$(notdir $(file)))
INSTALLED := $(TFCC):bin/tfcc $(RUNTIME):lib/libtfcc_rt.a $(MANUAL):share/man/man1/tfcc.1 \
             packaging/completion.bash:share/bash-completion/completions/tfcc \
             $(call in_folder,share/doc/tfcc,$(wildcard docs/*.md)) \
             $(call in_folder,share/tfcc,packaging/tl.tmLanguage.json) \
             $(call in_folder,share/tfcc/examples,$(wildcard examples/*.tl examples/*.py))

install uninstall: export ROOT = $(DESTDIR)$(PREFIX)

install_files = @for entry in $(INSTALLED); do \
    case $$entry in *:bin/*) mode=755 ;; *) mode=644 ;; esac; \
    install -D -m $$mode "$${entry%:*}" "$$ROOT/$${entry\#*:}" || exit; \
done

install: all $(MANUAL)
	$(install_files)
	@echo "Installed $$ROOT/bin/tfcc"

uninstall:
	@for entry in $(INSTALLED); do rm -f "$$ROOT/$${entry#*:}" || exit; done
	@for folder in share/doc/tfcc share/tfcc/examples share/tfcc; do \
	    [ ! -d "$$ROOT/$$folder" ] || rmdir --ignore-fail-on-non-empty "$$ROOT/$$folder" || exit; \
	done

$(MANUAL): packaging/make-manual $(TFCC)
	@mkdir -p $(@D)
	packaging/make-manual $(TFCC) >$@

deb: export ROOT = $(BUILD)/deb/debian/tfcc/usr
deb: export DEB_MAINTAINER := $(DEB_MAINTAINER)
deb: all $(MANUAL)
	rm -rf $(BUILD)/deb
	$(install_files)
	packaging/make-deb $(BUILD)
