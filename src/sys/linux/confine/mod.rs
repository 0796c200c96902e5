//! The kernel's means to confine a sandbox: namespaces, mounts, Landlock and seccomp.

mod changes;
mod mounts;
mod namespaces;
mod pins;
mod rights;
mod splice;
mod system_calls;
mod unit;

pub use self::changes::Changes;
pub use self::mounts::{arrange, listening_sockets, mount_points};
pub use self::namespaces::{
    enter_namespaces, fork, join_mounts_of, lend_socket, take_socket, why_no_namespaces,
};
pub use self::pins::Pins;
pub use self::rights::{forbid_tracing, landlock, restrict};
pub use self::splice::{Splice, send_unpaced};
pub use self::unit::restrict_self;
