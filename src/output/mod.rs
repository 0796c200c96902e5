//! What may reach an agent: the limits, the notes, and the fitting of a reply. No I/O.

pub(crate) mod ahead;
mod fit;
pub(crate) mod framing;
mod hints;
mod limit;
mod limits;
pub(crate) mod notes;
mod outcome;
pub(crate) mod ranges;
mod reply;
pub(crate) mod selection;
mod spill;
pub(crate) mod stream;
pub(crate) mod window;

pub(crate) use self::fit::{Context, Draft, Excerpt};
pub(crate) use self::hints::Hints;
pub(crate) use self::limit::{CapUnit, Limit, LimitKind, ReplyCap};
pub(crate) use self::limits::Room;
pub use self::limits::{Keep, Limits};
pub(crate) use self::outcome::{Exit, Outcome, State, status};
pub use self::reply::Reply;
pub(crate) use self::reply::{Extent, Image, Report, Upstream};
pub use self::spill::{NoSpill, Saved, Spill};
pub(crate) use self::spill::{NotSaved, ReadAt};
pub(crate) use self::stream::Pointer;
