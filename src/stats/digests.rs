//! What digests saved, and how often one was so thin that the agent went on to its spill file.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::output::Reply;
use crate::text::{count, size};

/// How many of the latest digests are watched for a call that names their spill file.
const WATCHED: usize = 64;

/// The random parts of the names of spill files.
#[derive(Debug, Default)]
pub struct SpillNames(Vec<String>);

impl SpillNames {
    pub fn in_text(text: &str) -> Self {
        let name = |rest: &str| rest.chars().take(32).take_while(char::is_ascii_hexdigit).collect();
        Self(text.split("pi-output-").skip(1).take(WATCHED).map(name).collect())
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Digests {
    replies: u64,
    /// Against the replies that `--keep tail` would have given.
    bytes_saved: u64,
    /// The replies whose spill file a later call named.
    followed_up: u64,
    /// The latest replies' spill files that no call has named yet.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    watched: VecDeque<String>,
}

impl Digests {
    pub fn add(&mut self, reply: &Reply, named: &SpillNames) {
        let watched = self.watched.len();
        self.watched.retain(|name| !named.0.contains(name));
        self.followed_up = self.followed_up.saturating_add((watched - self.watched.len()) as u64);
        let Some(saved) = reply.extent().digest_saved_bytes else { return };
        self.replies = self.replies.saturating_add(1);
        self.bytes_saved = self.bytes_saved.saturating_add(saved);
        self.watched.extend(
            reply.extent().spill_path.as_deref().and_then(|path| SpillNames::in_text(path).0.pop()),
        );
        self.watched.drain(..self.watched.len().saturating_sub(WATCHED));
    }

    pub fn without_names(self) -> Self {
        Self { watched: VecDeque::new(), ..self }
    }

    pub fn report(&self) -> String {
        if self.replies == 0 {
            return "No digest has been recorded yet.\n".to_owned();
        }
        format!(
            "{} saved {} against the plain tail.\n\
             After {} of them ({}%), a later call went to the spill file. Only calls through \
             tailcap are seen.\n",
            count(self.replies, "digest"),
            size::rounded(self.bytes_saved),
            self.followed_up,
            self.followed_up.saturating_mul(100) / self.replies
        )
    }
}
