//! Pages and listings as excerpts.
