wire_sources = files('kept-wire.c', 'mux.c', 'wire.c')
ipc_sources = wire_sources + files('message.c')
