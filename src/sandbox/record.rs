//! The record by which clients find a running user sandbox.

use std::fs::{self, File};
use std::io::Write;

use super::places::{names_in, user_sockets};
use super::plan::Plan;
use crate::failure::Failure;
use crate::options::SandboxName;
use crate::sys;

/// More than the command line that a record is made from.
const LONGEST_RECORD: u64 = 4 << 20;

pub fn user_sandboxes() -> Vec<(SandboxName, Plan)> {
    let with_plan = |name: SandboxName| name.running_plan().map(|plan| (name, plan));
    names_in(&user_sockets()).into_iter().filter_map(with_plan).collect()
}

impl SandboxName {
    pub fn record(&self, plan: &Plan) -> Result<(), Failure> {
        // Opening whatever is there could block, or follow a link.
        let _ = fs::remove_file(self.record_file());
        let write = || File::create_new(self.record_file())?.write_all(&serde_json::to_vec(plan)?);
        write().map_err(Failure::cannot("record the sandbox"))
    }

    /// Returns the sandbox's plan if it is running. The socket shows that, since systemd removes it
    /// however the sandbox ends.
    pub fn running_plan(&self) -> Option<Plan> {
        let record = sys::small_file::read(&self.record_file(), LONGEST_RECORD)
            .ok()
            .filter(|_| self.user_socket().exists())?;
        serde_json::from_slice(&record).ok()
    }
}
