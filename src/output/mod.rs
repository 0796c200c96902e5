//! What may reach an agent.

pub mod causes;
