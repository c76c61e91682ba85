"""The language server. `server` speaks the protocol, `document` answers about one text, `worker` builds models."""
