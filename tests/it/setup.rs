//! `setup` and `doctor`.
