//! `read`, `grep` and `find`.
