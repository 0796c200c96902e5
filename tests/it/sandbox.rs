//! Sandboxes and units, as far as they can be tried without a systemd manager.
