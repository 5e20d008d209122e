# Builds the plug-in against an installed pinfeed. It needs the headers, and links to nothing.
CFLAGS ?= -O2 -g -Wall -Wextra
BACKEND_DIR ?= $(shell pkg-config --variable=backenddir pinfeed)
PLUGIN = libpinfeed-example.so

# Contraction would round differently from the host.
$(PLUGIN): $(wildcard *.c *.h)
	$(CC) $(CFLAGS) $(shell pkg-config --cflags pinfeed) -shared -fPIC -pthread \
		-fvisibility=hidden -ffp-contract=off $(filter %.c,$^) $(LDFLAGS) -o $@

install: $(PLUGIN)
	install -D $(PLUGIN) $(DESTDIR)$(BACKEND_DIR)/$(PLUGIN)

clean:
	rm -f $(PLUGIN)

.PHONY: install clean
